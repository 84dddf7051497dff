#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/dtype.h"
#include "core/value.h"
#include "ops/dtype_set.h"

namespace numfuse {

/// An elementwise op. Those that are ufuncs have NumPy's names. The numbers after the table's are users' own ops.
enum class Op : std::uint16_t {
#define NUMFUSE_OP(name, ...) name,
#include "ops/table.inc"
#undef NUMFUSE_OP
};

/// Whether an op is one of NumPy's ufuncs, or a part of some other function.
enum class OpRole : std::uint8_t { Ufunc, Helper };

/// How a result's dtype follows from the one that the op works in. `Real` is that of a complex number's parts.
enum class ResultRule : std::uint8_t { Same, Real, Bool, UInt8, Int32, Float32, Float64 };

struct OpInfo {
    Op op;
    std::string_view name;
    int arity;
    DTypeSet takes;
    OpRole role;
    ResultRule result;
    int cost;             ///< Of one element, in vectorised float32 additions.
    DTypeSet vectorised;  ///< Where the scalar definition is straight-line code on a CPU.
};

inline constexpr std::array kOps{
#define NUMFUSE_OP(name, arity, takes, role, result, cost, vectorised) \
    OpInfo{Op::name, #name, arity, dtypes::takes, OpRole::role, ResultRule::result, cost, dtypes::vectorised},
#include "ops/table.inc"
#undef NUMFUSE_OP
};
inline constexpr int kOpCount = kOps.size();

constexpr std::span<const OpInfo> all_ops() { return kOps; }
constexpr bool is_custom(Op op) { return static_cast<int>(op) >= kOpCount; }
const OpInfo& custom_info(Op op);
constexpr const OpInfo& info(Op op) { return is_custom(op) ? custom_info(op) : kOps[static_cast<std::size_t>(op)]; }
constexpr bool is_ufunc(Op op) { return info(op).role == OpRole::Ufunc; }

/// Whether the op works in `dtype`.
constexpr bool takes(Op op, DType dtype) { return info(op).takes.has(dtype); }

/// The dtype of one operand of an op that works in `dtype`.
constexpr DType operand_dtype(Op op, DType dtype, int position) {
    if (op == Op::where && position == 0) return DType::Bool;
    return op == Op::ldexp && position == 1 ? DType::Int64 : dtype;
}

/// The dtype of the result of an op that works in `dtype`. A cast may give any other as well.
constexpr DType result_dtype(Op op, DType dtype) {
    switch (info(op).result) {
        case ResultRule::Real: return real_dtype(dtype);
        case ResultRule::Bool: return DType::Bool;
        case ResultRule::UInt8: return DType::UInt8;
        case ResultRule::Int32: return DType::Int32;
        case ResultRule::Float32: return DType::Float32;
        case ResultRule::Float64: return DType::Float64;
        case ResultRule::Same: break;
    }
    return dtype;
}

/// Every device folds up to this many elements in sequence, so that a short fold can be unrolled without changing a
/// bit.
inline constexpr int kSequentialFold = 16;

constexpr bool has_identity(Op op) {
    return op == Op::add || op == Op::multiply || op == Op::minimum || op == Op::maximum || op == Op::lowest ||
           op == Op::highest || op == Op::logical_and || op == Op::logical_or;
}

/// Whether a fold gives the same bits in any order, but for those of a NaN.
constexpr bool is_order_free(Op op, DType dtype) {
    return op == Op::lowest || op == Op::highest || is_integer(dtype) || dtype == DType::Bool;
}

/// The value that a fold with `op` starts from.
Value identity(Op op, DType dtype);

/// One element, converted as `Op::cast` converts it.
Value cast(const Value& value, DType from, DType to);

/// The text of ops/scalar, which generated kernels start with.
std::string_view scalar_source();

}  // namespace numfuse
