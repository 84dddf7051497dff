#include "array/reduction.h"

#include <array>
#include <limits>
#include <utility>

#include "array/assign.h"
#include "array/compose.h"
#include "array/numbers.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "array/ufunc.h"
#include "core/error.h"
#include "graph/reduction.h"
#include "runtime/trace.h"

namespace numfuse::np {
namespace {

bool is_extreme(Op op) { return op == Op::minimum || op == Op::maximum; }

Dims kept_shape(const View& array, AxisMask axes) {
    Dims shape = array.shape();
    for (int axis = 0; axis < shape.size(); ++axis) {
        if (has_axis(axes, axis)) shape[axis] = 1;
    }
    return shape;
}

View without_axes(View values, AxisMask axes) {
    Dims shape;
    Dims strides;
    for (int axis = 0; axis < values.rank(); ++axis) {
        if (has_axis(axes, axis)) continue;
        shape.push_back(values.shape()[axis]);
        strides.push_back(values.layout->strides[axis]);
    }
    values.layout = shape.empty() ? scalar_layout() : make_layout(0, std::move(shape), std::move(strides));
    return values;
}

/// Gives values that have kept their axes the result's shape, or writes them out.
View deliver(Op op, View values, const View& array, Order order, const ReductionOptions& options) {
    const bool is_total = array.rank() == 1 ? has_axis(options.axes, 0) : options.axes == kAllAxes;
    if (is_total && !options.keepdims && options.out == nullptr) {
        values.layout = scalar_layout();
        return values;
    }
    const std::array<Input, 2> operands{array, options.where != nullptr ? *options.where : array};
    const Axes axes = order == Order::K ? iteration_order(operands, array.rank()) : axis_order(array.rank(), order);
    LayoutRef layout = dense_layout(values.shape(), itemsize(values.dtype), axes);
    values = laid_out(std::move(values), std::move(layout));
    if (!options.keepdims) values = without_axes(std::move(values), options.axes);
    const Array* out = options.out;
    if (out == nullptr) return values;
    if (!out->writeable) fail(ErrorKind::Value, "output array is read-only");
    if (out->rank() != values.rank()) {
        fail(ErrorKind::Value, "output parameter for reduction operation ", info(op).name,
             " has the wrong number of dimensions: Found ", out->rank(), " but expected ", values.rank());
    }
    if (!(out->shape() == values.shape())) {
        fail(ErrorKind::Value, "output parameter for reduction operation ", info(op).name, " has shape ",
             shape_text(out->shape()), " but expected ", shape_text(values.shape()));
    }
    common_device("reduce", std::array<Input, 2>{values, *out});
    store(*out, std::move(values));
    return {};
}

/// The array as `dtype`, with the op's identity where the mask is false.
View terms(Op op, const View& array, DType dtype, const Input* mask) {
    if (mask == nullptr) return as_dtype(array, dtype);
    check_cast(*mask, DType::Bool, Casting::Safe);
    if (!broadcasts_to(mask->layout().shape, array.shape())) {
        fail(ErrorKind::Value, "operands could not be broadcast together with remapped shapes [original->remapped]: ",
             shape_text(array.shape()), " ", shape_text(mask->layout().shape), " ");
    }
    return map(Op::where, dtype, {*mask, array, Input(identity(op, dtype), dtype)});
}

/// Whether a long fold that is exact in int32 should work in that. A CPU's vectors then hold twice as many.
bool pays_to_narrow(const View& array, AxisMask axes) {
    constexpr std::int64_t kLeastElements = 4096;
    return array.device().is_cpu() && array.size() >= kLeastElements && reduced_count(array, axes) > kSequentialFold;
}

/// Whether the sum is a whole number that int32 holds, whatever the elements are.
bool sum_fits_int32(const View& array, AxisMask axes) {
    if (is_inexact(array.dtype) || itemsize(array.dtype) > 2) return false;
    const int bits = array.dtype == DType::Bool ? 0 : 8 * itemsize(array.dtype);
    return reduced_count(array, axes) <= std::numeric_limits<std::int32_t>::max() >> bits;
}

View fold_terms(Op op, const View& array, DType dtype, const ReductionOptions& options) {
    const bool keeps_integers = dtype == DType::Int64 || dtype == DType::UInt64 || dtype == DType::Float64;
    const bool narrows =
        op == Op::add && keeps_integers && sum_fits_int32(array, options.axes) && pays_to_narrow(array, options.axes);
    return as_dtype(fold(op, terms(op, array, narrows ? DType::Int32 : dtype, options.where), options.axes), dtype);
}

/// Each element's position among those that are reduced with it, counted in C order.
View positions(const View& array, AxisMask axes) {
    const Dims shape = kept_shape(array, ~axes);
    View counted = dispatch(primitive::Iota{array.device(), reduced_count(array, axes)});
    counted.layout = dense_layout(shape, itemsize(counted.dtype));
    return counted;
}

bool lie_in_rows(const View& array, AxisMask axes) {
    const bool are_last = reduced_count(array, axes) == array.size() || axes == axis_bit(array.rank() - 1);
    return are_last && is_c_contiguous(*array.layout, itemsize(array.dtype));
}

/// Whether to search rows in memory, rather than to find the extreme and then its first place, which fuses. On the CPU
/// that second reduction costs more than storing long rows does, if they do not have to be turned round.
bool pays_to_search(const View& array, AxisMask axes) {
    constexpr std::int64_t kShortestRow = 8;
    constexpr std::int64_t kShortestStoredRow = 64;
    constexpr std::int64_t kMostStoredBytes = std::int64_t{1} << 29;
    if (!array.device().is_cpu() || array.size() == 0 || array.dtype == DType::Float16 || Trace::active() != nullptr)
        return false;
    const std::int64_t length = reduced_count(array, axes);
    if (lie_in_rows(array, axes) && is_computed_on_cpu(array))
        return length >= kShortestRow || array.size() < kShortestRow * kShortestRow;
    return length > kShortestStoredRow && array.size() * itemsize(array.dtype) <= kMostStoredBytes &&
           (length == array.size() || !is_across(arrange_reduction(Op::minimum, array, axes).direction));
}

/// The array with the reduced axes last, in C order.
View as_rows(const View& array, AxisMask axes) {
    Axes order;
    for (const bool reduced : {false, true}) {
        for (int axis = 0; axis < array.rank(); ++axis) {
            if (has_axis(axes, axis) == reduced) order.push_back(axis);
        }
    }
    return in_c_order({array.storage, permuted(*array.layout, order), array.dtype});
}

}  // namespace

AxisMask axis_mask(const Dims& axes, int rank) {
    AxisMask mask = 0;
    for (const std::int64_t given : axes) {
        const int axis = normalise_axis(given, rank);
        if (has_axis(mask, axis)) fail(ErrorKind::Value, "duplicate value in 'axis'");
        mask |= axis_bit(axis);
    }
    return mask;
}

std::int64_t reduced_count(const View& array, AxisMask axes) {
    std::int64_t count = 1;
    for (int axis = 0; axis < array.rank(); ++axis) {
        if (has_axis(axes, axis)) count *= array.shape()[axis];
    }
    return count;
}

View fold(Op op, const View& array, AxisMask axes) {
    if (array.rank() < kMaxRank) axes &= axis_bit(array.rank()) - 1;
    if (array.dtype == DType::Bool) {
        op = op == Op::add || op == Op::maximum || op == Op::logical_or ? Op::logical_or : Op::logical_and;
    }
    const View wide = as_dtype(array, array.dtype == DType::Float16 && !is_extreme(op) ? DType::Float32 : array.dtype);
    const Input start(identity(op, wide.dtype), wide.dtype);
    return as_dtype(axes == 0 ? map(op, wide.dtype, {start, wide}) : dispatch(primitive::Reduce{op, &wide, axes}),
                    array.dtype);
}

DType reduction_dtype(Op op, DType input, const ReductionOptions& options) {
    if (op == Op::logical_and || op == Op::logical_or) return DType::Bool;
    if (options.dtype.has_value()) return *options.dtype;
    if (options.out != nullptr) return common_dtype(std::array<Input, 2>{Input({}, input), *options.out});
    if (is_extreme(op) || is_inexact(input)) return input;
    return kind(input) == Kind::Unsigned ? DType::UInt64 : DType::Int64;
}

View reduce(Op op, const View& array, const ReductionOptions& options, const std::optional<Value>& initial) {
    if (is_extreme(op) && !initial.has_value()) {
        if (options.where != nullptr) {
            fail(ErrorKind::Value, "reduction operation '", info(op).name,
                 "' does not have an identity, so to use a where mask one has to specify 'initial'");
        }
        if (reduced_count(array, options.axes) == 0) {
            fail(ErrorKind::Value, "zero-size array to reduction operation ", info(op).name, " which has no identity");
        }
    }
    const DType dtype = reduction_dtype(op, array.dtype, options);
    View folded = fold_terms(op, array, dtype, options);
    if (initial.has_value()) folded = map(op, dtype, {Input(*initial, dtype), folded});
    return deliver(op, std::move(folded), array, Order::K, options);
}

View mean(const View& array, const ReductionOptions& options) {
    const DType result = options.dtype.value_or(is_inexact(array.dtype) ? array.dtype : DType::Float64);
    DType dtype = result == DType::Float16 && !options.dtype.has_value() ? DType::Float32 : result;
    if (options.out != nullptr && array.dtype == dtype) dtype = reduction_dtype(Op::add, dtype, options);
    const View total = fold_terms(Op::add, array, dtype, options);

    // NumPy divides in double precision. Rounded to float32, that is the float32 quotient if the count is exact in it.
    const std::int64_t count = reduced_count(array, options.axes);
    const bool is_exact = dtype == DType::Float32 && count <= (1 << std::numeric_limits<float>::digits);
    std::array<Input, 2> fraction{total, Input(Value::of(count), DType::Int64, is_exact ? Weak::Int : Weak::No)};
    View counts;
    if (options.where != nullptr) {
        const View chosen = convert(*options.where, DType::Int64, array.device(), layout_like(array, DType::Int64));
        counts = fold(Op::add, chosen, options.axes);
        fraction[1] = counts;
    }
    View quotient = as_dtype(call_ufunc(Op::divide, fraction), options.out != nullptr ? dtype : result);
    return deliver(Op::add, std::move(quotient), array, Order::K, options);
}

View find_extreme(Op op, const View& array, const ReductionOptions& options) {
    const std::string_view function = op == Op::minimum ? "argmin" : "argmax";
    const std::int64_t count = reduced_count(array, options.axes);
    if (count == 0) fail(ErrorKind::Value, "attempt to get ", function, " of an empty sequence");
    if (options.out != nullptr) check_cast(*options.out, DType::Int64, Casting::Safe);

    if (pays_to_search(array, options.axes)) {
        const View rows = lie_in_rows(array, options.axes) ? array : as_rows(array, options.axes);
        const primitive::Call call{{Routine::Extreme, op},
                                   {&rows, 1},
                                   DType::Int64,
                                   dense_layout(kept_shape(array, options.axes), itemsize(DType::Int64))};
        return deliver(op, dispatch(call), array, Order::C, options);
    }
    View wins = map(Op::equal, array.dtype, {array, fold(op, array, options.axes)});
    if (is_inexact(array.dtype)) wins = map(Op::logical_or, DType::Bool, {wins, map(Op::isnan, array.dtype, {array})});
    const bool narrows = count <= std::numeric_limits<std::int32_t>::max() && pays_to_narrow(array, options.axes);
    const DType dtype = narrows ? DType::Int32 : DType::Int64;
    const View counted = as_dtype(positions(array, options.axes), dtype);
    const std::array<Input, 3> choice{wins, counted, Input::weak_int(count)};
    const View candidates = map(Op::where, dtype, choice, array.device(), layout_like(wins, dtype));
    return deliver(op, as_dtype(fold(Op::minimum, candidates, options.axes), DType::Int64), array, Order::C, options);
}

}  // namespace numfuse::np
