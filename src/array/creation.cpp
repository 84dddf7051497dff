#include "array/creation.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "array/assign.h"
#include "array/compose.h"
#include "array/reshape.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

/// `first + i * (second - first)`, computed in `Number`, which is how `dtype` is held.
template <class Number>
View progression(const View& positions, DType dtype, Number first, Number second) {
    const auto number = [dtype](Number value) { return Input(Value::of(value), dtype); };
    const Number step = second - first;
    View values = step == 1 ? as_dtype(positions, dtype) : map(Op::multiply, dtype, {positions, number(step)});
    if (first != 0 || !(step > 0)) values = map(Op::add, dtype, {number(first), values});

    // NumPy stores the first two as they are given, which rounding, a zero's sign or an infinity can tell.
    for (const auto& [position, given] : {std::pair{0, first}, std::pair{1, second}}) {
        if (Value::of<Number>(first + static_cast<Number>(position) * step) == Value::of(given)) continue;
        const View is_there = map(Op::equal, DType::Int64, {positions, Input::weak_int(position)});
        values = map(Op::where, dtype, {is_there, number(given), values});
    }
    return values;
}

Dims joined_shape(std::span<const View> pieces, int axis) {
    const Dims& first = pieces.front().shape();
    Dims shape = first;
    for (std::size_t i = 1; i < pieces.size(); ++i) {
        const Dims& other = pieces[i].shape();
        if (other.size() != first.size()) {
            fail(ErrorKind::Value, "all the input arrays must have same number of dimensions, but the array at index ",
                 "0 has ", first.size(), " dimension(s) and the array at index ", i, " has ", other.size(),
                 " dimension(s)");
        }
        for (int along = 0; along < first.size(); ++along) {
            if (along == axis || other[along] == first[along]) continue;
            fail(ErrorKind::Value, "all the input array dimensions except for the concatenation axis must match ",
                 "exactly, but along dimension ", along, ", the array at index 0 has size ", first[along],
                 " and the array at index ", i, " has size ", other[along]);
        }
        if (__builtin_add_overflow(shape[axis], other[axis], &shape[axis])) {
            fail(ErrorKind::Value, "total number of elements too large to concatenate");
        }
    }
    return shape;
}

View join_along(std::span<const View> pieces, std::int64_t given_axis, std::optional<DType> wanted, Casting casting) {
    if (pieces.front().rank() == 0) fail(ErrorKind::Value, "zero-dimensional arrays cannot be concatenated");
    const int axis = normalise_axis(given_axis, pieces.front().rank());
    const Dims shape = joined_shape(pieces, axis);
    const std::vector<Input> inputs(pieces.begin(), pieces.end());
    const Device device = common_device("concatenate", inputs);
    const DType dtype = wanted.value_or(common_dtype(inputs));
    for (const Input& input : inputs) check_cast(input, dtype, casting);
    LayoutRef layout = dense_layout(shape, itemsize(dtype), joining_order(inputs));

    std::vector<View> filled;
    for (const View& piece : pieces) {
        if (piece.size() != 0) filled.push_back(as_dtype(piece, dtype));
    }
    if (filled.empty()) return empty(device, dtype, std::move(layout));
    if (filled.size() == 1) return convert(filled.front(), dtype, device, std::move(layout));
    return create(primitive::Join{filled, axis, std::move(layout)});
}

}  // namespace

LayoutRef new_layout(const Dims& shape, DType dtype, Order order) {
    if (order != Order::C && order != Order::F) fail(ErrorKind::Value, "only 'C' or 'F' order is permitted");
    check_shape(shape);
    return dense_layout(shape, itemsize(dtype), axis_order(shape.size(), order));
}

LayoutRef new_layout_like(const View& prototype, const Dims& shape, DType dtype, Order order) {
    check_shape(shape);
    const Axes axes = copy_order(prototype, order);
    if (shape.size() == prototype.rank()) return dense_layout(shape, itemsize(dtype), axes);
    const bool is_fortran = order == Order::F || (order == Order::A && !std::ranges::is_sorted(axes));
    return new_layout(shape, dtype, is_fortran ? Order::F : Order::C);
}

View empty(Device device, DType dtype, LayoutRef layout) {
    return create(primitive::Empty{device, dtype, std::move(layout)});
}

View full(const Input& value, Device device, DType dtype, LayoutRef layout) {
    if (value.array == nullptr) return convert(value, dtype, device, std::move(layout));
    View result = empty(device, dtype, std::move(layout));
    assign({result}, value);
    return result;
}

View copy(const View& array, DType dtype, Order order) {
    return convert(array, dtype, array.device(), layout_like(array, dtype, order));
}

View arange(Device device, DType dtype, std::int64_t count, const Value& first, const Value& second) {
    LayoutRef layout = new_layout({count}, dtype, Order::C);
    if (count < 2) return convert({first, dtype}, dtype, device, std::move(layout));
    const View positions = dispatch(primitive::Iota{device, count});
    const auto in = [&]<class Number>(DType wide, Number /*type*/) {
        const auto widened = [&](const Value& value) { return cast(value, dtype, wide).template as<Number>(); };
        return as_dtype(progression(positions, wide, widened(first), widened(second)), dtype);
    };
    if (real_dtype(dtype) == DType::Float64) return in(DType::Float64, double{});
    if (is_inexact(dtype)) return in(DType::Float32, float{});
    return in(DType::Int64, std::uint64_t{});  // Unsigned on the host, where a difference must wrap too.
}

View concatenate(std::span<const View> pieces, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                 Casting casting) {
    if (pieces.empty()) fail(ErrorKind::Value, "need at least one array to concatenate");
    if (axis.has_value()) return join_along(pieces, *axis, dtype, casting);
    std::vector<View> flat;
    for (const View& piece : pieces) flat.push_back(reshape({piece}, {piece.size()}));
    return join_along(flat, 0, dtype, casting);
}

}  // namespace numfuse::np
