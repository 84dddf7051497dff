#include "array/gather.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "array/compose.h"
#include "array/creation.h"
#include "array/reshape.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

/// The result's axes, slowest first: those of the indices, and then the others as they lie.
Axes picks_first(const Selection& selection, int picked_rank) {
    SmallVector<Input, 4> indices;
    for (const Pick& pick : selection.picks) indices.push_back(pick.indices);
    Axes order = selection.rest.size() == 1 ? iteration_order({indices.begin(), indices.end()}, picked_rank)
                                            : axis_order(picked_rank, Order::C);
    for (int& axis : order) axis += selection.position;
    for (const int axis : memory_order(*selection.rest.layout)) {
        order.push_back(axis < selection.position ? axis : axis + picked_rank);
    }
    return order;
}

LayoutRef reach_of(std::span<const Pick> picks) {
    Dims shape;
    Dims strides;
    for (const Pick& pick : picks) {
        shape = spliced(shape, shape.size(), pick.among->shape);
        strides = spliced(strides, strides.size(), pick.among->strides);
    }
    return make_layout(0, std::move(shape), std::move(strides));
}

View gather(const Selection& selection, const Dims& picked_shape, Order order) {
    const View& rest = selection.rest;
    const Dims shape = spliced(rest.shape(), selection.position, picked_shape);
    const Axes axes = order == Order::K ? picks_first(selection, picked_shape.size()) : axis_order(shape.size(), order);
    LayoutRef layout = dense_layout(shape, itemsize(rest.dtype), axes);
    if (layout->size == 0) return empty(rest.device(), rest.dtype, std::move(layout));

    const Dims strides = spliced(rest.layout->strides, selection.position, Dims(picked_shape.size()));
    const View source{rest.storage, make_layout(rest.layout->offset, shape, strides), rest.dtype};
    const View offsets =
        reshape({picked_offsets(selection.picks)}, spliced(Dims(rest.rank(), 1), selection.position, picked_shape));
    const LayoutRef reach = Tape::any_listening() ? reach_of(selection.picks) : LayoutRef();
    return dispatch(primitive::Gather{&source, &offsets, std::move(layout), reach.get()});
}

/// Compares elements of a contiguous vector with the values that are sought in it.
class Search {
  public:
    Search(const View& sorted, const Input& values, bool after_equals)
        : source_{sorted.storage,
                  make_layout(sorted.layout->offset, values.layout().shape, Dims(values.layout().rank())),
                  sorted.dtype},
          layout_(dense_layout(source_.shape(), itemsize(sorted.dtype))),
          values_(values.array != nullptr ? as_dtype(*values.array, sorted.dtype)
                                          : convert(values, sorted.dtype, sorted.device(), scalar_layout())),
          after_equals_(after_equals) {
        if (is_inexact(sorted.dtype)) is_nan_ = map(Op::isnan, sorted.dtype, {values_});
    }

    /// Whether each value belongs after the element that is its offset's bytes into the vector.
    [[nodiscard]] View belongs_after(const View& offsets) const {
        const View element = dispatch(primitive::Gather{&source_, &offsets, layout_});
        View after = map(after_equals_ ? Op::less_equal : Op::less, element.dtype, {element, values_});
        if (!is_nan_.storage) return after;
        if (after_equals_) return map(Op::logical_or, DType::Bool, {after, is_nan_});
        return map(Op::where, DType::Bool, {is_nan_, map(Op::equal, element.dtype, {element, element}), after});
    }

  private:
    View source_;
    LayoutRef layout_;
    View values_;
    View is_nan_;
    bool after_equals_;
};

}  // namespace

View gather(Selection selection) {
    const Dims picked_shape = resolve_masks(selection);
    confine(selection);
    return gather(selection, picked_shape, Order::K);
}

View take(const View& array, const View& indices, std::optional<int> axis, IndexMode mode) {
    Selection selection = axis.has_value() ? select_on_axis({array}, indices, *axis) : select_flat({array}, indices);
    const Dims picked_shape = resolve_masks(selection);
    if (selection.picks[0].among->size == 0 && selection.rest.size() != 0 && indices.size() != 0) {
        fail(ErrorKind::Index, "cannot do a non-empty take from an empty axes.");
    }
    const bool has_rows = !axis.has_value() || std::count(array.shape().begin(), &array.shape()[*axis], 0) == 0;
    if (has_rows) confine(selection, mode);
    return gather(selection, picked_shape, Order::C);
}

View search_sorted(const View& sorted, const Input& values, bool after_equals) {
    const std::array<Input, 2> both{sorted, values};
    const Device device = common_device("search", both);
    const DType dtype = common_dtype(both);
    const LayoutRef layout = dense_layout(values.layout().shape, itemsize(DType::Int64));
    View low = convert(Input::weak_int(0), DType::Int64, device, layout);
    if (sorted.size() == 0 || layout->size == 0) return low;

    // The answer stays within `length` elements of `low`, which counts bytes. No step depends on the values.
    const Search search(ravel({as_dtype(sorted, dtype)}), values, after_equals);
    for (std::int64_t length = sorted.size(); length > 1; length -= length / 2) {
        const View middle = map(Op::add, DType::Int64, {low, Input::weak_int(length / 2 * itemsize(dtype))});
        low = map(Op::where, DType::Int64, {search.belongs_after(middle), middle, low});
    }
    const int shift = std::countr_zero(static_cast<unsigned>(itemsize(dtype)));
    const View position = map(Op::right_shift, DType::Int64, {low, Input::weak_int(shift)});
    return map(Op::add, DType::Int64, std::array<Input, 2>{position, search.belongs_after(low)}, device, layout);
}

}  // namespace numfuse::np
