#pragma once

#include <cstdint>
#include <utility>

#include "array/array.h"

/// Other ways to see an array's elements.
namespace numfuse::np {

inline Array with_layout(const Array& array, LayoutRef layout) {
    return {{array.storage, std::move(layout), array.dtype}, array.writeable};
}

/// Throws if a new array cannot have this shape.
void check_shape(const Dims& shape);

/// Reverses the axes.
Array transpose(const Array& array);
Array transpose(const Array& array, const Dims& axes);

/// A read-only view.
Array broadcast_to(const Array& array, const Dims& shape);

/// Any view within the storage. It starts `offset` bytes after the array does.
Array strided(const Array& array, const Dims& shape, const Dims& strides, std::int64_t offset);

Array real_part(const Array& array);

/// For real numbers, a read-only array of zeros.
Array imaginary_part(const Array& array);

/// The same bytes as elements of another dtype.
Array reinterpret(const Array& array, DType dtype);

}  // namespace numfuse::np
