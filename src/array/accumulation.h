#pragma once

#include <cstdint>

#include "array/selection.h"

/// Updates in which an index counts as often as it occurs.
namespace numfuse::np {

/// `ufunc.at`, with an operand if the op takes two. False, with nothing changed, for the few calls that no scatter
/// serves: comparisons of int64 with uint64, exponents beyond a float's, and unary ops on a much repeated index.
bool update_at(Op op, Selection selection, const Input* operand);

/// NumPy's `bincount`, for a vector of integers and weights of its length or null.
View count_bins(const View& bins, const View* weights, std::int64_t least_length);

}  // namespace numfuse::np
