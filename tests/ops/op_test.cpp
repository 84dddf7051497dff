#include "ops/op.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

#include "core/error.h"
#include "ops/scalar/all.h"

namespace numfuse {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kHalfInfinity = 0x7c00;

/// From the format's definition.
double half_value(int bits) {
    const int exponent = bits >> 10;
    const int fraction = bits & 0x3ff;
    return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

int half_bits(double x) { return cast(Value::of(x), DType::Float64, DType::Float16).as<std::uint16_t>(); }
int half_bits(float x) { return cast(Value::of(x), DType::Float32, DType::Float16).as<std::uint16_t>(); }

TEST(OpTable, GivesOperandAndResultDTypes) {
    EXPECT_EQ(result_dtype(Op::add, DType::Int8), DType::Int8);
    EXPECT_EQ(result_dtype(Op::less, DType::Float16), DType::Bool);
    EXPECT_EQ(result_dtype(Op::absolute, DType::Complex64), DType::Float32);
    EXPECT_EQ(result_dtype(Op::bitwise_count, DType::Int64), DType::UInt8);
    EXPECT_EQ(operand_dtype(Op::where, DType::Float32, 0), DType::Bool);
    EXPECT_EQ(operand_dtype(Op::where, DType::Float32, 1), DType::Float32);
    EXPECT_EQ(operand_dtype(Op::ldexp, DType::Float32, 1), DType::Int64);
    EXPECT_FALSE(takes(Op::subtract, DType::Bool));
    EXPECT_FALSE(takes(Op::divide, DType::Int32));
}

TEST(OpTable, EveryOpIsDefinedInTheEmbeddedSource) {
    const std::string_view source = scalar_source();
    EXPECT_EQ(source.find("#include"), std::string_view::npos);
    for (const OpInfo& row : all_ops()) {
        const bool defined = source.find(text(" ", row.name, "(")) != std::string_view::npos ||
                             source.find(text("NUMFUSE_FUNCTION(", row.name, ",")) != std::string_view::npos;
        EXPECT_TRUE(defined) << row.name;
    }
}

TEST(Identity, IsWhatAnEmptyFoldGives) {
    EXPECT_EQ(identity(Op::add, DType::Float64), Value::of(0.0));
    EXPECT_EQ(identity(Op::multiply, DType::Float16), Value::of(std::uint16_t{0x3c00}));
    EXPECT_EQ(identity(Op::multiply, DType::Complex64), Value::of(scalar::c64{1, 0}));
    EXPECT_EQ(identity(Op::minimum, DType::Int8), Value::of(std::int8_t{127}));
    EXPECT_EQ(identity(Op::maximum, DType::Int16), Value::of(std::int16_t{-32768}));
    EXPECT_EQ(identity(Op::maximum, DType::Complex128), Value::of(scalar::c128{-kInfinity, -kInfinity}));
    EXPECT_EQ(identity(Op::minimum, DType::Bool), Value::of(true));
    EXPECT_EQ(identity(Op::logical_or, DType::Bool), Value::of(false));
    EXPECT_THROW(identity(Op::subtract, DType::Int32), Error);
}

TEST(Half, EveryValueSurvivesTheWayThroughDouble) {
    for (int bits = 0; bits < kHalfInfinity; ++bits) {
        const Value half = Value::of(static_cast<std::uint16_t>(bits));
        ASSERT_EQ(cast(half, DType::Float16, DType::Float64).as<double>(), half_value(bits));
        ASSERT_EQ(half_bits(half_value(bits)), bits);
        ASSERT_EQ(half_bits(-half_value(bits)), bits | 0x8000);
    }
}

template <class T>
void check_rounding_around_each_tie() {
    for (int below = 0; below < kHalfInfinity; ++below) {
        const auto tie = static_cast<T>((half_value(below) + half_value(below + 1)) / 2);
        ASSERT_EQ(half_bits(std::nextafter(tie, T{0})), below);
        ASSERT_EQ(half_bits(tie), below + below % 2);
        ASSERT_EQ(half_bits(std::nextafter(tie, 2 * tie)), below + 1);
    }
    for (int exponent = 16; exponent < std::numeric_limits<T>::max_exponent; ++exponent) {
        ASSERT_EQ(half_bits(std::ldexp(T{1}, exponent)), kHalfInfinity);
    }
    EXPECT_EQ(half_bits(static_cast<T>(-kInfinity)), kHalfInfinity | 0x8000);
    EXPECT_GT(half_bits(std::numeric_limits<T>::quiet_NaN()) & 0x7fff, kHalfInfinity);
}

TEST(Half, RoundsFloatsToNearestEven) { check_rounding_around_each_tie<float>(); }
TEST(Half, RoundsDoublesOnce) { check_rounding_around_each_tie<double>(); }

TEST(Cast, RoundsLongIntegersOnce) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 200000; ++i) {
        // Few ones, far apart, make the ties that rounding twice gets wrong.
        std::uint64_t bits = i % 2 == 0 ? random() >> (random() % 64) : 0;
        for (int one = 0; one < 3; ++one) bits |= std::uint64_t{1} << (random() % 64);
        for (const scalar::u64 x : {bits, -bits}) {
            const auto with_sign = static_cast<scalar::i64>(x);
            ASSERT_EQ(scalar::long_to_float(x), static_cast<float>(x));
            ASSERT_EQ(scalar::long_to_double(x), static_cast<double>(x));
            ASSERT_EQ(scalar::long_to_float(with_sign), static_cast<float>(with_sign));
            ASSERT_EQ(scalar::long_to_double(with_sign), static_cast<double>(with_sign));
        }
    }
}

TEST(Division, NeverTraps) {
    constexpr scalar::i32 kLowest = std::numeric_limits<scalar::i32>::min();
    constexpr scalar::i64 kLowestLong = std::numeric_limits<scalar::i64>::min();
    EXPECT_EQ(scalar::floor_divide(kLowest, -1), kLowest);
    EXPECT_EQ(scalar::floor_divide(kLowestLong, -1LL), kLowestLong);
    EXPECT_EQ(scalar::remainder(kLowestLong, -1LL), 0);
    EXPECT_EQ(scalar::floor_divide(-7, 0), 0);
    EXPECT_EQ(scalar::remainder(7ULL, 0ULL), 0U);
}

TEST(Division, FmodIsExact) {
    std::mt19937_64 random(2);
    std::uniform_real_distribution<double> unit(0.5, 1);
    for (int i = 0; i < 200000; ++i) {
        const double b = std::ldexp(unit(random), static_cast<int>(random() % 2000) - 1070);
        // Beside a multiple, where the rounded quotient may be one too large.
        const double a = std::nextafter(b * std::floor(std::ldexp(unit(random), i % 60)), i % 3 == 0 ? kInfinity : 0);
        ASSERT_EQ(std::bit_cast<std::uint64_t>(scalar::fmod(-a, b)), std::bit_cast<std::uint64_t>(std::fmod(-a, b)));
    }
}

}  // namespace
}  // namespace numfuse
