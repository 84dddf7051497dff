#include "array/accumulation.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "array/compose.h"
#include "array/creation.h"
#include "array/gather.h"
#include "array/loop.h"
#include "array/reshape.h"
#include "array/scatter.h"
#include "array/special_cases.h"
#include "array/strides.h"
#include "core/error.h"
#include "runtime/bounds.h"

namespace numfuse::np {
namespace {

constexpr std::int64_t kMostUnaryRepeats = 64;

View number(Device device, DType dtype, const Input& value) { return convert(value, dtype, device, scalar_layout()); }

void check_operand_shape(const Input* operand, const Dims& shape) {
    if (operand == nullptr || broadcasts_to(operand->layout().shape, shape)) return;
    fail(ErrorKind::Value, "array is not broadcastable to correct shape");
}

void update_in_place(Op op, const Array& target, Inputs inputs) {
    UfuncOptions options;
    options.out[0] = &target;
    options.casting = Casting::Unsafe;
    call_ufunc(Ufunc::of(op), inputs, options);
}

/// How often each index of the selection's occurs in it.
View repeats_of(const Selection& selection, const Dims& picked_shape) {
    Selection tally{{}, selection.picks};
    std::int64_t bytes = itemsize(DType::Int64);
    for (Pick& pick : tally.picks) {
        pick.among = make_layout(0, {pick.among->size}, {bytes});
        bytes *= pick.among->size;
    }
    const Device device = selection.rest.device();
    const LayoutRef layout = new_layout({bytes / itemsize(DType::Int64)}, DType::Int64, Order::C);
    tally.rest = {{convert(Input::weak_int(0), DType::Int64, device, layout).storage, scalar_layout(), DType::Int64}};
    scatter(Op::add, tally, picked_shape, number(device, DType::Int64, Input::weak_int(1)));
    return gather(tally);
}

/// Applies the op to each picked element as often as it is picked, and writes them all back.
bool repeat_at(Op op, const Selection& selection, const Dims& picked_shape) {
    const View repeats = reshape({repeats_of(selection, picked_shape)},
                                 spliced(Dims(selection.rest.rank(), 1), selection.position, picked_shape));
    const std::int64_t most = bounds_of(repeats).greatest;
    if (most > kMostUnaryRepeats) return false;
    View values = gather(selection);
    for (std::int64_t round = 0; round < most; ++round) {
        const View next = as_dtype(call_ufunc(op, std::array<Input, 1>{values}), values.dtype);
        const View is_due = map(Op::greater, DType::Int64, {repeats, Input::weak_int(round)});
        values = map(Op::where, values.dtype, {is_due, next, values});
    }
    scatter(Op::cast, selection, picked_shape, values);
    return true;
}

/// A product with a power of two rounds once, as `ldexp` does, so long as that power is a float64.
bool scale_at(const Selection& selection, const Dims& picked_shape, const View& exponents) {
    using Limits = std::numeric_limits<double>;
    const auto [least, greatest] = bounds_of(exponents);
    if (least < Limits::min_exponent - Limits::digits || greatest >= Limits::max_exponent) return false;
    scatter(Op::multiply, selection, picked_shape, map(Op::ldexp, DType::Float64, {Input::weak_float(1), exponents}));
    return true;
}

}  // namespace

bool update_at(Op op, Selection selection, const Input* operand) {
    const Array target = selection.rest;
    if (!target.writeable) fail(ErrorKind::Value, "array to perform in place operation on is read-only");
    const std::array<Input, 2> both{target, operand != nullptr ? *operand : target};
    const Inputs inputs(both.data(), info(op).arity);
    const Device device = common_device(info(op).name, inputs);
    const DType loop = choose_loop(Ufunc::of(op), inputs);
    if (selection.picks.empty()) {
        check_operand_shape(operand, target.shape());
        update_in_place(op, target, inputs);
        return true;
    }
    if (is_comparison(op) && is_special(op, loop, inputs)) return false;

    const Dims picked_shape = resolve_masks(selection);
    const Dims shape = spliced(target.shape(), selection.position, picked_shape);
    confine(selection);
    check_operand_shape(operand, shape);
    if (std::ranges::count(shape, 0) > 0) return true;
    if (operand == nullptr) return repeat_at(op, selection, picked_shape);

    if (op == Op::power) check_exponent(both[1], loop);
    const DType dtype = operand_dtype(op, loop, 1);
    const View values = operand->array != nullptr ? as_dtype(*operand->array, dtype) : number(device, dtype, both[1]);
    if (op == Op::ldexp) return scale_at(selection, picked_shape, values);
    scatter(op, selection, picked_shape, values);
    return true;
}

View count_bins(const View& bins, const View* weights, std::int64_t least_length) {
    const Device device = common_device("count", std::array<Input, 2>{bins, weights != nullptr ? *weights : bins});
    const auto [least, greatest] = bins.size() == 0 ? Bounds{0, -1} : bounds_of(bins);
    if (least < 0) fail(ErrorKind::Value, "'list' argument must have no negative elements");

    // NumPy gives integers for no bins, weights or not.
    const DType dtype = weights != nullptr && bins.size() != 0 ? DType::Float64 : DType::Int64;
    const std::int64_t length =
        std::max(least_length, std::min(greatest, std::numeric_limits<std::int64_t>::max() - 1) + 1);
    View totals = convert(Input::weak_int(0), dtype, device, new_layout({length}, dtype, Order::C));
    Selection selection = select_on_axis({totals}, bins, 0);
    selection.picks[0].range = Pick::Range::CountsFromStart;
    scatter(Op::add, selection, bins.shape(),
            weights != nullptr ? as_dtype(*weights, dtype) : number(device, dtype, Input::weak_int(1)));
    return totals;
}

}  // namespace numfuse::np
