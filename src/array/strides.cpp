#include "array/strides.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/axis_error.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

/// The layout of all the operands that have any axes, if they have just one between them.
const LayoutRef* only_layout(Inputs operands) {
    const LayoutRef* found = nullptr;
    for (const Input& operand : operands) {
        if (operand.array == nullptr || operand.array->rank() == 0) continue;
        if (found == nullptr) found = &operand.array->layout;
        if (!(**found == *operand.array->layout)) return nullptr;
    }
    return found != nullptr ? found : &scalar_layout();
}

/// A stable insertion sort by the operands' votes on whether an axis goes before another. One vote against is a veto,
/// and an axis on which all abstain is looked past.
template <class Vote>
Axes sorted_by_vote(Axes axes, Inputs operands, Vote goes_before) {
    for (int next = 1; next < axes.size(); ++next) {
        int place = next;
        for (int earlier = next - 1; earlier >= 0; --earlier) {
            std::optional<bool> verdict;
            for (const Input& operand : operands) {
                const std::optional<bool> vote = goes_before(operand.layout(), axes[next], axes[earlier]);
                if (vote.has_value()) verdict = verdict.value_or(true) && *vote;
            }
            if (verdict == false) break;
            if (verdict == true) place = earlier;
        }
        std::rotate(axes.begin() + place, axes.begin() + next, axes.begin() + next + 1);
    }
    return axes;
}

[[noreturn]] void refuse_shapes(Inputs operands) {
    std::string shapes;
    for (const Input& operand : operands) shapes += shape_text(operand.layout().shape) + " ";
    fail(ErrorKind::Value, "operands could not be broadcast together with shapes ", shapes);
}

LayoutRef new_result_layout(Inputs operands, DType dtype, Order order) {
    const Dims shape = broadcast_shape(operands);
    if (shape.size() < 2) return dense_layout(shape, itemsize(dtype));
    if (order == Order::K) return dense_layout(shape, itemsize(dtype), iteration_order(operands, shape.size()));
    const auto is_fortran = [](const Input& operand) {
        return is_f_contiguous(operand.layout(), itemsize(operand.dtype));
    };
    if (order == Order::A && std::ranges::all_of(operands, is_fortran)) order = Order::F;
    return dense_layout(shape, itemsize(dtype), axis_order(shape.size(), order));
}

}  // namespace

std::string shape_text(const Dims& shape) { return text("(", join(shape, ","), shape.size() == 1 ? ",)" : ")"); }

int normalise_axis(std::int64_t axis, int rank) {
    if (axis < -rank || axis >= rank) throw AxisError(axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

bool is_f_contiguous(const Layout& layout, int itemsize) {
    if (layout.size == 0) return true;
    std::int64_t expected = itemsize;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        if (layout.shape[axis] != 1 && layout.strides[axis] != expected) return false;
        expected *= layout.shape[axis];
    }
    return true;
}

bool broadcasts_to(const Dims& from, const Dims& to) {
    const auto fits = [](std::int64_t extent, std::int64_t wanted) { return extent == wanted || extent == 1; };
    return from.size() <= to.size() && std::equal(from.begin(), from.end(), to.end() - from.size(), fits);
}

Dims broadcast_shape(Inputs operands) {
    int rank = 0;
    for (const Input& operand : operands) rank = std::max(rank, operand.layout().rank());
    Dims shape(rank, 1);
    for (const Input& operand : operands) {
        std::int64_t* wanted = shape.end() - operand.layout().rank();
        for (const std::int64_t extent : operand.layout().shape) {
            if (*wanted == 1) *wanted = extent;
            if (extent != *wanted++ && extent != 1) refuse_shapes(operands);
        }
    }
    return shape;
}

Axes axis_order(int rank, Order order) {
    Axes axes(rank);
    for (int i = 0; i < rank; ++i) axes[i] = order == Order::F ? rank - 1 - i : i;
    return axes;
}

Axes iteration_order(Inputs operands, int rank) {
    const auto is_faster = [rank](const Layout& layout, int axis, int other) -> std::optional<bool> {
        const auto step = [&](int broadcast_axis) -> std::int64_t {
            const int own = broadcast_axis - rank + layout.rank();
            return own < 0 || layout.shape[own] == 1 ? 0 : std::abs(layout.strides[own]);
        };
        if (step(axis) == 0 || step(other) == 0) return std::nullopt;
        return step(axis) < step(other);
    };
    Axes axes = sorted_by_vote(axis_order(rank, Order::F), operands, is_faster);
    std::reverse(axes.begin(), axes.end());
    return axes;
}

Axes joining_order(Inputs pieces) {
    const auto is_slower = [](const Layout& layout, int axis, int other) -> std::optional<bool> {
        if (layout.shape[axis] == 1 || layout.shape[other] == 1) return std::nullopt;
        return std::abs(layout.strides[axis]) > std::abs(layout.strides[other]);
    };
    return sorted_by_vote(axis_order(pieces.front().layout().rank(), Order::C), pieces, is_slower);
}

Axes copy_order(const View& prototype, Order order) {
    const Layout& layout = *prototype.layout;
    if (order == Order::C || order == Order::F) return axis_order(layout.rank(), order);
    if (is_c_contiguous(layout, itemsize(prototype.dtype))) return axis_order(layout.rank(), Order::C);
    if (is_f_contiguous(layout, itemsize(prototype.dtype))) return axis_order(layout.rank(), Order::F);
    return order == Order::K ? memory_order(layout) : axis_order(layout.rank(), Order::C);
}

LayoutRef layout_like(const View& prototype, DType dtype, Order order) {
    const bool shares = order != Order::F && itemsize(dtype) == itemsize(prototype.dtype);
    if (shares && is_plain(*prototype.layout, itemsize(dtype))) return prototype.layout;
    if (prototype.rank() == 0) return scalar_layout();
    if (prototype.rank() == 1) return dense_layout(prototype.shape(), itemsize(dtype));
    return dense_layout(prototype.shape(), itemsize(dtype), copy_order(prototype, order));
}

LayoutRef result_layout(Inputs operands, DType dtype, Order order) {
    const LayoutRef* shared = order == Order::K ? only_layout(operands) : nullptr;
    if (shared != nullptr && is_plain(**shared, itemsize(dtype))) return *shared;
    return new_result_layout(operands, dtype, order);
}

}  // namespace numfuse::np
