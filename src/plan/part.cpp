#include "plan/part.h"

#include <algorithm>

namespace numfuse {
namespace {

void split_stride(Access& access, int axis, Size extent) { access.strides.insert(axis, access.strides[axis] * extent); }

template <class Change>
void for_each_access(Part& part, Change change) {
    for (Use& use : part.uses) {
        if (use.vertex >= 0) change(use.access);
    }
    for (Output& output : part.outputs) change(output.access);
}

}  // namespace

int Part::fastest_axis() const {
    const bool along = inner != 0 && !is_across(direction);
    int axis = rank() - 1;
    while (axis >= 0 && has_axis(inner, axis) != along) --axis;
    return axis;
}

bool Part::has_idle_rows() const {
    const auto is_per_point = [this](const Output& output) { return output.access.moves_along(inner); };
    return inner != 0 && std::ranges::count(uses, Use::Form::Folded, &Use::form) == 0 &&
           std::ranges::none_of(outputs, is_per_point);
}

void Part::append_axis(Size extent) {
    extents.push_back(extent);
    for_each_access(*this, [](Access& access) { access.strides.push_back(0); });
}

void Part::split_axis(int axis, Size extent) {
    extents.insert(axis, extents[axis] / extent);
    extents[axis + 1] = extent;
    const AxisMask before = axis_bit(axis) - 1;
    inner = (inner & (before | axis_bit(axis))) | (inner & ~before) << 1;
    for_each_access(*this, [&](Access& access) { split_stride(access, axis, extent); });
}

void Part::narrow(int axis, Size first, Size end) {
    extents[axis] = end - first;
    const bool single = extents[axis] == 1;
    for_each_access(*this, [&](Access& access) {
        access.offset += access.strides[axis] * first;
        if (single) access.strides[axis] = 0;
    });
}

std::optional<AxisMask> Part::trailing_axes(Size points) {
    int axis = rank();
    while (points != 1) {
        if (--axis < 0) return std::nullopt;
        if (extents[axis] > points) {
            if (extents[axis] % points != 0) return std::nullopt;
            split_axis(axis++, points);
        }
        if (points % extents[axis] != 0) return std::nullopt;
        points = points / extents[axis];
    }
    return (axis_bit(rank()) - 1) & ~(axis_bit(axis) - 1);
}

std::optional<std::vector<Access>> Part::unravel(Access flat, const Sizes& shape, int itemsize) {
    const Sizes steps = dense_access(shape, itemsize).strides;
    if (flat.offset % itemsize != 0) return std::nullopt;

    // Each axis of the part moves along the slowest axis of the array that its stride reaches.
    Axes targets;
    for (int axis = 0; axis < rank(); ++axis) {
        targets.resize(rank(), -1);
        if (flat.strides[axis] == 0) continue;
        const Size stride = abs(flat.strides[axis]);
        int target = 0;
        while (target < shape.size() && steps[target] > stride) ++target;
        if (target == shape.size() || stride % steps[target] != 0) return std::nullopt;
        if (target > 0 && stride * (extents[axis] - 1) >= steps[target - 1]) {
            const Size lap = steps[target - 1] / stride;
            if (steps[target - 1] % stride != 0 || extents[axis] % lap != 0) return std::nullopt;
            split_axis(axis, lap);
            split_stride(flat, axis--, lap);
            continue;
        }
        targets[axis] = target;
    }

    std::vector<Access> index(shape.size(), {0, Sizes(rank())});
    for (int axis = 0; axis < rank(); ++axis) {
        if (targets[axis] >= 0) index[targets[axis]].strides[axis] = flat.strides[axis] / steps[targets[axis]];
    }
    for (int target = 0; target < shape.size(); ++target) {
        index[target].offset = (target == 0 ? flat.offset : flat.offset % steps[target - 1]) / steps[target];
        if (target == 0) continue;
        const auto [least, greatest] = bounds(index[target], extents);
        if (least < 0 || greatest >= shape[target]) return std::nullopt;
    }
    return index;
}

}  // namespace numfuse
