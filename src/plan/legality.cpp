#include "plan/legality.h"

#include <algorithm>

namespace numfuse {
namespace {

/// A row in shorter pieces than this is moved more slowly than a map would read it again.
constexpr std::int64_t kShortestFusedPiece = 256;

/// The indices of a reduce's input, laid out with the kept axes first, at element `within` of each result's row.
std::optional<Access> read_of_row(const Vertex& reduce, Part& part, const Access& result, Access within) {
    const Size length = reduce.fold_length();
    within.offset += result.offset * length;
    for (int axis = 0; axis < part.rank(); ++axis) within.strides[axis] += result.strides[axis] * length;
    const auto index = part.unravel(within, reduce.shape, itemsize(reduce.dtype));
    if (!index) return std::nullopt;
    return compose(reduce.inputs[0].access, *index, part.rank());
}

void set_rows(const Vertex& reduce, Part& part, AxisMask inner) {
    part.inner = inner;
    part.direction = reduce.direction;
    part.results = reduce.size();
    part.plain = reduce.plain;
    if (!part.outputs.empty() && part.outputs[0].access.moves_along(inner)) {
        for (Use& use : part.uses) use.per_point = true;
    }
}

bool has_rows_of(const Vertex& reduce, const Part& part) {
    return part.inner != 0 && part.direction == reduce.direction &&
           product(part.extents, part.inner) == reduce.fold_length() && part.results == reduce.size();
}

std::optional<Expansion> fold(const Vertex& reduce, Part& part, int use) {
    if (!adopt_rows(reduce, part, use)) return std::nullopt;
    const Access within = dense_access(part.extents, itemsize(reduce.dtype), part.inner);
    auto read = read_of_row(reduce, part, part.uses[use].access, within);
    if (!read) return std::nullopt;
    return Expansion{Use::Form::Folded, {{0, std::move(*read)}}};
}

std::optional<Expansion> unroll(const Vertex& reduce, Part& part, int use) {
    Expansion expansion{Use::Form::Unrolled, {}};
    for (std::int64_t k = 0, length = reduce.fold_length().fix(); k < length; ++k) {
        auto read = read_of_row(reduce, part, part.uses[use].access, {k * itemsize(reduce.dtype), Sizes(part.rank())});
        if (!read) return std::nullopt;
        expansion.reads.push_back({0, std::move(*read)});
    }
    return expansion;
}

std::optional<Expansion> expand_reduce(const Vertex& reduce, Part& part, int use, bool may_fold) {
    if (may_fold && reduce.fold_length() > kTinyExtent) {
        if (auto folded = fold(reduce, part, use)) return folded;
    }
    return reduce.fold_length() <= kSequentialFold ? unroll(reduce, part, use) : std::nullopt;
}

int piece_at(const Vertex& join, Size position) {
    return static_cast<int>(std::upper_bound(join.starts.begin(), join.starts.end(), position) - join.starts.begin()) -
           1;
}

std::optional<Expansion> choose_piece(const Vertex& join, const Part& part, std::vector<Access> index) {
    const auto [least, greatest] = bounds(index[join.axis], part.extents);
    const int piece = piece_at(join, least);
    if (greatest >= join.starts[piece + 1]) return std::nullopt;
    index[join.axis].offset = index[join.axis].offset - join.starts[piece];
    return Expansion{Use::Form::Chosen, {{piece, compose(join.inputs[piece].access, index, part.rank())}}};
}

}  // namespace

std::optional<Expansion> expand(const Vertex& vertex, Part& part, int use, bool may_fold) {
    if (vertex.kind == NodeKind::Reduce) return expand_reduce(vertex, part, use, may_fold);
    auto index = part.unravel(part.uses[use].access, vertex.shape, itemsize(vertex.dtype));
    if (!index) return std::nullopt;
    if (vertex.kind == NodeKind::Join) return choose_piece(vertex, part, std::move(*index));

    Expansion expansion{Use::Form::Computed, {}};
    if (vertex.kind == NodeKind::Iota) expansion.form = Use::Form::Index;
    if (vertex.kind == NodeKind::Gather) expansion.form = Use::Form::Gathered;
    for (int input = 0; input < vertex.inputs.size(); ++input) {
        expansion.reads.push_back({input, compose(vertex.inputs[input].access, *index, part.rank())});
    }
    return expansion;
}

bool adopt_rows(const Vertex& reduce, Part& part, int use) {
    if (part.sealed) return false;
    AxisMask constant = 0;
    for (int axis = 0; axis < part.rank(); ++axis) {
        if (part.uses[use].access.strides[axis] == 0 && part.extents[axis] != 1) constant |= axis_bit(axis);
    }
    const Size length = reduce.fold_length();
    const auto is_resident = [&] { return length <= longest_resident_row(reduce.direction); };
    if (part.inner != 0) {
        return constant == part.inner && has_rows_of(reduce, part) && (!part.uses[use].per_point || is_resident());
    }
    if (constant == 0) {
        part.append_axis(length);
        set_rows(reduce, part, axis_bit(part.rank() - 1));
        return true;
    }
    // The part's own outputs run fastest along its last axis, and so should the reduction's input.
    const Direction direction = has_axis(constant, part.rank() - 1) ? Direction::Along : Direction::Across;
    if (direction != reduce.direction || product(part.extents, constant) != length || !is_resident()) return false;
    if (direction == Direction::Along && !reduce.plain && part.extents.back() < kShortestFusedPiece) return false;
    set_rows(reduce, part, constant);
    return true;
}

std::optional<Access> lay_over(const Vertex& vertex, Part& part) {
    if (part.sealed) return std::nullopt;
    const int size = itemsize(vertex.dtype);
    if (vertex.fold_length() > kTinyExtent) {
        if (product(part.extents) != product(vertex.shape)) return std::nullopt;
        if (part.inner == 0) {
            const bool across = is_across(vertex.direction);
            const auto last = part.trailing_axes(across ? vertex.size() : vertex.fold_length());
            if (!last || !vertex.plain) return std::nullopt;
            set_rows(vertex, part, across ? (axis_bit(part.rank()) - 1) & ~*last : *last);
        }
        if (product(part.extents, ~part.inner) != vertex.size()) return std::nullopt;
        return dense_access(part.extents, size, ~part.inner);
    }
    if (!part.plain || part.has_idle_rows() || product(part.extents) != vertex.size()) return std::nullopt;
    const AxisMask fast = is_across(part.direction) ? ~part.inner : part.inner;
    Access access = dense_access(part.extents, size, fast);
    const Access slow = dense_access(part.extents, product(part.extents, fast) * size, ~fast);
    for (int axis = 0; axis < part.rank(); ++axis) access.strides[axis] += slow.strides[axis];
    return access;
}

std::optional<Access> lay_over_rows(const Vertex& map, const Vertex& reduce, const Part& part) {
    if (!has_rows_of(reduce, part) || product(part.extents, ~part.inner) != map.size()) return std::nullopt;
    return dense_access(part.extents, itemsize(map.dtype), ~part.inner);
}

AxisMask sharing_axes(const Part& part, const Access& access) {
    if (!access.moves_along(part.inner)) return 0;
    AxisMask sharing = 0;
    AxisMask shared_before = 0;
    for (int axis = 0; axis < part.rank(); ++axis) {
        if (has_axis(part.inner, axis) || part.extents[axis] == 1) continue;
        if (access.strides[axis] == 0) sharing |= axis_bit(axis);
        for (const Output& output : part.outputs) {
            if (output.is_shared && output.access.strides[axis] == 0) shared_before |= axis_bit(axis);
        }
    }
    return sharing != 0 && product(part.extents, sharing | shared_before) <= kTinyExtent ? sharing : 0;
}

std::optional<Seam> find_seam(const Vertex& join, Part& part, int use) {
    if (part.sealed || part.uses[use].opaque) return std::nullopt;
    const auto index = part.unravel(part.uses[use].access, join.shape, itemsize(join.dtype));
    if (!index) return std::nullopt;
    const Access& along = (*index)[join.axis];
    const int axis = static_cast<int>(std::ranges::find_if(along.strides, [](Size step) { return step != 0; }) -
                                      along.strides.begin());
    if (axis == part.rank() || has_axis(part.inner, axis) || along.moves_along(~axis_bit(axis))) return std::nullopt;

    const int piece = piece_at(join, along.offset);
    const Size step = along.strides[axis];
    const Size room = step > 0 ? join.starts[piece + 1] - 1 - along.offset : along.offset - join.starts[piece];
    const Size position = room / abs(step) + 1;
    return position < part.extents[axis] ? std::optional(Seam{axis, position}) : std::nullopt;
}

bool is_stored_at(const Graph& graph, int vertex, const Part& part, const Access& access, DType dtype) {
    const auto matches = [&](const Output& output) {
        return output.vertex == vertex && output.access == access && !output.is_shared;
    };
    return itemsize(dtype) == itemsize(graph[vertex].dtype) && std::ranges::any_of(part.outputs, matches);
}

bool is_safe_beside(const Graph& graph, int write, const Part& part, const Access& access, DType dtype) {
    const Vertex& vertex = graph[write];
    if (vertex.scatters()) return false;
    return is_stored_at(graph, write, part, access, dtype) ||
           are_disjoint({vertex.inputs[0].access, vertex.shape, itemsize(vertex.dtype)},
                        {access, part.extents, itemsize(dtype)});
}

}  // namespace numfuse
