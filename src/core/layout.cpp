#include "core/layout.h"

#include <cstdlib>
#include <numeric>

#include "core/error.h"

namespace numfuse {

Layout::Layout(std::int64_t first, Dims extents, Dims steps)
    : offset(first), shape(std::move(extents)), strides(std::move(steps)) {
    for (const std::int64_t extent : shape) size *= extent;
}

LayoutRef dense_layout(const Dims& shape, int itemsize) {
    Axes order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    return dense_layout(shape, itemsize, order);
}

LayoutRef dense_layout(const Dims& shape, int itemsize, const Axes& order) {
    Dims strides(shape.size());
    std::int64_t stride = itemsize;
    for (int i = order.size() - 1; i >= 0; --i) {
        strides[order[i]] = stride;
        if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[order[i]], 1), &stride)) {
            fail(ErrorKind::Value,
                 "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.");
        }
    }
    return make_layout(0, shape, std::move(strides));
}

const LayoutRef& scalar_layout() {
    static const LayoutRef layout = make_layout(0, {}, {});
    return layout;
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
    Dims shape;
    Dims strides;
    for (const int axis : order) {
        shape.push_back(layout.shape[axis]);
        strides.push_back(layout.strides[axis]);
    }
    return make_layout(layout.offset, std::move(shape), std::move(strides));
}

Dims broadcast_strides(const Layout& layout, int rank) {
    Dims strides(rank);
    for (int axis = 0; axis < layout.rank(); ++axis) {
        if (layout.shape[axis] != 1) strides[axis + rank - layout.rank()] = layout.strides[axis];
    }
    return strides;
}

bool is_c_contiguous(const Layout& layout, int itemsize) {
    if (layout.size == 0) return true;
    std::int64_t expected = itemsize;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return false;
        expected *= layout.shape[axis];
    }
    return true;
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
