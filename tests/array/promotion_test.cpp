#include "array/promotion.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <limits>

#include "array/loop.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

using enum DType;

Input strong(DType dtype) { return {{}, dtype}; }
DType common(const Input& a, const Input& b) { return common_dtype(std::array{a, b}); }
DType loop(Op op, const Input& a, const Input& b) { return choose_loop(Ufunc::of(op), std::array{a, b}); }

TEST(Promotion, FindsTheNarrowestDTypeThatHoldsBoth) {
    EXPECT_EQ(common(strong(Int8), strong(UInt8)), Int16);
    EXPECT_EQ(common(strong(Int64), strong(UInt64)), Float64);
    EXPECT_EQ(common(strong(Int16), strong(Float16)), Float32);
    EXPECT_EQ(common(strong(Int32), strong(Complex64)), Complex128);
    EXPECT_EQ(common(strong(Bool), strong(Bool)), Bool);
}

TEST(Promotion, GivesACommonDTypeThatBothCastToSafely) {
    for (int i = 0; i < kDTypeCount; ++i) {
        for (int j = 0; j < kDTypeCount; ++j) {
            const auto a = static_cast<DType>(i);
            const auto b = static_cast<DType>(j);
            const DType both = common(strong(a), strong(b));
            EXPECT_TRUE(can_cast(a, both, Casting::Safe) && can_cast(b, both, Casting::Safe)) << name(a) << name(b);
            EXPECT_EQ(both == b, can_cast(a, b, Casting::Safe)) << name(a) << name(b);
        }
    }
}

TEST(Promotion, AWeakNumberRaisesTheKindButNotThePrecision) {
    const Input complex({}, Complex128, Weak::Complex);
    EXPECT_EQ(common(strong(UInt8), Input::weak_int(-300)), UInt8);
    EXPECT_EQ(common(strong(Bool), Input::weak_int(1)), Int64);
    EXPECT_EQ(common(strong(Float16), Input::weak_float(1e30)), Float16);
    EXPECT_EQ(common(strong(Int8), Input::weak_float(1)), Float64);
    EXPECT_EQ(common(strong(Float32), complex), Complex64);
    EXPECT_EQ(common(strong(Int8), complex), Complex128);
}

TEST(Promotion, AWeakIntMustFit) {
    EXPECT_EQ(element_of(Input::weak_int(-128), Int8).as<std::int8_t>(), -128);
    EXPECT_EQ(compare_to_range(Input::weak_int(-129), Int8), -1);
    EXPECT_EQ(compare_to_range(Input::weak_int(256), UInt8), 1);
    EXPECT_EQ(compare_to_range(Input::weak_int(std::numeric_limits<std::int64_t>::min()), Int64), 0);
    EXPECT_THROW(element_of(Input::weak_int(128), Int8), Error);
    EXPECT_THROW(element_of(Input::weak_int(-1), UInt64), Error);
}

TEST(Promotion, SameKindAllowsNarrowingButNotALowerKind) {
    EXPECT_TRUE(can_cast(Float64, Float16, Casting::SameKind));
    EXPECT_TRUE(can_cast(UInt64, Int8, Casting::SameKind));
    EXPECT_FALSE(can_cast(Int8, UInt64, Casting::SameKind));
    EXPECT_FALSE(can_cast(Float16, Int64, Casting::SameKind));
}

TEST(Loops, WidenUntilTheOpHasOne) {
    EXPECT_EQ(loop(Op::arctan2, strong(Int8), strong(UInt8)), Float16);
    EXPECT_EQ(loop(Op::divide, strong(Int8), strong(Int8)), Float64);
    EXPECT_EQ(loop(Op::left_shift, strong(Bool), strong(Bool)), Int8);
    EXPECT_THROW(loop(Op::subtract, strong(Bool), strong(Bool)), Error);
    EXPECT_THROW(loop(Op::bitwise_and, strong(Int64), strong(UInt64)), Error);
}

}  // namespace
}  // namespace numfuse::np
