#include "graph/reduction.h"

#include <cstdlib>

namespace numfuse {
namespace {

/// With fewer kept elements side by side than this, a long reduction is faster along its folded axes.
std::int64_t least_run_across(Device device, bool are_all_kept) {
    return !device.is_cpu() ? 5 : are_all_kept ? 64 : 16;
}
constexpr std::int64_t kLongFold = 64;

/// As `memory_order`, but like NumPy's iterator it takes no hint from an axis that is broadcast or has one element.
Axes iteration_order(const Layout& layout) {
    const Dims strides = broadcast_strides(layout, layout.rank());
    Axes order;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        int position = 0;
        for (int i = 0; i < order.size() && strides[axis] != 0; ++i) {
            if (strides[order[i]] == 0) continue;
            if (std::abs(strides[order[i]]) <= std::abs(strides[axis])) break;
            position = i + 1;
        }
        order.insert(position, axis);
    }
    return order;
}

}  // namespace

Reduction arrange_reduction(Op op, const View& array, AxisMask axes) {
    const Axes order = iteration_order(*array.layout);
    Reduction reduction{op};
    Dims result_shape = array.shape();
    Axes kept_first;
    std::int64_t folded = 1;
    std::int64_t kept_run = 1;  // The kept elements that lie side by side.
    int changes = 0;
    int previous = -1;
    for (const int axis : order) {
        const bool folds = has_axis(axes, axis);
        kept_first.insert(folds ? kept_first.size() : reduction.kept_rank++, axis);
        if (result_shape[axis] == 1) continue;
        kept_run = folds ? 1 : kept_run * result_shape[axis];
        if (folds) folded *= std::exchange(result_shape[axis], 1);
        changes += int{previous >= 0 && folds != has_axis(axes, previous)};
        previous = axis;
    }

    // Which zero NumPy picks from a long row depends on its vector width, so there is no order to keep to.
    if (folded > kSequentialFold && kind(array.dtype) == Kind::Float) {
        if (op == Op::minimum) reduction.op = Op::lowest;
        if (op == Op::maximum) reduction.op = Op::highest;
    }
    if (kept_run >= (folded < kLongFold ? 2 : least_run_across(array.device(), kept_run * folded == array.size()))) {
        reduction.direction = Direction::Across;
    } else if (kept_run > 1) {
        reduction.direction = Direction::AlongStrided;
    }
    reduction.plain = changes <= 1 && reduction.direction != Direction::AlongStrided;
    reduction.input = permuted(*array.layout, kept_first);
    reduction.result = dense_layout(result_shape, itemsize(array.dtype), order);
    return reduction;
}

}  // namespace numfuse
