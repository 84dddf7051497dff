#pragma once

#include <cstdint>
#include <utility>

#include "core/ref.h"
#include "core/small_vector.h"

namespace numfuse {

inline constexpr int kMaxRank = 64;

using Dims = SmallVector<std::int64_t, 4>;
using Axes = SmallVector<int, 6>;
using AxisMask = std::uint64_t;

inline constexpr AxisMask kAllAxes = ~AxisMask{0};
constexpr AxisMask axis_bit(int axis) { return AxisMask{1} << axis; }
constexpr bool has_axis(AxisMask mask, int axis) { return (mask & axis_bit(axis)) != 0; }
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// Where an array's elements lie in its storage. The offset and the strides count bytes, as NumPy's do.
struct Layout : Counted<Layout> {
    explicit Layout(std::int64_t first = 0) : offset(first) {}
    Layout(std::int64_t first, Dims extents, Dims steps);

    /// For whoever is building it. A size that overflows must be refused afterwards.
    void add_axis(std::int64_t extent, std::int64_t stride) {
        shape.push_back(extent);
        strides.push_back(stride);
        size = static_cast<std::int64_t>(static_cast<std::uint64_t>(size) * extent);
    }

    std::int64_t offset;
    Dims shape;
    Dims strides;
    std::int64_t size = 1;  ///< The number of elements.
    mutable int mark = 0;   ///< Scratch for whoever is numbering layouts.

    [[nodiscard]] int rank() const { return shape.size(); }
    bool operator==(const Layout& other) const {
        return this == &other || (offset == other.offset && shape == other.shape && strides == other.strides);
    }
};

/// Layouts are immutable, so that arrays and nodes can share them.
using LayoutRef = Ref<const Layout>;

inline LayoutRef make_layout(std::int64_t offset, Dims shape, Dims strides) {
    return LayoutRef::make(offset, std::move(shape), std::move(strides));
}

/// The layout of a new array in C order. Throws if its bytes do not fit in 63 bits.
LayoutRef dense_layout(const Dims& shape, int itemsize);

/// The layout of a new array whose axes lie in memory in `order`, slowest first.
LayoutRef dense_layout(const Dims& shape, int itemsize, const Axes& order);

/// The layout of one element at offset 0.
inline const LayoutRef& scalar_layout() {
    static const LayoutRef layout = LayoutRef::make();
    return layout;
}

/// The axes from the largest stride to the smallest in magnitude; ties keep their order.
Axes memory_order(const Layout& layout);

/// The layout whose axis `i` is `order[i]` of the given one.
LayoutRef permuted(const Layout& layout, const Axes& order);

/// The strides with which `layout` is read once broadcast to `rank` axes: 0 along the new ones and those of extent 1.
Dims broadcast_strides(const Layout& layout, int rank);

inline bool is_c_contiguous(const Layout& layout, int itemsize) {
    std::int64_t expected = itemsize;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return layout.size == 0;
        expected *= layout.shape[axis];
    }
    return true;
}

/// The first byte that the elements occupy, and the one after the last. The layout must not be empty.
std::pair<std::int64_t, std::int64_t> byte_span(const Layout& layout, int itemsize);

}  // namespace numfuse
