#pragma once

#include <span>

#include "core/layout.h"
#include "plan/size.h"

/// The index arithmetic of the planner.
namespace numfuse {

using Sizes = SmallVector<Size, 4>;

/// The byte that is touched at each point of some iteration space. Every view, and every chain of views, is one.
struct Access {
    Size offset;
    Sizes strides;

    bool operator==(const Access&) const = default;

    /// Whether it moves along any of these axes.
    [[nodiscard]] bool moves_along(AxisMask axes) const;
};

Size product(const Sizes& extents, AxisMask axes = kAllAxes);

/// Walks these axes of the space in C order, `step` bytes at a time.
Access dense_access(const Sizes& extents, Size step, AxisMask axes = kAllAxes);

/// `outer`, which is over the axes of an array, at the indices that `index` gives for each of those axes.
Access compose(const Access& outer, std::span<const Access> index, int rank);

/// The least and the greatest offset over the space.
std::pair<Size, Size> bounds(const Access& access, const Sizes& extents);

/// Whether, along `axes` and no others, it touches each of the `bytes / itemsize` elements of an array once.
bool is_bijection(const Access& access, const Sizes& extents, AxisMask axes, int itemsize, Size bytes);

/// The elements that an access touches.
struct Region {
    const Access& access;
    const Sizes& extents;
    int itemsize;
};

/// True only if the two have no byte in common. It sees through rows, columns and interleaved elements.
bool are_disjoint(const Region& a, const Region& b);

/// Drops the axes of extent 1, and merges each axis into the one before it if every access walks the two as one.
/// An axis in `fences` is never merged into the one before it. Gives the new position of each old axis, or -1.
Axes coalesce(Sizes& extents, std::span<Access* const> accesses, AxisMask fences);

}  // namespace numfuse
