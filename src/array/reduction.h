#pragma once

#include <cstdint>
#include <optional>

#include "array/array.h"

/// NumPy's reductions. Where there is an `out`, they write to it and give an empty view.
namespace numfuse::np {

/// Throws if an axis is out of range or repeated.
AxisMask axis_mask(const Dims& axes, int rank);

/// The number of elements that go into each result.
std::int64_t reduced_count(const View& array, AxisMask axes);

/// Folds in the array's dtype, float16 apart, and keeps the axes.
View fold(Op op, const View& array, AxisMask axes);

struct ReductionOptions {
    AxisMask axes = kAllAxes;
    bool keepdims = false;
    std::optional<DType> dtype;
    const Array* out = nullptr;
    const Input* where = nullptr;
};

/// The dtype that `reduce` works in.
DType reduction_dtype(Op op, DType input, const ReductionOptions& options);

/// sum, prod, min, max, any or all, by the op that it folds with. `initial` has the `reduction_dtype`.
View reduce(Op op, const View& array, const ReductionOptions& options, const std::optional<Value>& initial = {});

View mean(const View& array, const ReductionOptions& options);

/// argmin or argmax, by `Op::minimum` or `Op::maximum`, along one axis or all. The first NaN or tie wins.
View find_extreme(Op op, const View& array, const ReductionOptions& options);

}  // namespace numfuse::np
