#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/dtype.h"
#include "core/value.h"

namespace numfuse {

/// An elementwise op. Those that are ufuncs have NumPy's names.
enum class Op : std::uint8_t {
#define NUMFUSE_OP(name, ...) name,
#include "ops/table.inc"
#undef NUMFUSE_OP
};

struct OpInfo {
    std::string_view name;
    int arity;
    int cost;  ///< Of one element, in vectorised float32 additions.
};

const OpInfo& info(Op op);

/// Every device folds up to this many elements in sequence, so that a short fold can be unrolled without changing a bit.
inline constexpr int kSequentialFold = 16;

/// The value that a fold with `op` starts from: add, multiply, minimum, maximum, logical_and or logical_or.
Value identity(Op op, DType dtype);

/// One element, converted as `Op::cast` converts it.
Value cast(const Value& value, DType from, DType to);

/// The text of ops/scalar, which generated kernels start with.
std::string_view scalar_source();

}  // namespace numfuse
