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

/// A loop that copies elements of a register's size, unconverted.
inline GatherLoop register_gather(DType dtype) {
    return loops().gather(dtype == DType::Float16 ? DType::Float32 : dtype);
}

/// Calls `visit` with each patch that the last two axes make of a layout that is broadcast to `shape`: the patch, its
/// offset from the layout's, and its first element's number.
template <class Visit>
void for_each_patch(const Dims& shape, const Layout& layout, Visit visit) {
    const int rank = shape.size();
    const auto extent = [&](int axis) { return axis < 0 ? 1 : shape[axis]; };
    const auto stride = [&](int axis) -> std::int64_t {
        const int own = axis - rank + layout.rank();
        return own < 0 || layout.shape[own] == 1 ? 0 : layout.strides[own];
    };
    const Patch patch{extent(rank - 2), extent(rank - 1), stride(rank - 2), stride(rank - 1)};
    if (rank <= 2) return visit(patch, 0, 0);

    Dims index(rank - 2);
    std::int64_t offset = 0;
    for (int first = 0, axis = 0; axis >= 0; first += static_cast<int>(patch.rows * patch.columns)) {
        visit(patch, offset, first);
        for (axis = rank - 3; axis >= 0 && ++index[axis] == shape[axis]; --axis)
            offset -= (std::exchange(index[axis], 0) - 1) * stride(axis);
        if (axis >= 0) offset += stride(axis);
    }
}

/// Between a register, in C order, and the elements of an array, of which the first is at the pointer.
void gather(std::byte* to, const std::byte* from, DType dtype, const Dims& shape, const Layout& layout);
void scatter(std::byte* to, DType dtype, const Layout& layout, const std::byte* from);

/// Between two arrays of one shape that do not overlap.
void copy(std::byte* to, const Layout& to_layout, const std::byte* from, const Layout& from_layout, DType dtype);

/// `memcpy`, on several threads if it is large.
void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes);

}  // namespace numfuse::cpu
