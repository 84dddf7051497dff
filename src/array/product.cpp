#include "array/product.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "array/assign.h"
#include "array/compose.h"
#include "array/contraction.h"
#include "array/promotion.h"
#include "array/strides.h"
#include "core/error.h"
#include "runtime/direct.h"

namespace numfuse::np {
namespace {

constexpr std::string_view kSignature = "(n?,k),(k,m?)->(n?,m?)";

void check_core_axis(std::string_view operand, int axis, std::int64_t extent, std::int64_t expected) {
    if (extent == expected) return;
    fail(ErrorKind::Value, "matmul: ", operand, " has a mismatch in its core dimension ", axis,
         ", with gufunc signature ", kSignature, " (size ", extent, " is different from ", expected, ")");
}

void check_has_axes(const View& array, int position) {
    if (array.rank() > 0) return;
    fail(ErrorKind::Value, "matmul: Input operand ", position,
         " does not have enough dimensions (has 0, gufunc core with signature ", kSignature, " requires 1)");
}

void check_matmul_cast(std::string_view operand, DType from, DType to) {
    if (can_cast(from, to, Casting::SameKind)) return;
    fail(ErrorKind::Type, "Cannot cast ufunc 'matmul' ", operand, " from dtype('", name(from), "') to dtype('",
         name(to), "') with casting rule 'same_kind'");
}

DType shared_dtype(const View& a, const View& b) {
    return a.dtype == b.dtype ? a.dtype : common_dtype(std::array<Input, 2>{a, b});
}

/// The axis of the right operand that is summed over.
int depth_axis(const View& b) { return std::max(b.rank() - 2, 0); }

/// The axes before the matrices'.
View batch_of(const View& array) {
    const Layout& layout = *array.layout;
    const int rank = depth_axis(array);
    return {{},
            make_layout(0, Dims(layout.shape.begin(), layout.shape.begin() + rank),
                        Dims(layout.strides.begin(), layout.strides.begin() + rank)),
            array.dtype};
}

/// The matrices lie in C order, and the batch as the operands' do.
LayoutRef matmul_layout(const View& a, const View& b, DType dtype) {
    Dims shape;
    Axes order;
    if (a.rank() > 2 || b.rank() > 2) {
        const std::array views{batch_of(a), batch_of(b)};
        const std::array<Input, 2> batches{views[0], views[1]};
        shape = broadcast_shape(batches);
        order = iteration_order(batches, shape.size());
    }
    if (a.rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
    if (b.rank() > 1) shape.push_back(b.shape().back());
    if (order.empty()) return dense_layout(shape, itemsize(dtype));
    while (order.size() < shape.size()) order.push_back(order.size());
    return dense_layout(shape, itemsize(dtype), order);
}

/// The stride along an axis, which is 0 if the array is broadcast along it.
std::int64_t step(const View& array, int axis) {
    return axis < 0 || array.shape()[axis] == 1 ? 0 : array.layout->strides[axis];
}

ProductAxis summed_axis(const View& a, const View& b) {
    return {a.shape().back(), a.layout->strides.back(), b.layout->strides[depth_axis(b)], 0};
}

/// `matmul` of operands that have been checked, and have one dtype. The layout follows them as they were given, since a
/// cast moves the axes along which one is broadcast.
View multiply_stacks(const View& a, const View& b, const View& given_a, const View& given_b) {
    if (a.rank() <= 2 && b.rank() == 1) {
        if (std::optional<View> product = direct::dot(a, b)) return std::move(*product);
    }
    if (a.rank() == 1 && b.rank() == 1) return multiply_vectors(a, b);
    LayoutRef layout = matmul_layout(given_a, given_b, a.dtype);
    ProductAxes axes;
    int rank = layout->rank();
    const auto take_last = [&](std::int64_t left, std::int64_t right) {
        --rank;
        return ProductAxis{layout->shape[rank], left, right, layout->strides[rank]};
    };
    if (b.rank() > 1) axes.push_back(take_last(0, step(b, b.rank() - 1)));
    if (a.rank() > 1) axes.push_back(take_last(step(a, a.rank() - 2), 0));
    for (int back = 3; rank > 0; ++back) axes.push_back(take_last(step(a, a.rank() - back), step(b, b.rank() - back)));
    return contract(a, b, axes, summed_axis(a, b), std::move(layout));
}

/// `dot` of such operands.
View multiply_across(const View& a, const View& b) {
    if (a.rank() <= 2 && b.rank() <= 2) return multiply_stacks(a, b, a, b);
    if (a.rank() + b.rank() - 2 > kMaxRank) fail(ErrorKind::Value, "dot: too many dimensions in result");
    ProductAxes axes;
    for (int axis = 0; axis < a.rank() - 1; ++axis) axes.push_back({a.shape()[axis], step(a, axis), 0});
    for (int axis = 0; axis < b.rank(); ++axis) {
        if (axis != depth_axis(b)) axes.push_back({b.shape()[axis], 0, step(b, axis)});
    }
    Dims shape;
    for (const ProductAxis& axis : axes) shape.push_back(axis.extent);
    LayoutRef layout = dense_layout(shape, itemsize(a.dtype));
    for (int axis = 0; axis < axes.size(); ++axis) axes[axis].result = layout->strides[axis];
    return contract(a, b, axes, summed_axis(a, b), std::move(layout));
}

template <class Multiply>
View in_dtype(DType dtype, const View& a, const View& b, Multiply multiply) {
    if (a.device() != b.device()) common_device("multiply", std::array<Input, 2>{a, b});
    if (a.dtype == dtype && b.dtype == dtype) return multiply(a, b);
    return multiply(as_dtype(a, dtype), as_dtype(b, dtype));
}

/// NumPy leaves two-dimensional floats to BLAS, which gives a result in C order.
View scale(const View& a, const View& b) {
    const std::array<Input, 2> inputs{a, b};
    const bool is_blas = is_inexact(a.dtype) && a.dtype != DType::Float16 && a.rank() + b.rank() <= 2;
    return map(Op::multiply, a.dtype, inputs, a.device(),
               result_layout(inputs, a.dtype, is_blas ? Order::C : Order::K));
}

void check_matmul_out(const Array& out, const View& result, int core_rank) {
    if (!out.writeable) fail(ErrorKind::Value, "output array is read-only");
    common_device("multiply", std::array<Input, 2>{result, out});
    check_matmul_cast("output", result.dtype, out.dtype);
    for (int axis = 0; axis < core_rank && out.rank() >= core_rank; ++axis) {
        check_core_axis("Output operand 0", axis, out.shape()[out.rank() - core_rank + axis],
                        result.shape()[result.rank() - core_rank + axis]);
    }
    if (!broadcasts_to(result.shape(), out.shape())) {
        fail(ErrorKind::Value, "matmul: the result has shape ", shape_text(result.shape()), ", but out has shape ",
             shape_text(out.shape()));
    }
}

void check_dot_out(const Array& out, const View& result) {
    if (out.dtype != result.dtype || out.rank() != result.rank() || !out.writeable ||
        !is_c_contiguous(*out.layout, itemsize(out.dtype))) {
        fail(ErrorKind::Value,
             "output array is not acceptable (must have the right datatype, number of dimensions, and be a C-Array)");
    }
    if (!(out.shape() == result.shape())) fail(ErrorKind::Value, "output array has wrong dimensions");
    common_device("multiply", std::array<Input, 2>{result, out});
}

}  // namespace

View matmul(const View& a, const View& b, const Array* out, std::optional<DType> dtype) {
    check_has_axes(a, 0);
    check_has_axes(b, 1);
    check_core_axis("Input operand 1", 0, b.shape()[depth_axis(b)], a.shape().back());
    if (dtype.has_value()) {
        check_matmul_cast("input 0", a.dtype, *dtype);
        check_matmul_cast("input 1", b.dtype, *dtype);
    }
    View result = in_dtype(dtype.has_value() ? *dtype : shared_dtype(a, b), a, b,
                           [&](const View& left, const View& right) { return multiply_stacks(left, right, a, b); });
    if (out == nullptr) return result;
    check_matmul_out(*out, result, int{a.rank() > 1} + int{b.rank() > 1});
    store(*out, std::move(result));
    return {};
}

void multiply_in_place(const Array& target, const View& other) {
    if (target.rank() < 1 || other.rank() < 2) {
        fail(ErrorKind::Value, "inplace matrix multiplication requires the first operand to have at least one and the ",
             "second at least two dimensions.");
    }
    matmul(target, other, &target);
}

View dot(const View& a, const View& b, const Array* out) {
    const bool scales = a.rank() == 0 || b.rank() == 0;
    if (!scales && a.shape().back() != b.shape()[depth_axis(b)]) {
        fail(ErrorKind::Value, "shapes ", shape_text(a.shape()), " and ", shape_text(b.shape()),
             " not aligned: ", a.shape().back(), " (dim ", a.rank() - 1, ") != ", b.shape()[depth_axis(b)], " (dim ",
             depth_axis(b), ")");
    }
    View result = in_dtype(shared_dtype(a, b), a, b, scales ? scale : multiply_across);
    if (out == nullptr) return result;
    check_dot_out(*out, result);
    store(*out, std::move(result));
    return {};
}

}  // namespace numfuse::np
