#pragma once

#include <cstdint>
#include <span>

#include "array/array.h"

/// Basic indexing: integers, slices, new axes and the ellipsis.
namespace numfuse::np {

struct Subscript {
    enum class Kind : std::uint8_t { Integer, Slice, NewAxis, Ellipsis };

    Kind kind = Kind::Ellipsis;
    std::int64_t start = 0;  ///< Or the integer.
    std::int64_t stop = 0;   ///< A slice's bounds are clamped, so the ends of int64 stand for missing ones.
    std::int64_t step = 1;   ///< Not 0.
};

[[noreturn]] void refuse_position(std::int64_t position, int axis, std::int64_t extent);

/// The bytes from the start of an axis to a position on it, which counts from the end if it is negative.
inline std::int64_t offset_along(const Layout& layout, int axis, std::int64_t position) {
    const std::int64_t extent = layout.shape[axis];
    if (position < -extent || position >= extent) refuse_position(position, axis, extent);
    return (position < 0 ? position + extent : position) * layout.strides[axis];
}

/// The offset in storage of the element that is at `position` in C order.
std::int64_t flat_offset(const Layout& layout, std::int64_t position);

/// The view `array[key]`.
Array index(const Array& array, std::span<const Subscript> key);

/// A 0-d copy of the element that starts `offset` bytes into the array's storage. It is recorded, and so never waits.
View copy_element(const View& array, std::int64_t offset);

}  // namespace numfuse::np
