#include "graph/reduction.h"

#include <cstdlib>

namespace numfuse {
namespace {

/// With fewer kept elements side by side than this, a long reduction is faster along its folded axes.
std::int64_t least_run_across(Device device) { return device.is_cpu() ? 16 : 5; }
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

/// Whether the fastest axes are folded, but only a short piece of a row, with many kept elements between it and the
/// next. The CPU would fill its tiles one such piece at a time.
bool has_short_pieces(const View& array, const Axes& order, AxisMask axes) {
    constexpr std::int64_t kLongestPiece = 15;
    constexpr std::int64_t kLeastKept = 16;
    int end = order.size();
    const auto take_run = [&](bool folds) {
        std::int64_t run = 1;
        for (; end > 0 && (has_axis(axes, order[end - 1]) == folds || array.shape()[order[end - 1]] == 1); --end) {
            run *= array.shape()[order[end - 1]];
        }
        return run;
    };
    const std::int64_t piece = take_run(true);
    const std::int64_t kept = take_run(false);
    return array.device().is_cpu() && piece > 1 && piece <= kLongestPiece && kept >= kLeastKept;
}

/// Which zero NumPy picks from a long row depends on its vector width, so there is no order to keep to.
Op twin_for(Op op, DType dtype, std::int64_t length) {
    if (length <= kSequentialFold || kind(dtype) != Kind::Float) return op;
    return op == Op::minimum ? Op::lowest : op == Op::maximum ? Op::highest : op;
}

}  // namespace

Reduction arrange_reduction(Op op, const View& array, AxisMask axes) {
    if (array.rank() == 1 && has_axis(axes, 0)) {
        return {.op = twin_for(op, array.dtype, array.size()),
                .input = array.layout,
                .result = dense_layout({1}, itemsize(array.dtype)),
                .plain = true};
    }
    const Axes order = iteration_order(*array.layout);
    Reduction reduction;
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

    reduction.op = twin_for(op, array.dtype, folded);
    if (kept_run >= (folded < kLongFold ? 2 : least_run_across(array.device()))) {
        reduction.direction = Direction::Across;
    } else if (changes >= 3 && has_short_pieces(array, order, axes)) {
        // Windows and blocks. A sum of channels has fewer changes, and the map before it is often stored, which only a
        // kernel along can do.
        reduction.direction = Direction::AcrossPieces;
    } else if (kept_run > 1) {
        reduction.direction = Direction::AlongStrided;
    }
    reduction.plain = changes <= 1 && reduction.direction != Direction::AlongStrided;
    reduction.input = permuted(*array.layout, kept_first);
    reduction.result = dense_layout(result_shape, itemsize(array.dtype), order);
    return reduction;
}

}  // namespace numfuse
