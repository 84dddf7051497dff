#include "runtime/bounds.h"

#include <array>

#include "runtime/capture.h"
#include "runtime/dispatch.h"
#include "runtime/evaluate.h"
#include "runtime/host.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

/// Both extremes come from one pass, and in one transfer.
Bounds measure(const View& indices) {
    constexpr DType kWide = DType::Int64;
    const std::array operands{Operand::of(indices)};
    const LayoutRef layout = dense_layout(indices.shape(), itemsize(kWide), memory_order(*indices.layout));
    std::array<View, 2> ends;
    {
        const View wide = dispatch(primitive::Map{Op::cast, indices.device(), kWide, layout, operands});
        ends = {dispatch(primitive::Reduce{Op::minimum, &wide, ~AxisMask{0}}),
                dispatch(primitive::Reduce{Op::maximum, &wide, ~AxisMask{0}})};
    }
    evaluate(ends);
    for (View& end : ends) end.layout = dense_layout({1}, itemsize(kWide));
    const View both = dispatch(primitive::Join{ends, 0, dense_layout({2}, itemsize(kWide))});
    Bounds bounds{};
    download(both, reinterpret_cast<std::byte*>(&bounds), *both.layout);
    return bounds;
}

}  // namespace

Bounds bounds_of(const View& indices) {
    if (Capture* capture = Capture::active()) return capture->look_at_bounds(indices);
    for (const auto& [layout, dtype, least, greatest] : indices.storage->version()->index_facts().extremes) {
        if (*layout == *indices.layout && dtype == indices.dtype) return {least, greatest};
    }
    const Look look;
    evaluate(*indices.storage);
    const Bounds bounds = measure(indices);
    set_bounds(indices, bounds);
    return bounds;
}

void set_bounds(const View& indices, Bounds bounds) {
    if (indices.storage->is_shared()) return;
    constexpr std::size_t kMostViews = 32;
    auto& extremes = indices.storage->version()->index_facts().extremes;
    if (extremes.size() == kMostViews) extremes.erase(extremes.begin());
    extremes.push_back({indices.layout, indices.dtype, bounds.least, bounds.greatest});
}

}  // namespace numfuse
