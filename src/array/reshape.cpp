#include "array/reshape.h"

#include <string>
#include <utility>

#include "array/creation.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

[[noreturn]] void refuse_shape(std::int64_t size, const Dims& shape) {
    std::string extents;
    for (const std::int64_t extent : shape) {
        if (!extents.empty()) extents += extent < 0 ? ",newaxis" : text(",", extent);
        if (extents.empty() && extent >= 0) extents = text(extent);
    }
    fail(ErrorKind::Value, "cannot reshape array of size ", size, " into shape (", extents,
         shape.size() == 1 ? ",)" : ")");
}

void infer_extent(Dims& shape, std::int64_t size) {
    std::int64_t* unknown = nullptr;
    std::int64_t known = 1;
    for (std::int64_t& extent : shape) {
        if (extent >= 0) {
            if (__builtin_mul_overflow(known, extent, &known)) refuse_shape(size, shape);
        } else if (std::exchange(unknown, &extent) != nullptr) {
            fail(ErrorKind::Value, "can only specify one unknown dimension");
        }
    }
    if (unknown == nullptr ? known != size : known == 0 || size % known != 0) refuse_shape(size, shape);
    if (unknown != nullptr) *unknown = size / known;
    check_shape(shape);
}

/// The strides with which `shape` walks the same memory, which exist if no new axis straddles two runs.
std::optional<Dims> strides_in_place(const Layout& layout, const Dims& shape, Order order) {
    const Runs runs = runs_of(layout, order);
    Dims strides;
    const Run* run = runs.begin();
    std::int64_t taken = 1;
    for (const std::int64_t extent : shape) {
        if (taken == run->count && run + 1 != runs.end()) {
            ++run;
            taken = 1;
        }
        if (run->count % (taken * extent) != 0) return std::nullopt;
        strides.push_back(run->stride * (order == Order::F ? taken : run->count / (taken * extent)));
        taken *= extent;
    }
    return strides;
}

bool is_contiguous(const View& array, Order order) {
    return (order == Order::F ? is_f_contiguous : is_c_contiguous)(*array.layout, itemsize(array.dtype));
}

Order settled(const View& array, Order order) {
    if (order != Order::A) return order;
    return is_contiguous(array, Order::F) && !is_contiguous(array, Order::C) ? Order::F : Order::C;
}

/// Reshapes an array that is contiguous in that order.
Array relabel(const Array& array, const Dims& shape, Order order) {
    LayoutRef layout = dense_layout(shape, itemsize(array.dtype), axis_order(shape.size(), order));
    if (array.layout->offset != 0) layout = make_layout(array.layout->offset, shape, layout->strides);
    return with_layout(array, std::move(layout));
}

}  // namespace

Runs runs_of(const Layout& layout, Order order) {
    Runs runs;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        const Run next{layout.shape[axis], layout.strides[axis]};
        if (next.count == 1) continue;
        if (!runs.empty()) {
            const Run& inner = order == Order::F ? runs.back() : next;
            const Run& outer = order == Order::F ? next : runs.back();
            if (outer.stride == inner.count * inner.stride) {
                runs.back() = {inner.count * outer.count, inner.stride};
                continue;
            }
        }
        runs.push_back(next);
    }
    return runs;
}

Array reshape(const Array& array, Dims shape, Order order, std::optional<bool> copies) {
    if (order == Order::K) fail(ErrorKind::Value, "order 'K' is not permitted for reshaping");
    order = settled(array, order);
    if (copies != true && shape == array.shape()) return array;
    infer_extent(shape, array.size());
    if (copies != true) {
        if (is_contiguous(array, order)) return relabel(array, shape, order);
        if (std::optional<Dims> strides = strides_in_place(*array.layout, shape, order)) {
            return with_layout(array, make_layout(array.layout->offset, std::move(shape), std::move(*strides)));
        }
    }
    if (copies == false) fail(ErrorKind::Value, "Unable to avoid creating a copy while reshaping.");
    return relabel({copy(array, array.dtype, order)}, shape, order);
}

Array ravel(const Array& array, Order order) {
    const Array turned = with_layout(array, permuted(*array.layout, copy_order(array, order)));
    return is_contiguous(turned, Order::C) ? relabel(turned, {array.size()}, Order::C) : flatten(array, order);
}

Array flatten(const Array& array, Order order) {
    const Input input = array;
    const Axes axes = order == Order::K ? iteration_order({&input, 1}, array.rank()) : copy_order(array, order);
    Array flat{copy(with_layout(array, permuted(*array.layout, axes)), array.dtype, Order::C)};
    flat.layout = make_layout(0, {array.size()}, {array.size() == 0 ? 0 : itemsize(array.dtype)});
    return flat;
}

}  // namespace numfuse::np
