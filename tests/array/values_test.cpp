#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "array/creation.h"
#include "array/numbers.h"
#include "array/reduction.h"
#include "array/ufunc.h"
#include "core/error.h"
#include "runtime/host.h"

namespace numfuse::np {
namespace {

template <class T>
Array array_of(DType dtype, const std::vector<T>& values) {
    const LayoutRef layout = new_layout({std::ssize(values)}, dtype, Order::C);
    return {upload(kCpu, dtype, layout, reinterpret_cast<const std::byte*>(values.data()), *layout)};
}

template <class T>
std::vector<T> values_of(const View& array) {
    std::vector<T> values(array.size());
    download(array, reinterpret_cast<std::byte*>(values.data()), *dense_layout(array.shape(), sizeof(T)));
    return values;
}

/// The elementwise ops that are dispatched during its life.
struct OpTape : Tape {
    void hear(const Primitive& primitive, const View& /*result*/) override {
        if (const auto* map = std::get_if<primitive::Map>(&primitive)) ops.push_back(map->op);
    }

    std::vector<Op> ops;
};

std::vector<Op> ops_of(Op op, const View& array, double number) {
    OpTape tape;
    call_ufunc(op, std::array<Input, 2>{array, Input::weak_float(number)});
    return tape.ops;
}

TEST(Ufunc, ComparesSignedWithUnsignedExactly) {
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    const Array a = array_of<std::int64_t>(DType::Int64, {-1, kMost, kMost});
    const Array b = array_of<std::uint64_t>(DType::UInt64, {0, kMost, kMost + 1ULL});
    EXPECT_EQ(values_of<char>(call_ufunc(Op::less, std::array<Input, 2>{a, b})), (std::vector<char>{1, 0, 1}));
}

TEST(Ufunc, MultipliesInsteadOfDividingOnlyWhereThatIsExact) {
    const Array x = array_of<float>(DType::Float32, {1, 2});
    EXPECT_EQ(ops_of(Op::divide, x, -0.125), std::vector{Op::multiply});
    EXPECT_EQ(ops_of(Op::divide, x, 3), std::vector{Op::divide});
    EXPECT_EQ(ops_of(Op::divide, x, 0x1p-140), std::vector{Op::divide});
}

TEST(Ufunc, KnowsTheSimpleExponents) {
    const Array x = array_of<float>(DType::Float32, {1, 2});
    EXPECT_EQ(ops_of(Op::power, x, 2), std::vector{Op::square});
    EXPECT_EQ(ops_of(Op::power, x, 0.5), std::vector{Op::sqrt});
    EXPECT_EQ(ops_of(Op::power, x, -1), std::vector{Op::reciprocal});
    EXPECT_EQ(ops_of(Op::power, x, 3), std::vector{Op::cube});
    EXPECT_EQ(ops_of(Op::power, x, 4), std::vector{Op::fourth_power});
    EXPECT_EQ(ops_of(Op::power, x, 5), std::vector{Op::power});
}

TEST(Ufunc, LeavesItsOutputAloneWhenItThrows) {
    const Array x = array_of<std::int32_t>(DType::Int32, {2, -1});
    UfuncOptions options;
    options.out[0] = &x;
    EXPECT_THROW(call_ufunc(Ufunc::of(Op::power), std::array<Input, 2>{x, x}, options), Error);
    EXPECT_EQ(values_of<std::int32_t>(x), (std::vector<std::int32_t>{2, -1}));
}

TEST(Numbers, HaveTheBitsOfArrays) {
    const Array x = array_of<float>(DType::Float32, {0.7F});
    for (const Op op : {Op::add, Op::divide, Op::remainder, Op::arctan2, Op::logaddexp}) {
        const std::array numbers{Input(Value::of(0.7F), DType::Float32), Input::weak_float(0.3)};
        const View result = call_ufunc(op, std::array<Input, 2>{x, numbers[1]});
        EXPECT_EQ(calculate(op, numbers).value_or(Number{}).value, Value::of(values_of<float>(result).front()));
    }
}

TEST(Numbers, AreLeftToArraysWhileATapeListens) {
    OpTape tape;
    EXPECT_FALSE(calculate(Op::add, std::array{Input::weak_float(1), Input::weak_float(2)}).has_value());
}

TEST(Reduction, FindsTheFirstTieOrNaN) {
    constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
    const auto argmax = [](const std::vector<float>& values) {
        return values_of<std::int64_t>(find_extreme(Op::maximum, array_of(DType::Float32, values), {})).front();
    };
    EXPECT_EQ(argmax({1, 7, 3, 7}), 1);
    EXPECT_EQ(argmax({1, 7, kNaN, kNaN}), 2);
}

TEST(Arange, WrapsNarrowIntegers) {
    const View range = arange(kCpu, DType::UInt8, 3, Value::of<std::uint8_t>(1), Value::of<std::uint8_t>(0));
    EXPECT_EQ(values_of<std::uint8_t>(range), (std::vector<std::uint8_t>{1, 0, 255}));
}

}  // namespace
}  // namespace numfuse::np
