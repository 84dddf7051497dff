#include "core/layout.h"

#include <cstdlib>

#include "core/error.h"

namespace numfuse {
namespace {

template <class AxisAt>
LayoutRef dense_in_order(const Dims& shape, int itemsize, AxisAt axis_at) {
    Ref<Layout> layout = Ref<Layout>::make();
    for (const std::int64_t extent : shape) layout->add_axis(extent, 0);
    std::int64_t stride = itemsize;
    for (int i = shape.size() - 1; i >= 0; --i) {
        layout->strides[axis_at(i)] = stride;
        if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis_at(i)], 1), &stride)) {
            fail(ErrorKind::Value,
                 "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.");
        }
    }
    return layout;
}

}  // namespace

Layout::Layout(std::int64_t first, Dims extents, Dims steps)
    : offset(first), shape(std::move(extents)), strides(std::move(steps)) {
    for (const std::int64_t extent : shape) size *= extent;
}

LayoutRef dense_layout(const Dims& shape, int itemsize) {
    return dense_in_order(shape, itemsize, [](int position) { return position; });
}

LayoutRef dense_layout(const Dims& shape, int itemsize, const Axes& order) {
    return dense_in_order(shape, itemsize, [&](int position) { return order[position]; });
}

Axes memory_order(const Layout& layout) {
    Axes order;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        int position = axis;
        while (position > 0 && std::abs(layout.strides[order[position - 1]]) < std::abs(layout.strides[axis])) {
            --position;
        }
        order.insert(position, axis);
    }
    return order;
}

LayoutRef permuted(const Layout& layout, const Axes& order) {
    Ref<Layout> result = Ref<Layout>::make(layout.offset);
    for (const int axis : order) result->add_axis(layout.shape[axis], layout.strides[axis]);
    return result;
}

Dims broadcast_strides(const Layout& layout, int rank) {
    Dims strides(rank);
    for (int axis = 0; axis < layout.rank(); ++axis) {
        if (layout.shape[axis] != 1) strides[axis + rank - layout.rank()] = layout.strides[axis];
    }
    return strides;
}

std::pair<std::int64_t, std::int64_t> byte_span(const Layout& layout, int itemsize) {
    std::int64_t first = layout.offset;
    std::int64_t end = layout.offset + itemsize;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        const std::int64_t reach = (layout.shape[axis] - 1) * layout.strides[axis];
        (reach < 0 ? first : end) += reach;
    }
    return {first, end};
}

}  // namespace numfuse
