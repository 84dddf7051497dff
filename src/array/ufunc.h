#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "array/array.h"
#include "array/promotion.h"

/// NumPy's elementwise functions.
namespace numfuse::np {

/// One op for each output.
struct Ufunc {
    std::string_view name;
    std::array<Op, 2> ops{};
    int outputs = 1;

    static constexpr Ufunc of(Op op) { return {info(op).name, {op, op}, 1}; }
    [[nodiscard]] constexpr int inputs() const { return info(ops[0]).arity; }
};

inline constexpr Ufunc kDivmod{"divmod", {Op::floor_divide, Op::remainder}, 2};

std::span<const Ufunc> all_ufuncs();

struct UfuncOptions {
    std::array<const Array*, 2> out{};
    const Input* where = nullptr;
    std::optional<DType> dtype;
    Casting casting = Casting::SameKind;
    Order order = Order::K;
};

/// A ufunc of one or two inputs and one output, with no options.
View call_ufunc(Op op, Inputs inputs);

/// The same in place: `target` is the first of the inputs, and gets the result.
void update(Op op, const Array& target, Inputs inputs);

/// Gives the new arrays; where there is an `out`, the result is written to it instead and its place is left empty.
std::array<View, 2> call_ufunc(const Ufunc& ufunc, Inputs inputs, const UfuncOptions& options);

/// The op of one operand that the `**` operator stands for with this exponent, if any.
std::optional<Op> power_as_unary(DType base, const Input& exponent);

View where(const Input& condition, const Input& x, const Input& y);

/// A missing bound does not limit. The result is empty if there is an `out`.
View clip(const View& array, const Input* lowest, const Input* highest, const Array* out);

}  // namespace numfuse::np
