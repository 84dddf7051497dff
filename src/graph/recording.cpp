#include "graph/recording.h"

#include <algorithm>

namespace numfuse {
namespace {

Ref<Node> make_node(NodeKind kind, Device device, DType dtype, const LayoutRef& layout) {
    return Ref<Node>::make(kind, device, dtype, layout, layout->size * itemsize(dtype));
}

/// The layout as it is read in a result of `rank` axes that are permuted by `order`.
LayoutRef aligned(const Layout& layout, const Axes& order) {
    Layout padded = layout;
    while (padded.rank() < order.size()) {
        padded.shape.insert(0, 1);
        padded.strides.insert(0, 0);
    }
    return permuted(padded, order);
}

/// `.real` and `.imag` of a pending array become ops, so that they fuse. Null for any other view.
Ref<Node> record_complex_part(const Ref<Node>& whole, const Layout& layout, DType dtype) {
    const int size = itemsize(whole->dtype);
    const auto is_whole = [size](std::int64_t stride) { return stride % size == 0; };
    if (whole->kind != NodeKind::Map || dtype != real_dtype(whole->dtype) || layout.offset % itemsize(dtype) != 0 ||
        !std::ranges::all_of(layout.strides, is_whole)) {
        return {};
    }
    Ref<Node> part = make_node(NodeKind::Map, whole->device, dtype, dense_layout(layout.shape, itemsize(dtype)));
    part->op = is_whole(layout.offset) ? Op::real : Op::imag;
    part->inputs.push_back(
        {whole, make_layout(layout.offset / size * size, layout.shape, layout.strides), {}, whole->dtype});
    return part;
}

bool is_reinterpreted(const View& view) {
    const Node& version = *view.storage->version();
    return version.is_pending() && version.dtype != view.dtype;
}

Input input_of(const View& view, LayoutRef layout) {
    const Ref<Node>& version = view.storage->version();
    if (is_reinterpreted(view)) {
        if (const Ref<Node> part = record_complex_part(version, *layout, view.dtype)) {
            return {part, part->layout, {}, view.dtype};
        }
    }
    return {version, std::move(layout), {}, view.dtype};
}

/// Reverses the axes along which the target runs backwards, in both layouts.
void make_ascending(Layout& target, Layout& value) {
    for (int axis = 0; axis < target.rank(); ++axis) {
        if (target.strides[axis] >= 0) continue;
        for (Layout* layout : {&target, &value}) {
            layout->offset += (layout->shape[axis] - 1) * layout->strides[axis];
            layout->strides[axis] = -layout->strides[axis];
        }
    }
}

Ref<Node> record_copy(Input input, const Dims& shape) {
    Ref<Node> copy =
        make_node(NodeKind::Map, input.node->device, input.dtype, dense_layout(shape, itemsize(input.dtype)));
    copy->inputs.push_back(std::move(input));
    return copy;
}

Input copied(Input input, const Dims& shape) {
    const Ref<Node> copy = record_copy(std::move(input), shape);
    return {copy, copy->layout, {}, copy->dtype};
}

Ref<Node> record_next_version(const View& target, Input value, const Dims& shape) {
    const Storage& storage = *target.storage;
    // The planner avoids an overlap by storing the node that reads the old version, so that must not be the write.
    if (value.node == storage.version()) value = copied(std::move(value), shape);
    Ref<Node> node = Ref<Node>::make(NodeKind::Write, storage.device(), target.dtype, target.layout, storage.bytes());
    node->pinned = storage.is_shared();
    node->inputs.push_back({storage.version(), target.layout, {}, target.dtype});
    node->inputs.push_back(std::move(value));
    return node;
}

Ref<Node> record_rearranged_map(Op op, Device device, DType dtype, const Layout& layout,
                                std::span<const Operand> operands) {
    const Axes order = memory_order(layout);
    SmallVector<Input, 2> inputs;
    for (const auto& [array, number, operand_dtype] : operands) {
        inputs.push_back(array == nullptr ? Input{{}, {}, number, operand_dtype}
                                          : input_of(*array, aligned(*array->layout, order)));
    }
    Ref<Node> node = make_node(NodeKind::Map, device, dtype, permuted(layout, order));
    node->op = op;
    node->inputs = std::move(inputs);
    return node;
}

}  // namespace

Ref<Node> record_iota(Device device, const LayoutRef& layout) {
    return make_node(NodeKind::Iota, device, DType::Int64, layout);
}

Ref<Node> record_map(Op op, Device device, DType dtype, const LayoutRef& layout, std::span<const Operand> operands) {
    const auto is_plain = [](const Operand& operand) {
        return operand.array == nullptr || !is_reinterpreted(*operand.array);
    };
    if (!is_c_contiguous(*layout, itemsize(dtype)) || !std::ranges::all_of(operands, is_plain)) {
        return record_rearranged_map(op, device, dtype, *layout, operands);
    }
    // Most of the cost of a small array's op is here, so the inputs are written in place.
    Ref<Node> node = make_node(NodeKind::Map, device, dtype, layout);
    node->op = op;
    for (const Operand& operand : operands) {
        Input& input = node->inputs.grow();
        input.dtype = operand.dtype;
        if (operand.array == nullptr) {
            input.number = operand.number;
        } else {
            input.node = operand.array->storage->version();
            input.layout = operand.array->layout;
        }
    }
    return node;
}

Ref<Node> record_join(std::span<const View> pieces, int axis, const LayoutRef& layout) {
    const Axes order = memory_order(*layout);
    SmallVector<Input, 2> inputs;
    for (const View& piece : pieces) {
        if (piece.size() > 0) inputs.push_back(input_of(piece, permuted(*piece.layout, order)));
    }
    const NodeKind kind = inputs.size() == 1 ? NodeKind::Map : NodeKind::Join;
    Ref<Node> node = make_node(kind, pieces[0].device(), pieces[0].dtype, permuted(*layout, order));
    node->axis = static_cast<std::uint8_t>(std::ranges::find(order, axis) - order.begin());
    node->inputs = std::move(inputs);
    return node;
}

Ref<Node> record_reduce(const View& array, const Reduction& reduction) {
    const Dims& shape = reduction.input->shape;
    const LayoutRef layout =
        dense_layout(Dims(shape.begin(), shape.begin() + reduction.kept_rank), itemsize(array.dtype));
    Input input = input_of(array, reduction.input);
    Ref<Node> node = make_node(NodeKind::Reduce, array.device(), array.dtype, layout);
    node->op = reduction.op;
    node->direction = reduction.direction;
    node->plain = reduction.plain;
    node->inputs.push_back(std::move(input));
    return node;
}

Ref<Node> record_write(const View& target, const View& value) {
    const Axes order = memory_order(*target.layout);
    Layout place = *permuted(*target.layout, order);
    Layout source = *aligned(*value.layout, order);
    make_ascending(place, source);

    Storage& storage = *target.storage;
    Input input = input_of(value, LayoutRef::make(source));
    if (!storage.is_shared() && place.size * itemsize(target.dtype) == storage.bytes() &&
        is_c_contiguous(place, itemsize(target.dtype))) {
        return record_copy(std::move(input), place.shape);
    }
    return record_next_version({target.storage, LayoutRef::make(place), target.dtype}, std::move(input), place.shape);
}

Ref<Node> record_gather(const View& array, const View& offsets, const LayoutRef& layout) {
    const Axes order = memory_order(*layout);
    Input moves = input_of(offsets, aligned(*offsets.layout, order));
    Ref<Node> node = make_node(NodeKind::Gather, array.device(), array.dtype, permuted(*layout, order));
    node->inputs.push_back({array.storage->version(), permuted(*array.layout, order), {}, array.dtype});
    node->inputs.push_back(std::move(moves));
    return node;
}

Ref<Node> record_scatter(Op op, const View& target, const View& indices, const View& values, bool in_order) {
    Input rows = input_of(indices, indices.layout);
    if (indices.storage == target.storage || !is_aligned(indices)) rows = copied(std::move(rows), indices.shape());
    Ref<Node> node = record_next_version(target, input_of(values, values.layout), values.shape());
    node->op = op;
    node->in_order = in_order;
    node->inputs.push_back(std::move(rows));
    return node;
}

Ref<Node> record_call(const Recipe& recipe, std::span<const View> arrays, DType dtype, const LayoutRef& layout) {
    SmallVector<Input, 2> inputs;
    for (const View& array : arrays) {
        Input input = input_of(array, array.layout);
        inputs.push_back(is_aligned(array) ? std::move(input) : copied(std::move(input), array.shape()));
    }
    Ref<Node> node = make_node(NodeKind::Call, arrays[0].device(), dtype, layout);
    node->recipe = std::make_unique<const Recipe>(recipe);
    node->inputs = std::move(inputs);
    return node;
}

bool is_aligned(const View& view) {
    const auto fits = [&](std::int64_t bytes) { return bytes % alignment(view.dtype) == 0; };
    const auto start = reinterpret_cast<std::intptr_t>(view.storage->version()->buffer.data());
    return fits(start + view.layout->offset) && std::ranges::all_of(view.layout->strides, fits);
}

bool covers_storage(const View& view) {
    const int size = itemsize(view.dtype);
    if (view.size() * size != view.storage->bytes()) return false;
    return is_c_contiguous(*view.layout, size) ||
           is_c_contiguous(*permuted(*view.layout, memory_order(*view.layout)), size);
}

}  // namespace numfuse
