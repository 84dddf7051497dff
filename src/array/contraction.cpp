#include "array/contraction.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "array/compose.h"
#include "array/creation.h"
#include "array/promotion.h"
#include "array/reduction.h"
#include "array/strides.h"
#include "core/settings.h"
#include "ir/matrices.h"
#include "runtime/step.h"

namespace numfuse::np {
namespace {

/// A sum of this many products unrolls into the kernel around it.
constexpr std::int64_t kUnrolledDepth = 4;

/// For a result of up to this size on the CPU, one call of the library costs less than two primitives.
constexpr std::int64_t kSmallResult = 64;

/// Integers are worth converting for the library if every extent is this much for each 16 of their bits.
constexpr std::int64_t kLeastIntegerExtent = 12;

/// Of a tall table, and of the small matrix that is its product with another.
constexpr std::int64_t kLeastTableRows = 1 << 14;
constexpr std::int64_t kMostNarrowBytes = 512;

/// A batch of (rows, depth) matrices times one of (depth, columns) matrices.
struct Stacks {
    ProductAxes batch;
    ProductAxis rows;
    ProductAxis depth;
    ProductAxis columns;
};

/// Makes `inner` cover `outer` too, if each array's stride carries on from one to the other.
bool absorb(ProductAxis& inner, const ProductAxis& outer) {
    if (inner.extent == 1) {
        inner = outer;
        return true;
    }
    const bool carries_on = outer.left == inner.left * inner.extent && outer.right == inner.right * inner.extent &&
                            outer.result == inner.result * inner.extent;
    if (carries_on) inner.extent *= outer.extent;
    return carries_on;
}

/// Gives the rows all that they can take of the axes that the right operand lacks, and the columns likewise.
Stacks arrange(ProductAxes kept, const ProductAxis& depth) {
    std::ranges::sort(kept, {}, &ProductAxis::result);
    Stacks stacks{.depth = depth};
    for (const ProductAxis& axis : kept) {
        if (axis.extent == 1 || (axis.right == 0 && absorb(stacks.rows, axis))) continue;
        if (axis.left == 0 && absorb(stacks.columns, axis)) continue;
        if (stacks.batch.empty() || !absorb(stacks.batch[0], axis)) stacks.batch.insert(0, axis);
    }
    return stacks;
}

/// The transposed product, with the operands' roles exchanged.
void exchange_sides(Stacks& stacks) {
    std::swap(stacks.rows, stacks.columns);
    for (ProductAxis* axis : {&stacks.rows, &stacks.depth, &stacks.columns}) std::swap(axis->left, axis->right);
    for (ProductAxis& axis : stacks.batch) std::swap(axis.left, axis.right);
}

/// One array's layout along the batch and then some more axes. Where it is broadcast along the batch, it has extent 1.
LayoutRef layout_along(const Stacks& stacks, std::initializer_list<ProductAxis> more,
                       std::int64_t ProductAxis::* stride, std::int64_t offset) {
    Dims shape;
    Dims strides;
    for (const ProductAxis& axis : stacks.batch) {
        shape.push_back(axis.*stride == 0 && (axis.left != 0 || axis.right != 0) ? 1 : axis.extent);
        strides.push_back(axis.*stride);
    }
    for (const ProductAxis& axis : more) {
        shape.push_back(axis.extent);
        strides.push_back(axis.*stride);
    }
    return make_layout(offset, std::move(shape), std::move(strides));
}

View view_along(const View& array, const Stacks& stacks, std::initializer_list<ProductAxis> more,
                std::int64_t ProductAxis::* stride) {
    return {array.storage, layout_along(stacks, more, stride, array.layout->offset), array.dtype};
}

/// A multiplication and a sum, which fuse with their neighbours. The result keeps the axis.
View sum_of_products(const View& left, const View& right, int axis) {
    const DType wide = left.dtype == DType::Float16 ? DType::Float32 : left.dtype;
    Step step;
    View sums = as_dtype(fold(Op::add, map(Op::multiply, wide, {left, right}), axis_bit(axis)), left.dtype);
    step.finish(sums);
    return sums;
}

View by_summing(const View& left, const View& right, const Stacks& stacks) {
    const auto& [batch, rows, depth, columns] = stacks;
    const View sums =
        sum_of_products(view_along(left, stacks, {rows, depth, {}}, &ProductAxis::left),
                        view_along(right, stacks, {{}, depth, columns}, &ProductAxis::right), batch.size() + 1);
    return laid_out(sums, layout_along(stacks, {rows, {}, columns}, &ProductAxis::result, 0));
}

/// The matrices where they are if BLAS can read them, else a copy; broadcast to the result's batch.
View readable(View matrices, const Layout& result) {
    const int size = itemsize(matrices.dtype);
    const auto is_awkward = [size](std::int64_t stride) { return stride < 0 || stride % size != 0; };
    if (!matrix_form(*matrices.layout, size) || matrices.layout->offset % size != 0 ||
        std::ranges::any_of(matrices.layout->strides, is_awkward)) {
        matrices = copy(matrices, matrices.dtype, Order::C);
    }
    if (result.rank() == 2) return matrices;
    Dims shape = matrices.shape();
    std::copy_n(result.shape.begin(), result.rank() - 2, shape.begin());
    matrices.layout =
        make_layout(matrices.layout->offset, std::move(shape), broadcast_strides(*matrices.layout, result.rank()));
    return matrices;
}

/// The product of floats. The result's axes lie as those of `model` do.
View call_library(const View& left, const View& right, const Layout& model, bool is_symmetric = false) {
    const int size = itemsize(left.dtype);
    const std::array operands{readable(left, model), readable(right, model)};
    LayoutRef layout =
        model.strides.back() == size ? LayoutRef(&model) : dense_layout(model.shape, size, memory_order(model));
    const Recipe recipe{.routine = Routine::Product, .options = {is_symmetric ? 1 : 0, settings().fast_math ? 1 : 0}};
    return dispatch(primitive::Call{recipe, operands, left.dtype, std::move(layout)});
}

/// Cuts integers into digits so short that float64 forms the sums of their products exactly.
View multiply_integers(const View& left, const View& right, const Layout& model) {
    const int width = 8 * itemsize(left.dtype);
    const int room = std::numeric_limits<double>::digits -
                     static_cast<int>(std::bit_width(static_cast<std::uint64_t>(left.shape().back())));
    const auto integer_map = [](Op op, const View& x, const Input& y) { return map(op, DType::Int64, {x, y}); };
    const auto digits_of = [&](const View& integers, int bits) {
        SmallVector<View, 4> digits;
        for (int shift = 0; shift < width; shift += bits) {
            const View shifted = integer_map(Op::right_shift, integers, Input::weak_int(shift));
            const View digit = integer_map(Op::bitwise_and, shifted, Input::weak_int((std::int64_t{1} << bits) - 1));
            digits.push_back(as_dtype(digit, DType::Float64));
        }
        return digits;
    };
    const int left_bits = room / 2;
    const int right_bits = room - left_bits;
    const auto lefts = digits_of(left, left_bits);
    const auto rights = digits_of(right, right_bits);
    View total;
    for (int i = 0; i < lefts.size(); ++i) {
        for (int j = 0, shift = i * left_bits; shift < width; ++j, shift += right_bits) {
            const View term =
                integer_map(Op::left_shift, call_library(lefts[i], rights[j], model), Input::weak_int(shift));
            total = total.storage ? integer_map(Op::add, total, term) : term;
        }
    }
    return as_dtype(total, left.dtype);
}

bool is_own_transpose(const View& left, const View& right, const Stacks& stacks) {
    const auto is_shared = [](const ProductAxis& axis) { return axis.left == axis.right; };
    return left.storage == right.storage && left.layout->offset == right.layout->offset &&
           stacks.rows.extent == stacks.columns.extent && stacks.rows.left == stacks.columns.right &&
           is_shared(stacks.depth) && std::ranges::all_of(stacks.batch, is_shared);
}

View by_library(const View& left, const View& right, const Stacks& stacks) {
    const View a = view_along(left, stacks, {stacks.rows, stacks.depth}, &ProductAxis::left);
    const View b = view_along(right, stacks, {stacks.depth, stacks.columns}, &ProductAxis::right);
    const LayoutRef layout = layout_along(stacks, {stacks.rows, stacks.columns}, &ProductAxis::result, 0);
    if (is_integer(a.dtype)) return multiply_integers(a, b, *layout);
    const bool is_symmetric = is_own_transpose(left, right, stacks);
    if (a.dtype == DType::Bool || (a.dtype == DType::Float16 && a.device().is_cpu())) {
        return as_dtype(call_library(as_dtype(a, DType::Float32), as_dtype(b, DType::Float32), *layout, is_symmetric),
                        a.dtype);
    }
    return call_library(a, b, *layout, is_symmetric);
}

/// Whether it is like `x.T @ y`, for tall tables with few columns. Most of cuBLAS's smallest tile would be idle.
bool has_narrow_tables(const Stacks& stacks, DType dtype) {
    const auto& [batch, rows, depth, columns] = stacks;
    const auto are_few = [dtype](std::int64_t a, std::int64_t b) {
        return a <= kMostNarrowBytes / std::max(itemsize(dtype), 4) / b;
    };
    if (!batch.empty()) return false;
    return depth.extent >= kLeastTableRows && are_few(rows.extent, columns.extent) &&
           std::abs(rows.left) < std::abs(depth.left) && std::abs(columns.right) < std::abs(depth.right);
}

bool suits_library(const Stacks& stacks, DType dtype, Device device) {
    const auto& [batch, rows, depth, columns] = stacks;
    const auto [least, most] = std::minmax({rows.extent, depth.extent, columns.extent});
    if (least == 1 || columns.result != itemsize(dtype)) return false;
    if (!std::in_range<int>(std::max(most, rows.result / columns.result))) return false;
    if (!is_inexact(dtype)) return least >= kLeastIntegerExtent * std::max(itemsize(dtype) / 2, 1);
    if (depth.extent > kUnrolledDepth) return device.is_cpu() || !has_narrow_tables(stacks, dtype);
    // The interpreter makes two passes for each term, which only one long, thin matrix wins back by fusing.
    const bool is_thin = batch.empty() && std::min(rows.extent, columns.extent) <= kUnrolledDepth;
    return device.is_cpu() && (!is_thin || rows.extent * columns.extent <= kSmallResult);
}

}  // namespace

View contract(const View& left, const View& right, ProductAxes kept, const ProductAxis& depth, LayoutRef layout) {
    if (layout->size == 0 || depth.extent == 0) {
        return convert(Input({}, left.dtype), left.dtype, left.device(), std::move(layout));
    }
    Stacks stacks = arrange(std::move(kept), depth);
    const bool exchanges = stacks.rows.result == itemsize(left.dtype) && stacks.columns.extent > 1;
    if (exchanges) exchange_sides(stacks);
    const auto method = suits_library(stacks, left.dtype, left.device()) ? by_library : by_summing;
    View result = exchanges ? method(right, left, stacks) : method(left, right, stacks);
    result.layout = std::move(layout);
    return result;
}

View multiply_vectors(const View& left, const View& right) {
    View sum = sum_of_products(left, right, 0);
    sum.layout = scalar_layout();
    return sum;
}

}  // namespace numfuse::np
