#pragma once

#include <cstdint>
#include <string>

#include "array/array.h"

/// The shapes of results, and the order in which NumPy lays out their axes.
namespace numfuse::np {

/// As NumPy's errors show a shape: "(2,3)", "(3,)".
std::string shape_text(const Dims& shape);

/// An axis counted from the front. Throws an `Axis` error if there is none such.
int normalise_axis(std::int64_t axis, int rank);

/// Whether this is the very layout of a new array in C order, which a result can then share.
inline bool is_plain(const Layout& layout, int itemsize) {
    std::int64_t expected = itemsize;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        if (layout.strides[axis] != expected) return false;
        expected *= layout.shape[axis];
    }
    return layout.offset == 0 && layout.size != 0;
}

bool is_f_contiguous(const Layout& layout, int itemsize);

/// Whether an array of shape `from` can be read as one of shape `to`.
bool broadcasts_to(const Dims& from, const Dims& to);

Dims broadcast_shape(Inputs operands);

/// The axes of a new array in C or F order, slowest first.
Axes axis_order(int rank, Order order);

/// The axes, slowest first, as NumPy's iterator walks operands that broadcast to `rank`. C order settles disputes.
Axes iteration_order(Inputs operands, int rank);

/// The same for the pieces of a concatenation, which NumPy sorts from the other end.
Axes joining_order(Inputs pieces);

/// The axes of a copy of `prototype`, slowest first.
Axes copy_order(const View& prototype, Order order);

/// The layout of a copy of `prototype` with elements of `dtype`.
LayoutRef layout_like(const View& prototype, DType dtype, Order order = Order::K);

/// The layout of an elementwise result with elements of `dtype`. Throws if the operands do not broadcast.
LayoutRef result_layout(Inputs operands, DType dtype, Order order = Order::K);

}  // namespace numfuse::np
