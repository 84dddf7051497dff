#pragma once

#include <algorithm>
#include <array>

#include "grad/formula.h"

namespace numfuse::grad {

/// For each operand of an op, its cotangent.
struct Derivative {
    Op op;
    std::array<Formula, 3> of;

    [[nodiscard]] bool is_zero() const { return std::ranges::all_of(of, &Formula::is_zero); }

    /// The cotangent of one operand. That of a complex number `a + bi` is that of `a` plus `i` times that of `b`.
    [[nodiscard]] View pull_back(int operand, Formula::Values values) const;
};

/// Null if the op has none. `has_number` says that one of its operands is no array.
const Derivative* derivative_of(Op op, DType dtype, bool has_number);

}  // namespace numfuse::grad
