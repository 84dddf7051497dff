#include "array/loop.h"

#include <algorithm>
#include <string>

#include "core/error.h"

namespace numfuse::np {
namespace {

constexpr bool is_logical(Op op) {
    return op == Op::logical_and || op == Op::logical_or || op == Op::logical_xor || op == Op::logical_not;
}

/// Ufuncs that NumPy runs in the inputs' common dtype or not at all.
constexpr bool never_widens(Op op) {
    return op == Op::subtract || op == Op::negative || op == Op::positive || op == Op::sign || op == Op::gcd ||
           op == Op::lcm;
}

std::string dtype_class(const Input& input) {
    constexpr std::array kOfWeak{"", "_PyLong", "_PyFloat", "_PyComplex"};
    constexpr std::array kOfKind{"Bool", "Int", "UInt", "Float", "Complex"};
    std::string stem = kOfWeak[static_cast<std::size_t>(input.weak)];
    if (stem.empty()) {
        stem = kOfKind[static_cast<std::size_t>(kind(input.dtype))];
        if (input.dtype != DType::Bool) stem += text(8 * itemsize(input.dtype));
    }
    return text("<class 'numpy.dtypes.", stem, "DType'>");
}

[[noreturn]] void refuse_inputs(const Ufunc& ufunc, Inputs inputs) {
    const Op op = ufunc.ops[0];
    if (op == Op::subtract) {
        fail(ErrorKind::Type,
             "numpy boolean subtract, the `-` operator, is not supported, use the bitwise_xor, the `^` operator, or "
             "the logical_xor function instead.");
    }
    if (op == Op::negative) {
        fail(ErrorKind::Type,
             "The numpy boolean negative, the `-` operator, is not supported, use the `~` operator or the logical_not "
             "function instead.");
    }
    if (never_widens(op)) {
        const std::string first = dtype_class(inputs.front());
        fail(ErrorKind::Type, "ufunc '", ufunc.name, "' did not contain a loop with signature matching types ",
             inputs.size() == 1 ? first : text("(", first, ", ", dtype_class(inputs.back()), ")"), " -> None");
    }
    fail(ErrorKind::Type, "ufunc '", ufunc.name,
         "' not supported for the input types, and the inputs could not be safely coerced to any supported types "
         "according to the casting rule ''safe''");
}

/// The exponent takes no part in promotion, though a weak int beside it is as narrow as beside any integer.
std::optional<DType> ldexp_loop(const Input& mantissa, const Input& exponent) {
    if (!can_cast(exponent, DType::Int64, Casting::Safe)) return std::nullopt;
    if (mantissa.weak == Weak::Int && exponent.weak == Weak::No && is_integer(exponent.dtype)) return DType::Float16;
    return narrowest_loop(Op::ldexp, {&mantissa, 1});
}

/// Beside another operand, NumPy makes an int64 of a Python int before it asks for its truth.
DType logical_loop(Inputs inputs) {
    const auto is_huge = [](const Input& input) { return input.weak == Weak::Int && input.dtype != DType::Int64; };
    if (inputs.size() > 1 && std::ranges::any_of(inputs, is_huge)) {
        fail(ErrorKind::Overflow, "Python int too large to convert to C long");
    }
    return DType::Bool;
}

std::optional<DType> natural_loop(Op op, Inputs inputs) {
    if (is_logical(op)) return logical_loop(inputs);
    if (op == Op::ldexp) return ldexp_loop(inputs[0], inputs[1]);
    if (op == Op::divide || never_widens(op)) {
        const DType common = common_dtype(inputs);
        if (takes(op, common)) return common;
        return op == Op::divide ? std::optional(DType::Float64) : std::nullopt;
    }
    return narrowest_loop(op, inputs);
}

DType loop_giving(const Ufunc& ufunc, Inputs inputs, DType dtype) {
    const auto gives = [&](DType loop) {
        return takes(ufunc.ops[0], loop) && result_dtype(ufunc.ops[0], loop) == dtype &&
               result_dtype(ufunc.ops[ufunc.outputs - 1], loop) == dtype;
    };
    if (const auto natural = natural_loop(ufunc.ops[0], inputs); natural.has_value() && gives(*natural)) {
        return *natural;
    }
    const bool is_magnitude = ufunc.ops[0] == Op::absolute && kind(inputs[0].dtype) == Kind::Complex;
    if (is_magnitude && dtype == DType::Float64) return DType::Complex128;
    if (gives(dtype)) return dtype;
    fail(ErrorKind::Type, "No loop matching the specified signature and casting was found for ufunc ", ufunc.name);
}

/// Whether NumPy has a loop for these very inputs, where the op table has one that takes them converted.
bool is_taken_as_it_is(Op op, Inputs inputs, std::size_t position) {
    if (op == Op::ldexp) return position == 1 && inputs[1].dtype == DType::Int32;
    const auto is_wide = [](const Input& input) { return is_integer(input.dtype) && itemsize(input.dtype) == 8; };
    return is_logical(op) || (is_comparison(op) && std::ranges::all_of(inputs, is_wide));
}

}  // namespace

DType choose_loop(const Ufunc& ufunc, Inputs inputs) {
    const std::optional<DType> loop = natural_loop(ufunc.ops[0], inputs);
    if (!loop.has_value()) refuse_inputs(ufunc, inputs);
    return *loop;
}

DType choose_loop(const Ufunc& ufunc, Inputs inputs, std::optional<DType> dtype, Casting casting) {
    if (!dtype.has_value() && casting >= Casting::Safe) return choose_loop(ufunc, inputs);
    const Op op = ufunc.ops[0];
    const DType loop = dtype.has_value() ? loop_giving(ufunc, inputs, *dtype) : choose_loop(ufunc, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const DType wanted = operand_dtype(op, loop, static_cast<int>(i));
        if (can_cast(inputs[i], wanted, casting) || is_taken_as_it_is(op, inputs, i)) continue;
        fail(ErrorKind::Type, "Cannot cast ufunc '", ufunc.name, "' input ", inputs.size() == 1 ? "" : text(i, " "),
             "from dtype('", name(natural_dtype(inputs[i])), "') to dtype('", name(wanted), "') with casting rule '",
             name(casting), "'");
    }
    return loop;
}

}  // namespace numfuse::np
