#include <array>

#include "api/bridge.h"
#include "array/ordering.h"
#include "array/product.h"
#include "array/reduction.h"
#include "array/ufunc.h"
#include "array/views.h"
#include "numfuse/elementwise.h"
#include "numfuse/products.h"
#include "numfuse/reductions.h"

/// Elementwise functions, operators, reductions and products.
namespace numfuse::v1 {
namespace {

Array call(Op op, const Operand& x) {
    return wrapped([&] { return np::call_ufunc(op, std::array{unwrap(x)}); });
}

Array call(Op op, const Operand& a, const Operand& b) {
    return wrapped([&] { return np::call_ufunc(op, std::array{unwrap(a), unwrap(b)}); });
}

Array& update(Op op, Array& target, const Operand& value) {
    locked([&] { np::update(op, unwrap(target), std::array<np::Input, 2>{unwrap(target), unwrap(value)}); });
    return target;
}

np::ReductionOptions options_for(const Array& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
    return {api::mask_of(axis, x.ndim()), keepdims, unwrap(dtype)};
}

Array reduce(Op op, const Array& x, const Axes& axis, bool keepdims, std::optional<DType> dtype = std::nullopt) {
    return wrapped([&] { return np::reduce(op, unwrap(x), options_for(x, axis, keepdims, dtype)); });
}

Array find_extreme(Op op, const Array& x, std::optional<int> axis, bool keepdims) {
    const Axes axes = axis.has_value() ? Axes(*axis) : Axes();
    return wrapped([&] { return np::find_extreme(op, unwrap(x), options_for(x, axes, keepdims, std::nullopt)); });
}

Array accumulate(Op op, const Array& x, std::optional<int> axis) {
    const Array terms = axis.has_value() ? x : x.reshape({-1});
    return wrapped([&] {
        const View& view = unwrap(terms);
        return np::accumulate(op, view, axis.value_or(0), np::reduction_dtype(op, view.dtype, {}), nullptr);
    });
}

}  // namespace

#define NUMFUSE_Ufunc_1(name) \
    Array name(const Operand& x) { return call(Op::name, x); }
#define NUMFUSE_Ufunc_2(name) \
    Array name(const Operand& a, const Operand& b) { return call(Op::name, a, b); }
#define NUMFUSE_Ufunc(name, arity) NUMFUSE_Ufunc_##arity(name)
#define NUMFUSE_Helper(name, arity)
#define NUMFUSE_OP(name, arity, takes, role, ...) NUMFUSE_##role(name, arity)
#include "ops/table.inc"
#undef NUMFUSE_OP

Array abs(const Array& x) { return absolute(x); }

Array where(const Operand& condition, const Operand& x, const Operand& y) {
    return wrapped([&] { return np::where(unwrap(condition), unwrap(x), unwrap(y)); });
}

Array clip(const Array& x, const Operand& min, const Operand& max) {
    return wrapped([&] {
        const np::Input lowest = unwrap(min);
        const np::Input highest = unwrap(max);
        return np::clip(unwrap(x), &lowest, &highest, nullptr);
    });
}

Array real(const Array& x) {
    return wrapped([&] { return np::real_part(unwrap(x)); });
}

Array imag(const Array& x) {
    return wrapped([&] { return np::imaginary_part(unwrap(x)); });
}

Array& Array::operator+=(const Operand& value) { return update(Op::add, *this, value); }
Array& Array::operator-=(const Operand& value) { return update(Op::subtract, *this, value); }
Array& Array::operator*=(const Operand& value) { return update(Op::multiply, *this, value); }
Array& Array::operator/=(const Operand& value) { return update(Op::divide, *this, value); }
Array& Array::operator%=(const Operand& value) { return update(Op::remainder, *this, value); }
Array& Array::operator&=(const Operand& value) { return update(Op::bitwise_and, *this, value); }
Array& Array::operator|=(const Operand& value) { return update(Op::bitwise_or, *this, value); }
Array& Array::operator^=(const Operand& value) { return update(Op::bitwise_xor, *this, value); }
Array& Array::operator<<=(const Operand& value) { return update(Op::left_shift, *this, value); }
Array& Array::operator>>=(const Operand& value) { return update(Op::right_shift, *this, value); }

Array Array::operator+() const { return positive(*this); }
Array Array::operator-() const { return negative(*this); }
Array Array::operator~() const { return invert(*this); }
Array Array::operator!() const { return logical_not(*this); }

// GCC does not give a friend the visibility of the header that declares it.
#pragma GCC visibility push(default)
Array operator+(const Operand& a, const Operand& b) { return add(a, b); }
Array operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
Array operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
Array operator/(const Operand& a, const Operand& b) { return divide(a, b); }
Array operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
Array operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
Array operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
Array operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
Array operator<<(const Operand& a, const Operand& b) { return left_shift(a, b); }
Array operator>>(const Operand& a, const Operand& b) { return right_shift(a, b); }
Array operator==(const Operand& a, const Operand& b) { return equal(a, b); }
Array operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
Array operator<(const Operand& a, const Operand& b) { return less(a, b); }
Array operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
Array operator>(const Operand& a, const Operand& b) { return greater(a, b); }
Array operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }
#pragma GCC visibility pop

Array sum(const Array& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
    return reduce(Op::add, x, axis, keepdims, dtype);
}

Array prod(const Array& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
    return reduce(Op::multiply, x, axis, keepdims, dtype);
}

Array mean(const Array& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
    return wrapped([&] { return np::mean(unwrap(x), options_for(x, axis, keepdims, dtype)); });
}

Array min(const Array& x, const Axes& axis, bool keepdims) { return reduce(Op::minimum, x, axis, keepdims); }
Array max(const Array& x, const Axes& axis, bool keepdims) { return reduce(Op::maximum, x, axis, keepdims); }
Array any(const Array& x, const Axes& axis, bool keepdims) { return reduce(Op::logical_or, x, axis, keepdims); }
Array all(const Array& x, const Axes& axis, bool keepdims) { return reduce(Op::logical_and, x, axis, keepdims); }

Array argmin(const Array& x, std::optional<int> axis, bool keepdims) {
    return find_extreme(Op::minimum, x, axis, keepdims);
}

Array argmax(const Array& x, std::optional<int> axis, bool keepdims) {
    return find_extreme(Op::maximum, x, axis, keepdims);
}

Array cumsum(const Array& x, std::optional<int> axis) { return accumulate(Op::add, x, axis); }
Array cumprod(const Array& x, std::optional<int> axis) { return accumulate(Op::multiply, x, axis); }

Array sort(const Array& x, int axis) {
    return wrapped([&] { return np::sort(unwrap(x), axis); });
}

Array argsort(const Array& x, int axis) {
    return wrapped([&] { return np::argsort(unwrap(x), axis); });
}

Array matmul(const Array& a, const Array& b) {
    return wrapped([&] { return np::matmul(unwrap(a), unwrap(b)); });
}

Array dot(const Array& a, const Array& b) {
    return wrapped([&] { return np::dot(unwrap(a), unwrap(b)); });
}

}  // namespace numfuse::v1
