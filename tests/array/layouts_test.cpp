#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <limits>

#include "array/creation.h"
#include "array/index.h"
#include "array/reshape.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

Array bytes(const Dims& shape, Order order = Order::C) {
    return {empty(kCpu, DType::UInt8, new_layout(shape, DType::UInt8, order))};
}

Subscript slice(std::int64_t start, std::int64_t stop, std::int64_t step = 1) {
    return {Subscript::Kind::Slice, start, stop, step};
}

LayoutRef result_of(const View& a, const View& b) { return result_layout(std::array<Input, 2>{a, b}, DType::UInt8); }

TEST(ResultLayout, IsSharedWithAPlainOperand) {
    const Array a = bytes({3, 4});
    EXPECT_EQ(result_of(a, bytes({3, 4})).get(), a.layout.get());
}

TEST(ResultLayout, FollowsTheOperandsUnlessTheyDisagree) {
    const Array fortran = bytes({3, 4}, Order::F);
    EXPECT_EQ(result_of(fortran, bytes({4}))->strides, (Dims{1, 3}));
    EXPECT_EQ(result_of(fortran, bytes({3, 4}))->strides, (Dims{4, 1}));
    EXPECT_THROW(result_of(fortran, bytes({3})), Error);
}

TEST(Index, ClampsSlicesAndCountsFromTheEnd) {
    const Array view = index(bytes({5, 6}), std::array{slice(kEnd, -kEnd, -2), slice(-4, 99)});
    EXPECT_EQ(*view.layout, Layout(26, {3, 4}, {-12, 1}));
}

TEST(Index, RefusesAPositionOutsideItsAxis) {
    EXPECT_THROW(index(bytes({5}), std::array{Subscript{Subscript::Kind::Integer, -6}}), Error);
}

TEST(Reshape, IsAViewUnlessANewAxisStraddlesAGap) {
    const Array whole = bytes({4, 6});
    const Array cropped = index(whole, std::array{slice(0, kEnd), slice(0, 4)});
    const Array split = reshape(cropped, {2, 2, -1, 2});
    EXPECT_EQ(split.storage, whole.storage);
    EXPECT_EQ(split.layout->strides, (Dims{12, 6, 2, 1}));
    EXPECT_NE(reshape(cropped, {2, 8}).storage, whole.storage);
    EXPECT_THROW(reshape(cropped, {2, 8}, Order::C, false), Error);
}

TEST(Strided, StaysWithinTheStorage) {
    const Array array = bytes({10});
    EXPECT_EQ(strided(array, {8, 3}, {1, 1}, 0).size(), 24);
    EXPECT_THROW(strided(array, {9, 3}, {1, 1}, 0), Error);
    EXPECT_THROW(strided(array, {2}, {-1}, 0), Error);
    EXPECT_THROW(strided(array, {3}, {kEnd}, 0), Error);
}

TEST(BroadcastTo, GivesAReadOnlyView) {
    const Array view = broadcast_to(bytes({3, 1}), {2, 3, 4});
    EXPECT_EQ(view.layout->strides, (Dims{0, 1, 0}));
    EXPECT_FALSE(transpose(view).writeable);
}

}  // namespace
}  // namespace numfuse::np
