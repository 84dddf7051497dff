#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"

/// Functions in which an element's result depends on its place among the others: running folds, sorts and `nonzero`.
namespace numfuse::np {

/// The dtype that `accumulate` works in, unless the op has no loop that takes its own results.
std::optional<DType> accumulation_dtype(Op op, DType input, std::optional<DType> dtype, const Array* out);

/// `ufunc.accumulate`, in the `accumulation_dtype`. The result is empty if there is an `out`.
View accumulate(Op op, const View& array, std::int64_t axis, DType dtype, const Array* out);

/// Stable, with NaNs last.
View sort(const View& array, std::int64_t axis);
View argsort(const View& array, std::int64_t axis);

/// For each row of a matrix of real numbers on the CPU, the elements that a sort would put at some places. `ranks` is a
/// matrix of int64, with a row for each or one for all. They are clipped. There is no gradient.
View order_statistics(const View& rows, const View& ranks);

/// The int64 positions, in C order, of the elements that are not zero. It waits for their count.
View flat_nonzero(const View& mask);

}  // namespace numfuse::np
