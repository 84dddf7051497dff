#include "array/special_cases.h"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "array/compose.h"
#include "array/loop.h"
#include "array/promotion.h"
#include "array/reduction.h"
#include "core/error.h"
#include "runtime/host.h"

namespace numfuse::np {
namespace {

/// A real number as a loop sees it.
double real_value(const Input& number, DType loop) {
    return cast(element_of(number, loop), loop, DType::Float64).as<double>();
}

/// What a comparison gives for operands that are known to differ.
Input outcome(Op op, bool first_is_less) {
    const bool wants_less = op == Op::less || op == Op::less_equal;
    return {Value::of(op == Op::not_equal || (op != Op::equal && wants_less == first_is_less)), DType::Bool};
}

bool holds_integers(const Input& input) { return is_integer(natural_dtype(input)); }

int side_of_range(const Input& input, DType loop) {
    return input.weak == Weak::Int ? compare_to_range(input, loop) : 0;
}

/// Integers compare by value, even where no integer dtype holds both sides.
View compare_integers(Op op, DType loop, Inputs inputs, Device device, LayoutRef layout) {
    if (is_integer(loop)) {
        const bool first_is_less = side_of_range(inputs[0], loop) < side_of_range(inputs[1], loop);
        return convert(outcome(op, first_is_less), DType::Bool, device, std::move(layout));
    }
    const bool first_is_signed = kind(inputs[0].dtype) == Kind::Signed;
    const std::array against_zero{inputs[first_is_signed ? 0 : 1], Input::weak_int(0)};
    const View negative = map(Op::less, against_zero[0].dtype, against_zero, device, layout);
    const View as_unsigned = map(op, DType::UInt64, inputs, device, layout);
    const std::array<Input, 3> choice{negative, outcome(op, first_is_signed), as_unsigned};
    return map(Op::where, DType::Bool, choice, device, std::move(layout));
}

bool has_negative(const Input& exponent, DType loop) {
    if (exponent.array == nullptr) return real_value(exponent, loop) < 0;
    if (kind(exponent.dtype) != Kind::Signed && can_cast(exponent.dtype, loop, Casting::Safe)) return false;
    const View found = fold(Op::logical_or, map(Op::less, loop, {exponent, Input::weak_int(0)}), kAllAxes);
    return read_element(found, found.layout->offset).as<bool>();
}

std::optional<Op> unary_power(const Input& exponent, DType loop) {
    const bool has_roots = loop == DType::Float32 || loop == DType::Float64;
    if (exponent.array != nullptr || !(has_roots || is_integer(loop))) return std::nullopt;
    const double value = real_value(exponent, loop);
    if (value == 1) return Op::positive;
    if (value == 2) return Op::square;
    if (value == 0.5) return Op::sqrt;
    if (value == -1 && has_roots) return Op::reciprocal;
    if (value == 3 && has_roots) return Op::cube;
    if (value == 4 && has_roots) return Op::fourth_power;
    return std::nullopt;
}

View power(DType loop, Inputs inputs, Device device, LayoutRef layout) {
    if (layout->size != 0) check_exponent(inputs[1], loop);
    const std::optional<Op> unary = unary_power(inputs[1], loop);
    return map(unary.value_or(Op::power), loop, unary ? inputs.first(1) : inputs, device, std::move(layout));
}

/// Dividing by a power of two and multiplying by its reciprocal round the same exact quotient.
std::optional<double> exact_reciprocal(double divisor, DType loop) {
    const int widest_exponent = loop == DType::Float16 ? 14 : loop == DType::Float32 ? 126 : 1022;
    int exponent = 0;
    if (std::abs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent - 1) > widest_exponent) {
        return std::nullopt;
    }
    return 1 / divisor;
}

}  // namespace

void check_exponent(const Input& exponent, DType loop) {
    if (kind(loop) == Kind::Signed && has_negative(exponent, loop)) {
        fail(ErrorKind::Value, "Integers to negative integer powers are not allowed.");
    }
}

bool is_special(Op op, DType loop, Inputs inputs) {
    if (!is_comparison(op)) return op == Op::power;
    if (!holds_integers(inputs[0]) || !holds_integers(inputs[1])) return false;
    return !is_integer(loop) || side_of_range(inputs[0], loop) != side_of_range(inputs[1], loop);
}

View compute(Op op, DType loop, Inputs inputs, Device device, LayoutRef layout) {
    if (is_special(op, loop, inputs)) {
        if (op == Op::power) return power(loop, inputs, device, std::move(layout));
        return compare_integers(op, loop, inputs, device, std::move(layout));
    }
    if (op == Op::divide && inputs[1].array == nullptr && kind(loop) == Kind::Float) {
        if (const auto factor = exact_reciprocal(real_value(inputs[1], loop), loop)) {
            const std::array factors{inputs[0], Input::weak_float(*factor)};
            return map(Op::multiply, loop, factors, device, std::move(layout));
        }
    }
    return map(op, loop, inputs, device, std::move(layout));
}

}  // namespace numfuse::np
