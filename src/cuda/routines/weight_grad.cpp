#include <algorithm>
#include <limits>

#include "cuda/routines/launcher.h"
#include "cuda/routines/libraries.h"
#include "ir/window.h"

namespace numfuse::cuda {
namespace {

using device::u32;

constexpr std::string_view kSource =
#include "routines_weight_grad.inc"
    ;
constexpr KernelFamily kTiles{kSource, "WeightGradParameters", device::kWeightGradThreads, 3, Start::WhenEmpty};
constexpr KernelFamily kStretches{kSource, "WeightGradParameters", device::kStretchThreads};

/// As many as an H100 holds at once. It is part of the order of the sums, so it does not follow the GPU at hand.
constexpr std::int64_t kEnoughBlocks = 396;
constexpr std::int64_t kShortestStretch = 128;

/// In float32 without TF32, cuDNN's repeatable algorithms take up to seven times as long as ours.
bool suits_own_kernel(const RoutineCall& call) {
    constexpr std::int64_t kMostTaps = 15;
    const auto is_small = [](const Tensor& tensor) { return tensor.layout->size <= std::numeric_limits<int>::max(); };
    const Dims& dw = call.result.layout->shape;
    return call.result.dtype == DType::Float32 && !Leeway::from_options(call.options).may_round &&
           Window::from_options(call.options).groups == 1 && dw.size() <= 4 &&
           std::max(dw[2], dw.back()) <= kMostTaps && is_small(call.result) &&
           std::ranges::all_of(call.inputs, is_small);
}

device::WindowAxis describe_axis(const RoutineCall& call, int from_end) {
    const Window window = Window::from_options(call.options);
    if (from_end > window.axes.size()) return {1, 1, 1, 1, 1, 0, 0};
    const Window::Axis& axis = window.axes[window.axes.size() - from_end];
    const Layout& x = *call.inputs[0].layout;
    const int i = x.rank() - from_end;
    return {.extent = u32(x.shape[i]),
            .positions = u32(call.inputs[1].layout->shape[i]),
            .taps = u32(call.result.layout->shape[i]),
            .stride = u32(axis.stride),
            .dilation = u32(axis.dilation),
            .before = u32(axis.before),
            .step = u32(x.strides[i] / sizeof(float))};
}

/// The terms for each thread that take the least time, when a tile has `threads` side by side. A tile's other work
/// costs as much as about two terms.
int choose_terms(std::int64_t terms, int threads) {
    const auto cost = [&](int each) { return ceil_div(terms, std::int64_t{threads} * each) * (each + 2); };
    return std::ranges::min({9, 8, 10, 5, 4, 2, 1}, {}, cost);
}

}  // namespace

void conv_weight_grad(Launcher launcher, const RoutineCall& call) {
    if (!suits_own_kernel(call)) return launcher.call_library(convolve, call);
    const Layout& dw = *call.result.layout;
    const std::int64_t filters = dw.shape[0];
    const std::int64_t terms = dw.size / filters;
    const std::int64_t positions = call.inputs[1].layout->size / filters;

    const int warp_rows = filters <= 32 ? 1 : 2;
    const int threads_across = device::kWeightGradThreads / 4 / warp_rows;
    const int terms_each = choose_terms(terms, threads_across);
    const std::int64_t term_tiles = ceil_div(terms, std::int64_t{threads_across} * terms_each);
    const std::int64_t filter_tiles = ceil_div(filters, std::int64_t{32} * warp_rows);
    const std::int64_t wanted = std::max<std::int64_t>(kEnoughBlocks / (term_tiles * filter_tiles), 1);
    const std::int64_t stretch =
        round_up(std::max(ceil_div(positions, wanted), kShortestStretch), device::kWeightGradDepth);
    const std::int64_t stretches = ceil_div(positions, stretch);

    const Buffer sums = stretches > 1 ? launcher.allocate(stretches * dw.size * itemsize(DType::Float32)) : Buffer();
    device::WeightGradParameters parameters{
        .x = reinterpret_cast<const float*>(first_element(call.inputs[0])),
        .dy = reinterpret_cast<const float*>(first_element(call.inputs[1])),
        .sums = reinterpret_cast<float*>(stretches > 1 ? sums.data() : first_element(call.result)),
        .dw = reinterpret_cast<float*>(first_element(call.result)),
        .down = describe_axis(call, 2),
        .across = describe_axis(call, 1),
        .channels = u32(dw.shape[1]),
        .filters = u32(filters),
        .terms = u32(terms),
        .positions = u32(positions),
        .stretch = u32(stretch),
        .stretches = u32(stretches),
        .filter_tiles = u32(filter_tiles),
        .term_tiles = u32(term_tiles),
        .channels_last = has_channels_last(call),
    };
    launcher.launch(kTiles, text("sum_weight_tile<", warp_rows, ", ", terms_each, ">(p)"),
                    stretches * filter_tiles * term_tiles, &parameters);
    if (stretches == 1) return;
    const int warps = stretches > 32 ? device::kStretchThreads / 32 : 1;
    launcher.launch(kStretches, text("add_stretches<", warps, ">(p)"),
                    ceil_div(dw.size, device::kStretchThreads / warps), &parameters);
}

}  // namespace numfuse::cuda
