#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// Shapes, splitting and joining. All but `concatenate` and `stack` give views.
namespace numfuse::v1 {

Array transpose(const Array& x, const std::vector<int>& axes);
Array swapaxes(const Array& x, int axis1, int axis2);
Array expand_dims(const Array& x, int axis);
Array squeeze(const Array& x, int axis);

/// It is read-only.
Array broadcast_to(const Array& x, const Shape& shape);

Array concatenate(const Arrays& arrays, int axis = 0);
Array stack(const Arrays& arrays, int axis = 0);

/// Into equal sections, or before each of the indices.
Arrays split(const Array& x, std::int64_t sections, int axis = 0);
Arrays split(const Array& x, std::initializer_list<std::int64_t> indices, int axis = 0);
Arrays split(const Array& x, const std::vector<std::int64_t>& indices, int axis = 0);
Arrays unstack(const Array& x, int axis = 0);

}  // namespace numfuse::v1

#pragma GCC visibility pop
