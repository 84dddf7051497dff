#include "array/views.h"

#include <algorithm>

#include "array/compose.h"
#include "array/strides.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

bool lies_within(std::int64_t bytes, std::int64_t first, const Dims& shape, const Dims& strides, int itemsize) {
    std::int64_t last = first;
    for (int axis = 0; axis < shape.size(); ++axis) {
        std::int64_t reach = 0;
        if (__builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach)) return false;
        std::int64_t& end = reach < 0 ? first : last;
        if (__builtin_add_overflow(end, reach, &end)) return false;
    }
    return first >= 0 && last <= bytes - itemsize;
}

Array part(const Array& array, int position) {
    const Layout& layout = *array.layout;
    const DType dtype = real_dtype(array.dtype);
    const std::int64_t offset = layout.offset + std::int64_t{position} * itemsize(dtype);
    return {{array.storage, make_layout(offset, layout.shape, layout.strides), dtype}, array.writeable};
}

}  // namespace

void check_shape(const Dims& shape) {
    if (shape.size() > kMaxRank) {
        fail(ErrorKind::Value, "maximum supported dimension for an ndarray is currently ", kMaxRank, ", found ",
             shape.size());
    }
    std::int64_t size = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0) fail(ErrorKind::Value, "negative dimensions are not allowed");
        if (__builtin_mul_overflow(size, std::max<std::int64_t>(extent, 1), &size)) {
            fail(ErrorKind::Value,
                 "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.");
        }
    }
}

Array transpose(const Array& array) {
    return with_layout(array, permuted(*array.layout, axis_order(array.rank(), Order::F)));
}

Array transpose(const Array& array, const Dims& axes) {
    if (axes.size() != array.rank()) fail(ErrorKind::Value, "axes don't match array");
    Axes order;
    AxisMask seen = 0;
    for (const std::int64_t given : axes) {
        const int axis = normalise_axis(given, array.rank());
        if (has_axis(seen, axis)) fail(ErrorKind::Value, "repeated axis in transpose");
        seen |= axis_bit(axis);
        order.push_back(axis);
    }
    return with_layout(array, permuted(*array.layout, order));
}

Array broadcast_to(const Array& array, const Dims& shape) {
    if (shape.empty() && array.rank() > 0) fail(ErrorKind::Value, "cannot broadcast a non-scalar to a scalar array");
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) {
        fail(ErrorKind::Value, "all elements of broadcast shape must be non-negative");
    }
    if (shape.size() < array.rank()) {
        fail(ErrorKind::Value, "input operand has more dimensions than allowed by the axis remapping");
    }
    if (!broadcasts_to(array.shape(), shape)) {
        fail(ErrorKind::Value, "operands could not be broadcast together with remapped shapes [original->remapped]: ",
             shape_text(array.shape()), "  and requested shape ", shape_text(shape));
    }
    check_shape(shape);
    LayoutRef layout = make_layout(array.layout->offset, shape, broadcast_strides(*array.layout, shape.size()));
    return {{array.storage, std::move(layout), array.dtype}, false};
}

Array strided(const Array& array, const Dims& shape, const Dims& strides, std::int64_t offset) {
    check_shape(shape);
    if (strides.size() != shape.size()) fail(ErrorKind::Value, "mismatch in length of strides and shape");
    if (std::ranges::count(shape, 0) > 0) return with_layout(array, make_layout(array.layout->offset, shape, strides));
    if (__builtin_add_overflow(offset, array.layout->offset, &offset) ||
        !lies_within(array.storage->bytes(), offset, shape, strides, itemsize(array.dtype))) {
        fail(ErrorKind::Value, "strides is incompatible with shape of requested array and size of buffer");
    }
    return with_layout(array, make_layout(offset, shape, strides));
}

Array real_part(const Array& array) { return kind(array.dtype) == Kind::Complex ? part(array, 0) : array; }

Array imaginary_part(const Array& array) {
    if (kind(array.dtype) == Kind::Complex) return part(array, 1);
    return {convert(Input::weak_int(0), array.dtype, array.device(), layout_like(array, array.dtype, Order::A)), false};
}

Array reinterpret(const Array& array, DType dtype) {
    const int from = itemsize(array.dtype);
    const int to = itemsize(dtype);
    if (from == to) return {{array.storage, array.layout, dtype}, array.writeable};
    if (array.rank() == 0) {
        fail(ErrorKind::Value, "Changing the dtype of a 0d array is only supported if the itemsize is unchanged");
    }
    Dims shape = array.shape();
    Dims strides = array.layout->strides;
    if (shape.back() != 1 && array.size() != 0 && strides.back() != from) {
        fail(ErrorKind::Value, "To change to a dtype of a different size, the last axis must be contiguous");
    }
    if (shape.back() * from % to != 0) {
        fail(ErrorKind::Value,
             "When changing to a larger dtype, its size must be a divisor of the total size in bytes of the last axis "
             "of the array.");
    }
    shape.back() = shape.back() * from / to;
    strides.back() = to;
    LayoutRef layout = make_layout(array.layout->offset, std::move(shape), std::move(strides));
    return {{array.storage, std::move(layout), dtype}, array.writeable};
}

}  // namespace numfuse::np
