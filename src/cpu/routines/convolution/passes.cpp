#include "cpu/routines/convolution/passes.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "cpu/routines/convolution/correlation.h"
#include "cpu/threads.h"
#include "ir/window.h"

namespace numfuse::cpu {
namespace {

using Axis = Correlation::Axis;

/// With fewer columns than this, vectors are better filled along the groups.
constexpr std::int64_t kFewColumns = 4;

/// The forward pass, from `x` to `y`.
Correlation forward(const Tensor& x, const Tensor& w, const Tensor& y, const Window& window) {
    const auto& [x_steps, w_steps, y_steps] = std::tie(x.layout->strides, w.layout->strides, y.layout->strides);
    const std::int64_t batch = x.layout->shape[0];
    const std::int64_t inputs = w.layout->shape[1];
    const std::int64_t outputs = w.layout->shape[0] / window.groups;
    Correlation problem{
        .dtype = x.dtype,
        .source = x.data + x.layout->offset,
        .filters = w.data + w.layout->offset,
        .target = y.data + y.layout->offset,
        .axes = {Axis{.extent = batch, .positions = batch, .step = {x_steps[0], 0, y_steps[0]}}},
        .groups = {window.groups, {inputs * x_steps[1], outputs * w_steps[0], outputs * y_steps[1]}},
        .columns = {outputs, {0, w_steps[0], y_steps[1]}},
        .inputs = {inputs, {x_steps[1], w_steps[1], 0}},
    };
    for (int axis = 2; axis < x.layout->rank(); ++axis) {
        const Window::Axis& along = window.axes[axis - 2];
        problem.axes[axis - 1] = {x.layout->shape[axis],
                                  y.layout->shape[axis],
                                  w.layout->shape[axis],
                                  along.stride,
                                  along.dilation,
                                  along.before,
                                  {x_steps[axis], w_steps[axis], y_steps[axis]}};
    }
    return problem;
}

bool is_pointwise(const Axis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.before == 0 && axis.extent == axis.positions;
}

void sort_axes_as_in_memory(Correlation& problem) {
    std::ranges::stable_sort(problem.axes, std::greater(), [](const Axis& axis) {
        return axis.extent == 1 ? std::numeric_limits<std::int64_t>::max() : std::abs(axis.step.source);
    });
}

/// The same problem with its axes as they lie in memory, as few as may be, and with enough columns.
Correlation arranged(Correlation problem) {
    sort_axes_as_in_memory(problem);
    for (int i = 1; i < Correlation::kAxes; ++i) {
        Axis& outer = problem.axes[i - 1];
        Axis& inner = problem.axes[i];
        if (is_pointwise(outer) && is_pointwise(inner) && outer.step.source == inner.extent * inner.step.source &&
            outer.step.target == inner.extent * inner.step.target) {
            inner.extent = inner.positions *= std::exchange(outer, {}).positions;
        }
    }
    sort_axes_as_in_memory(problem);
    if (problem.columns.count < std::min(kFewColumns, problem.groups.count)) std::swap(problem.columns, problem.groups);
    return problem;
}

/// The elements of `x` whose index is the same modulo the stride meet the same taps. Their gradient is a correlation
/// of `dy` with just those taps, reversed, so no zero that a stride would put between the elements of `dy` is
/// multiplied.
struct Phase {
    Axis axis;
    std::int64_t filters_offset;
    std::int64_t target_offset;
};

/// Of an axis of the forward pass. Those that meet no tap are left out.
std::vector<Phase> phases_of(const Axis& of) {
    const std::int64_t common = std::gcd(of.stride, of.dilation);
    const std::int64_t period = of.stride / common;
    std::vector<Phase> phases;
    for (std::int64_t last = of.taps - 1; last >= std::max<std::int64_t>(of.taps - period, 0); --last) {
        const std::int64_t reached = last * of.dilation - of.before;
        const std::int64_t first = (reached % of.stride + of.stride) % of.stride;
        if (first >= of.extent) continue;
        const Axis axis{.extent = of.positions,
                        .positions = ceil_div(of.extent - first, of.stride),
                        .taps = last / period + 1,
                        .dilation = of.dilation / common,
                        .before = (reached - first) / of.stride,
                        .step = {of.step.target, -period * of.step.filters, of.stride * of.step.source}};
        phases.push_back({axis, last * of.step.filters, first * of.step.source});
    }
    return phases;
}

using Phases = std::array<std::vector<Phase>, Correlation::kAxes>;

bool correlate_each(const Phases& phases, int axis, const Correlation& problem, const Finish& finish) {
    if (axis == Correlation::kAxes) return correlate(arranged(problem), finish);
    bool has_finished = false;
    for (const Phase& phase : phases[axis]) {
        Correlation part = problem;
        part.axes[axis] = phase.axis;
        part.filters += phase.filters_offset;
        part.target += phase.target_offset;
        has_finished = correlate_each(phases, axis + 1, part, finish);
    }
    return has_finished;
}

void clear(const Tensor& dense) {
    constexpr std::int64_t kTaskBytes = 1 << 18;
    const std::int64_t bytes = dense.layout->size * itemsize(dense.dtype);
    share_stretches(bytes, kTaskBytes, [&](std::int64_t first, std::int64_t end) {
        std::memset(dense.data + dense.layout->offset + first, 0, end - first);
    });
}

Correlation::Channels reversed(Correlation::Channels channels) {
    std::swap(channels.step.source, channels.step.target);
    return channels;
}

}  // namespace

bool conv(const RoutineCall& call, const Finish& finish) {
    return correlate(arranged(forward(call.inputs[0], call.inputs[1], call.result, Window::from_options(call.options))),
                     finish);
}

bool conv_input_grad(const RoutineCall& call, const Finish& finish) {
    const Correlation ahead = forward(call.result, call.inputs[1], call.inputs[0], Window::from_options(call.options));
    Phases phases;
    bool has_gaps = false;
    for (int i = 0; i < Correlation::kAxes; ++i) {
        phases[i] = phases_of(ahead.axes[i]);
        has_gaps |= std::ssize(phases[i]) < std::min(ahead.axes[i].stride, ahead.axes[i].extent);
    }
    if (has_gaps) clear(call.result);
    const bool is_one_phase = std::ranges::all_of(ahead.axes, [](const Axis& axis) { return axis.stride == 1; });
    return correlate_each(phases, 0,
                          {.dtype = ahead.dtype,
                           .source = ahead.target,
                           .filters = ahead.filters,
                           .target = ahead.source,
                           .groups = reversed(ahead.groups),
                           .columns = reversed(ahead.inputs),
                           .inputs = reversed(ahead.columns)},
                          is_one_phase && !has_gaps ? finish : Finish());
}

void conv_weight_grad(const RoutineCall& call) {
    correlate_into_filters(
        arranged(forward(call.inputs[0], call.result, call.inputs[1], Window::from_options(call.options))));
}

}  // namespace numfuse::cpu
