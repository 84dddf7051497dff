#pragma once

#include "array/selection.h"

/// Writes to the elements that index arrays pick.
namespace numfuse::np {

/// For each picked element in C order, `element = op(element, value)` in the values' dtype; `Op::cast` assigns.
/// The picks are confined and broadcast to `picked_shape`, and the values broadcast to the selection.
void scatter(Op op, const Selection& selection, const Dims& picked_shape, const View& values);

/// `array[key] = value`. Of the values for one element, the last stays.
void assign(Selection selection, const Input& value);

/// Writes to the flattened array. The values repeat if they are fewer than the indices.
void put(const Array& array, const View& indices, const View& values, IndexMode mode);

}  // namespace numfuse::np
