#include "array/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "array/compose.h"
#include "array/ordering.h"
#include "array/reduction.h"
#include "array/reshape.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"
#include "runtime/bounds.h"
#include "runtime/evaluate.h"
#include "runtime/host.h"
#include "runtime/trace.h"

namespace numfuse::np {
namespace {

using enum Subscript::Kind;

constexpr Subscript kWholeAxis{Slice, 0, std::numeric_limits<std::int64_t>::max(), 1};

bool is_array(const KeyItem& item) { return static_cast<bool>(item.array.storage); }

int axes_named(const KeyItem& item) {
    if (is_array(item)) return item.array.dtype == DType::Bool ? item.array.rank() : 1;
    return item.subscript.kind == Integer || item.subscript.kind == Slice ? 1 : 0;
}

LayoutRef axes_of(const Layout& layout, int first, int count) {
    const auto part = [&](const Dims& all) { return Dims(all.begin() + first, all.begin() + first + count); };
    return make_layout(0, part(layout.shape), part(layout.strides));
}

LayoutRef without_axes(const Layout& layout, AxisMask axes) {
    Dims shape;
    Dims strides;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        if (has_axis(axes, axis)) continue;
        shape.push_back(layout.shape[axis]);
        strides.push_back(layout.strides[axis]);
    }
    return make_layout(layout.offset, std::move(shape), std::move(strides));
}

/// The view that the key gives with whole slices in place of its arrays.
Array basic_part(const Array& array, std::span<const KeyItem> key) {
    SmallVector<Subscript, 4> basic;
    for (const KeyItem& item : key) {
        if (is_array(item)) {
            basic.resize(basic.size() + axes_named(item), kWholeAxis);
        } else {
            basic.push_back(item.subscript);
        }
    }
    return index(array, {basic.begin(), basic.end()});
}

/// Beside an array, an integer counts as one too.
bool are_arrays_adjacent(std::span<const KeyItem> key) {
    const auto is_advanced = [](const KeyItem& item) { return is_array(item) || item.subscript.kind == Integer; };
    const auto after = std::find_if_not(std::ranges::find_if(key, is_advanced), key.end(), is_advanced);
    return std::none_of(after, key.end(), is_advanced);
}

void check_mask_shape(const Pick& pick) {
    for (int axis = 0; axis < pick.indices.rank(); ++axis) {
        const std::int64_t extent = pick.indices.shape()[axis];
        if (extent == pick.among->shape[axis] || extent == 0) continue;
        fail(ErrorKind::Index, "boolean index did not match indexed array along axis ", pick.axis + axis,
             "; size of axis is ", pick.among->shape[axis], " but size of corresponding boolean axis is ", extent);
    }
}

Selection checked_for_device(Selection selection) {
    for (const Pick& pick : selection.picks) common_device("index", std::array<Input, 2>{selection.rest, pick.indices});
    return selection;
}

[[noreturn]] void refuse_shapes(std::span<const Pick> picks) {
    std::string shapes;
    for (const Pick& pick : picks) {
        const int arrays = pick.indices.rank() == 0 ? 0 : std::max(pick.among->rank(), 1);
        for (int i = 0; i < arrays; ++i) shapes += shape_text(pick.indices.shape()) + " ";
    }
    fail(ErrorKind::Index, "shape mismatch: indexing arrays could not be broadcast together with shapes ", shapes);
}

/// `x[mask] = f(x[mask], y[mask])` counts and lists the mask once.
View remembered_positions(const View& mask) {
    constexpr std::int64_t kMostRemembered = 1 << 20;
    if (const auto& facts = mask.storage->version()->facts; facts && facts->mask && *facts->mask == *mask.layout)
        return *static_cast<const View*>(facts->true_positions.get());
    View positions = flat_nonzero(mask);
    if (positions.size() > kMostRemembered || mask.storage->is_shared()) return positions;
    evaluate(*positions.storage);  // While pending, it would keep the mask alive, which keeps it alive.
    IndexFacts& facts = mask.storage->version()->index_facts();
    facts.mask = mask.layout;
    facts.true_positions = std::make_shared<View>(positions);
    return positions;
}

View true_positions(const Pick& mask) {
    if (!mask.true_count.has_value()) return remembered_positions(mask.indices);
    const View flat = in_c_order(reshape({mask.indices}, {mask.indices.size()}));
    return create(primitive::Call{
        {Routine::Nonzero}, {&flat, 1}, DType::Int64, dense_layout({*mask.true_count}, itemsize(DType::Int64))});
}

View integer_map(Op op, const View& integers, std::int64_t number) {
    return map(op, DType::Int64, {integers, Input::weak_int(number)});
}

/// Few processors multiply vectors of int64 in one step.
View scaled(const View& integers, std::int64_t factor) {
    const auto bits = static_cast<std::uint64_t>(factor);
    return std::has_single_bit(bits) ? integer_map(Op::left_shift, integers, std::countr_zero(bits))
                                     : integer_map(Op::multiply, integers, factor);
}

[[noreturn]] void refuse_indices(const Pick& pick) {
    const std::int64_t extent = pick.among->size;
    const View all = as_dtype(ravel({pick.indices}, Order::K), DType::Int64);
    const View is_outside = map(Op::logical_or, DType::Bool,
                                {integer_map(Op::less, all, -extent), integer_map(Op::greater_equal, all, extent)});
    const View first = find_extreme(Op::maximum, is_outside, {});
    const auto place = read_element(first, first.layout->offset).as<std::int64_t>();
    refuse_position(read_element(all, flat_offset(*all.layout, place)).as<std::int64_t>(), pick.axis, extent);
}

void confine(Pick& pick, IndexMode mode) {
    const std::int64_t extent = pick.among->size;
    pick.range = Pick::Range::CountsFromStart;
    if (mode == IndexMode::Wrap) {
        pick.indices = integer_map(Op::remainder, pick.indices, extent);
    } else if (mode == IndexMode::Clip) {
        pick.indices = map(Op::clip, DType::Int64, {pick.indices, Input::weak_int(0), Input::weak_int(extent - 1)});
    } else if (Trace* trace = Trace::active();
               trace != nullptr && trace->check_later(as_dtype(pick.indices, DType::Int64), pick.axis, extent)) {
        // Until the check has been made, a bad index must do no harm.
        pick.indices =
            map(Op::clip, DType::Int64, {pick.indices, Input::weak_int(-extent), Input::weak_int(extent - 1)});
        pick.range = Pick::Range::MayCountFromEnd;
    } else {
        const auto [least, greatest] = bounds_of(pick.indices);
        if (least < -extent || greatest >= extent) refuse_indices(pick);
        if (least < 0) pick.range = Pick::Range::MayCountFromEnd;
    }
}

View positions_from_start(const Pick& pick) {
    View positions = as_dtype(pick.indices, DType::Int64);
    if (pick.range == Pick::Range::CountsFromStart) return positions;
    const View wrapped = integer_map(Op::add, positions, pick.among->size);
    return map(Op::where, DType::Int64, {integer_map(Op::less, positions, 0), wrapped, positions});
}

}  // namespace

Selection select(const Array& array, std::span<const KeyItem> key) {
    const Array kept = basic_part(array, key);
    int unnamed = array.rank();
    for (const KeyItem& item : key) unnamed -= axes_named(item);

    Selection selection;
    AxisMask picked = 0;
    int axis = 0;
    int kept_axis = 0;
    for (const KeyItem& item : key) {
        const Subscript::Kind kind = is_array(item) ? Slice : item.subscript.kind;
        const int count = kind == Ellipsis ? unnamed : axes_named(item);
        if (is_array(item)) {
            if (selection.picks.empty() && are_arrays_adjacent(key)) selection.position = kept_axis;
            selection.picks.push_back({item.array, axes_of(*kept.layout, kept_axis, count), axis});
            selection.picks.back().true_count = item.true_count;
            if (selection.picks.back().is_mask()) check_mask_shape(selection.picks.back());
            for (int i = 0; i < count; ++i) picked |= axis_bit(kept_axis + i);
        }
        axis += count;
        if (kind != Integer) kept_axis += kind == NewAxis ? 1 : count;
    }
    selection.rest = with_layout(kept, without_axes(*kept.layout, picked));
    selection.is_full_mask = key.size() == 1 && key[0].array.dtype == DType::Bool && is_array(key[0]) && unnamed == 0;
    return checked_for_device(std::move(selection));
}

Selection select_on_axis(const Array& array, const View& indices, int axis) {
    const Array rest = with_layout(array, without_axes(*array.layout, axis_bit(axis)));
    return checked_for_device({rest, {{indices, axes_of(*array.layout, axis, 1), axis}}, axis});
}

Selection select_flat(const Array& array, const View& indices) {
    const Array first = with_layout(array, make_layout(array.layout->offset, {}, {}));
    return checked_for_device({first, {{indices, axes_of(*array.layout, 0, array.rank())}}});
}

Selection select_along_axis(const Array& array, const View& indices, int axis) {
    const Layout& layout = *array.layout;
    Selection selection{with_layout(array, make_layout(layout.offset, {}, {}))};
    for (int along = 0; along < layout.rank(); ++along) {
        selection.picks.push_back(
            along == axis ? Pick{indices, axes_of(layout, axis, 1), axis}
                          : pick_all(array.device(), layout.shape[along], layout.strides[along], along, layout.rank()));
    }
    return checked_for_device(std::move(selection));
}

Dims resolve_masks(Selection& selection) {
    Dims shape;
    for (Pick& pick : selection.picks) {
        if (!pick.is_mask()) continue;
        pick.indices = true_positions(pick);
        pick.range = Pick::Range::CountsFromStart;
    }
    for (const Pick& pick : selection.picks) {
        while (shape.size() < pick.indices.rank()) shape.insert(0, 1);
        std::int64_t* wanted = shape.end() - pick.indices.rank();
        for (const std::int64_t extent : pick.indices.shape()) {
            if (*wanted == 1) *wanted = extent;
            if (extent != *wanted++ && extent != 1) refuse_shapes(selection.picks);
        }
    }
    if (const int rank = shape.size() + selection.rest.rank(); rank > kMaxRank) {
        fail(ErrorKind::Index, "number of dimensions must be within [0, ", kMaxRank, "], indexing result would have ",
             rank);
    }
    check_shape(spliced(selection.rest.shape(), 0, shape));
    return shape;
}

Dims spliced(const Dims& around, int position, const Dims& inner) {
    Dims all = around;
    for (const std::int64_t item : inner) all.insert(position++, item);
    return all;
}

void confine(Selection& selection, IndexMode mode) {
    // NumPy checks no array when they broadcast to nothing, but for one that is a lone integer.
    const bool picks_none =
        std::ranges::any_of(selection.picks, [](const Pick& pick) { return pick.indices.size() == 0; });
    for (Pick& pick : selection.picks) {
        if (pick.range == Pick::Range::Unchecked && (!picks_none || pick.indices.rank() == 0)) confine(pick, mode);
    }
}

View picked_offsets(std::span<const Pick> picks, std::int64_t unit) {
    View total;
    for (const Pick& pick : picks) {
        Runs runs = runs_of(*pick.among, Order::C);
        if (runs.empty()) runs.push_back({1, 0});
        View outer = positions_from_start(pick);
        for (; !runs.empty(); runs.pop_back()) {
            const auto [count, stride] = runs.back();
            View term = runs.size() == 1 ? outer : integer_map(Op::remainder, outer, count);
            if (runs.size() > 1) outer = integer_map(Op::floor_divide, outer, count);
            if (stride != unit) term = scaled(term, stride / unit);
            total = total.storage ? map(Op::add, DType::Int64, {total, term}) : std::move(term);
        }
    }
    return total;
}

Pick pick_all(Device device, std::int64_t extent, std::int64_t stride, int place, int rank) {
    Dims shape(rank, 1);
    shape[place] = extent;
    return {reshape({dispatch(primitive::Iota{device, extent})}, shape), make_layout(0, {extent}, {stride}), place,
            Pick::Range::CountsFromStart};
}

}  // namespace numfuse::np
