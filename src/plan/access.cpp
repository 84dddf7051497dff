#include "plan/access.h"

#include <algorithm>

namespace numfuse {
namespace {

/// The first byte and the length of a stretch that holds the region, when addresses are taken modulo `period`.
std::pair<Size, Size> footprint(const Region& region, Size period) {
    Access within = region.access;
    for (Size& stride : within.strides) {
        if (stride % period == 0) stride = 0;
    }
    const auto [least, greatest] = bounds(within, region.extents);
    return {least, greatest - least + region.itemsize};
}

}  // namespace

bool Access::moves_along(AxisMask axes) const {
    for (int axis = 0; axis < strides.size(); ++axis) {
        if (has_axis(axes, axis) && strides[axis] != 0) return true;
    }
    return false;
}

Size product(const Sizes& extents, AxisMask axes) {
    Size count = 1;
    for (int axis = 0; axis < extents.size(); ++axis) {
        if (has_axis(axes, axis)) count *= extents[axis];
    }
    return count;
}

Access dense_access(const Sizes& extents, Size step, AxisMask axes) {
    Access access{0, Sizes(extents.size())};
    for (int axis = extents.size() - 1; axis >= 0; --axis) {
        if (!has_axis(axes, axis)) continue;
        access.strides[axis] = step;
        step *= extents[axis];
    }
    return access;
}

Access compose(const Access& outer, std::span<const Access> index, int rank) {
    Access composed{outer.offset, Sizes(rank)};
    for (int i = 0; i < outer.strides.size(); ++i) {
        composed.offset += outer.strides[i] * index[i].offset;
        for (int axis = 0; axis < rank; ++axis) composed.strides[axis] += outer.strides[i] * index[i].strides[axis];
    }
    return composed;
}

std::pair<Size, Size> bounds(const Access& access, const Sizes& extents) {
    std::pair ends(access.offset, access.offset);
    for (int axis = 0; axis < extents.size(); ++axis) {
        (access.strides[axis] < 0 ? ends.first : ends.second) += access.strides[axis] * (extents[axis] - 1);
    }
    return ends;
}

bool is_bijection(const Access& access, const Sizes& extents, AxisMask axes, int itemsize, Size bytes) {
    if (access.moves_along(~axes) || product(extents, axes) * itemsize != bytes) return false;
    for (Size covered = itemsize; covered != bytes;) {
        int next = 0;
        while (next < extents.size() && (abs(access.strides[next]) != covered || extents[next] == 1)) ++next;
        if (next == extents.size()) return false;
        covered *= extents[next];
    }
    return true;
}

bool are_disjoint(const Region& a, const Region& b) {
    const auto [a_least, a_greatest] = bounds(a.access, a.extents);
    const auto [b_least, b_greatest] = bounds(b.access, b.extents);
    if (a_greatest + a.itemsize <= b_least || b_greatest + b.itemsize <= a_least) return true;
    return std::ranges::any_of(a.access.strides, [&](Size stride) {
        if (stride == 0) return false;
        const Size period = abs(stride);
        const auto [a_first, a_length] = footprint(a, period);
        const auto [b_first, b_length] = footprint(b, period);
        const Size gap = ((b_first - a_first) % period + period) % period;
        return a_length <= gap && gap + b_length <= period;
    });
}

Axes coalesce(Sizes& extents, std::span<Access* const> accesses, AxisMask fences) {
    Axes positions(extents.size(), -1);
    int kept = 0;
    bool fenced = true;
    for (int axis = 0; axis < extents.size(); ++axis) {
        fenced = fenced || has_axis(fences, axis);
        if (extents[axis] == 1) continue;
        const auto continues = [&](const Access* access) {
            return access->strides[kept - 1] == access->strides[axis] * extents[axis];
        };
        if (!fenced && std::ranges::all_of(accesses, continues)) {
            extents[kept - 1] *= extents[axis];
        } else {
            extents[kept++] = extents[axis];
        }
        for (Access* access : accesses) access->strides[kept - 1] = access->strides[axis];
        positions[axis] = kept - 1;
        fenced = false;
    }
    extents.resize(kept);
    for (Access* access : accesses) access->strides.resize(kept);
    return positions;
}

}  // namespace numfuse
