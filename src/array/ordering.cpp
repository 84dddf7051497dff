#include "array/ordering.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/assign.h"
#include "array/compose.h"
#include "array/creation.h"
#include "array/loop.h"
#include "array/reduction.h"
#include "array/reshape.h"
#include "array/special_cases.h"
#include "array/strides.h"
#include "core/error.h"
#include "cpu/routines/routines.h"
#include "runtime/direct.h"
#include "runtime/evaluate.h"
#include "runtime/host.h"
#include "runtime/report.h"
#include "runtime/trace.h"

namespace numfuse::np {
namespace {

/// Runs a routine along an axis, into a new array whose axes lie in memory in `order`.
View along(Routine routine, Op op, const View& array, DType dtype, int axis, const Axes& order) {
    LayoutRef layout = dense_layout(array.shape(), itemsize(dtype), order);
    if (array.size() == 0) return empty(array.device(), dtype, std::move(layout));
    if (routine != Routine::Scan && !array.device().is_cpu() && !std::in_range<std::uint32_t>(array.shape()[axis])) {
        fail(ErrorKind::Value, "a sort on cuda takes fewer than 2**32 elements along its axis, not ",
             array.shape()[axis], "; sort them on the cpu");
    }
    const View turned = in_c_order({array.storage, permuted(*array.layout, order), array.dtype});
    const auto position = static_cast<int>(std::ranges::find(order, axis) - order.begin());
    View result = dispatch(
        primitive::Call{{routine, op, position}, {&turned, 1}, dtype, dense_layout(turned.shape(), itemsize(dtype))});
    result.layout = std::move(layout);
    return result;
}

void check_out(const Array& out, const View& array) {
    if (!out.writeable) fail(ErrorKind::Value, "output array is read-only");
    common_device("accumulate", std::array<Input, 2>{array, out});
    if (out.shape() == array.shape()) return;
    if (array.rank() == 1) fail(ErrorKind::Value, "provided out is the wrong size for the accumulation.");
    const auto remapped = [](const View& each) {
        return text(shape_text(each.shape()), "->", shape_text(each.shape()));
    };
    fail(ErrorKind::Value,
         "operands could not be broadcast together with remapped shapes [original->remapped]: ", remapped(out), " ",
         remapped(array), " ");
}

View without_first(View array, int axis) {
    const Layout& layout = *array.layout;
    Dims shape = layout.shape;
    --shape[axis];
    array.layout = make_layout(layout.offset + layout.strides[axis], std::move(shape), layout.strides);
    return array;
}

/// Computes a contiguous vector of bools, which is about to be listed, and counts its true elements.
std::int64_t count_true(const View& truths) {
    const Look look;
    if (truths.device().is_cpu()) {
        evaluate(*truths.storage);
        return cpu::count_nonzero(
            {direct::memory(truths) + truths.layout->offset, static_cast<std::size_t>(truths.size())});
    }
    const DType counter = std::in_range<std::int32_t>(truths.size()) ? DType::Int32 : DType::Int64;
    const View total = fold(Op::add, as_dtype(truths, counter), kAllAxes);
    evaluate(std::array{truths, total});
    return cast(read_element(total, total.layout->offset), counter, DType::Int64).as<std::int64_t>();
}

}  // namespace

std::optional<DType> accumulation_dtype(Op op, DType input, std::optional<DType> dtype, const Array* out) {
    if (info(op).arity != 2) return std::nullopt;
    if (!dtype.has_value() && (op == Op::add || op == Op::multiply)) return reduction_dtype(op, input, {.out = out});
    const std::array operands{Input({}, out != nullptr ? out->dtype : input), Input({}, input)};
    const DType loop = dtype.has_value() ? *dtype : choose_loop(Ufunc::of(op), operands);
    const bool is_closed = takes(op, loop) && result_dtype(op, loop) == loop && operand_dtype(op, loop, 1) == loop;
    return is_closed ? std::optional(loop) : std::nullopt;
}

View accumulate(Op op, const View& array, std::int64_t axis, DType dtype, const Array* out) {
    if (array.rank() == 0) fail(ErrorKind::Type, "cannot accumulate on a scalar");
    const int chosen = normalise_axis(axis, array.rank());
    if (out != nullptr) check_out(*out, array);
    if (op == Op::power && kind(dtype) == Kind::Signed && array.size() > 0 && array.shape()[chosen] > 1) {
        check_exponent(without_first(array, chosen), dtype);
    }
    const Axes order = iteration_order(std::array<Input, 1>{array}, array.rank());
    const bool is_uncast =
        array.device().is_cpu() && Trace::active() == nullptr && cpu::scans_uncast(op, array.dtype, dtype);
    View result = along(Routine::Scan, op, is_uncast ? array : as_dtype(array, dtype), dtype, chosen, order);
    if (out == nullptr) return result;
    store(*out, std::move(result));
    return {};
}

View sort(const View& array, std::int64_t axis) {
    return along(Routine::Sort, Op::cast, array, array.dtype, normalise_axis(axis, array.rank()),
                 copy_order(array, Order::K));
}

View argsort(const View& array, std::int64_t axis) {
    return along(Routine::Argsort, Op::cast, array, DType::Int64, normalise_axis(axis, array.rank()),
                 axis_order(array.rank(), Order::C));
}

View order_statistics(const View& rows, const View& ranks) {
    const std::array arrays{in_c_order(rows), in_c_order(ranks)};
    LayoutRef layout = dense_layout({rows.shape()[0], ranks.shape()[1]}, itemsize(rows.dtype));
    if (layout->size == 0) return empty(rows.device(), rows.dtype, std::move(layout));
    return dispatch(primitive::Call{{Routine::Select}, arrays, rows.dtype, std::move(layout)});
}

View flat_nonzero(const View& mask) {
    const View truths = in_c_order(reshape({as_dtype(mask, DType::Bool)}, {mask.size()}));
    const std::int64_t count = count_true(truths);
    LayoutRef layout = dense_layout({count}, itemsize(DType::Int64));
    if (count == 0) return empty(mask.device(), DType::Int64, std::move(layout));
    return dispatch(primitive::Call{{Routine::Nonzero}, {&truths, 1}, DType::Int64, std::move(layout)});
}

}  // namespace numfuse::np
