#include "cpu/routines/convolution/footprint.h"

#include <algorithm>
#include <cstring>

#include "cpu/loops.h"

namespace numfuse::cpu {
namespace {

constexpr int kAxes = Correlation::kAxes;

}  // namespace

Footprint::Footprint(const Correlation& problem, const Box& box, Range inputs, Range columns)
    : problem_(problem), box_(box), inputs_(inputs), columns_(columns) {
    channels_ = problem.is_columnwise() ? Correlation::Channels{columns.count, problem.columns.step}
                                        : Correlation::Channels{inputs.count, problem.inputs.step};
    std::int64_t pitch = channels_.count * register_size(problem.dtype);
    for (int axis = kAxes - 1; axis >= 0; pitch *= axes_[axis--].count()) {
        const Correlation::Axis& of = problem.axes[axis];
        const auto [first, count] = box[axis];
        const std::int64_t origin = first * of.stride - of.before;
        const std::int64_t span = (count - 1) * of.stride + (of.taps - 1) * of.dilation + 1;
        axes_[axis] = span <= count * of.taps ? Axis{origin, 1, span, 1, of.stride, of.dilation, pitch}
                                              : Axis{origin, of.taps, count, of.stride, 1, count, pitch};
    }
}

void Footprint::load(std::byte* to, std::int64_t group) const {
    load_axis(0, to,
              problem_.source + group * problem_.groups.step.source + inputs_.first * problem_.inputs.step.source +
                  columns_.first * problem_.columns.step.source);
}

void Footprint::load_axis(int axis, std::byte* to, const std::byte* from) const {
    const Correlation::Axis& of = problem_.axes[axis];
    const Axis& copy = axes_[axis];
    const std::int64_t step = copy.stride * of.step.source;
    for (std::int64_t stretch = 0; stretch < copy.stretches; ++stretch, to += copy.length * copy.pitch) {
        const std::int64_t origin = copy.origin + stretch * of.dilation;
        const auto elements_below = [&](std::int64_t index) {
            return std::clamp<std::int64_t>(ceil_div(index - origin, copy.stride), 0, copy.length);
        };
        const std::int64_t first = elements_below(0);
        const std::int64_t end = elements_below(of.extent);
        if (first > 0) std::memset(to, 0, first * copy.pitch);
        if (end < copy.length) std::memset(to + end * copy.pitch, 0, (copy.length - end) * copy.pitch);
        if (first == end) continue;

        const std::byte* inside = from + origin * of.step.source + first * step;
        if (axis == kAxes - 1) {
            loops().gather(problem_.dtype)(to + first * copy.pitch, inside,
                                           {end - first, channels_.count, step, channels_.step.source});
        } else {
            for (std::int64_t i = first; i < end; ++i, inside += step) load_axis(axis + 1, to + i * copy.pitch, inside);
        }
    }
}

Lattice Footprint::windows() const {
    Lattice lattice;
    for (int axis = 0; axis < kAxes; ++axis) lattice.add(box_[axis].count, axes_[axis].to_position * axes_[axis].pitch);
    return lattice;
}

Lattice Footprint::terms() const {
    TapSteps steps{};
    std::ranges::transform(axes_, steps.begin(), [](const Axis& axis) { return axis.to_tap * axis.pitch; });
    return term_lattice(problem_, inputs_.count, register_size(problem_.dtype), steps);
}

}  // namespace numfuse::cpu
