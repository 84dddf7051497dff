#pragma once

#include <cstddef>
#include <cstring>

#include "core/layout.h"
#include "cpu/loops.h"

/// Copies that are not part of any kernel. No shape here is empty.
namespace numfuse::cpu {

inline void copy_element(std::byte* to, const std::byte* from, int size) {
    // A constant size makes each of these one move.
    if (size == 8) {
        std::memcpy(to, from, 8);
    } else if (size == 4) {
        std::memcpy(to, from, 4);
    } else {
        std::memcpy(to, from, size);
    }
}

/// Between a register, in C order, and the elements of an array.
void gather(std::byte* to, const std::byte* from, DType dtype, const Dims& shape, const Dims& strides);
void scatter(std::byte* to, DType dtype, const Dims& shape, const Dims& strides, const std::byte* from);

/// Between two arrays of one shape that do not overlap.
void copy(std::byte* to, const Layout& to_layout, const std::byte* from, const Layout& from_layout, DType dtype);

/// `memcpy`, on several threads if it is large.
void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes);

}  // namespace numfuse::cpu
