#pragma once

#include <optional>

#include "array/ufunc.h"

/// Which of a ufunc's loops a call gets. A loop is known by the dtype that it works in.
namespace numfuse::np {

constexpr bool is_comparison(Op op) {
    return op == Op::equal || op == Op::not_equal || op == Op::less || op == Op::less_equal || op == Op::greater ||
           op == Op::greater_equal;
}

/// Throws NumPy's TypeError if there is none.
DType choose_loop(const Ufunc& ufunc, Inputs inputs);

/// The same for a call that may name its result's dtype, and whose inputs must obey a casting rule.
DType choose_loop(const Ufunc& ufunc, Inputs inputs, std::optional<DType> dtype, Casting casting);

}  // namespace numfuse::np
