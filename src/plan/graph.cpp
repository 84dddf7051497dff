#include "plan/graph.h"

namespace numfuse {
namespace {

struct Window {
    Sizes shape;
    Access access;
};

/// Reads the sizes in the order in which the snapshot wrote them.
std::vector<Window> read_layouts(const Snapshot& snapshot, Tracer& tracer, int& position) {
    std::vector<Window> windows;
    for (const Layout* layout : snapshot.layouts) {
        Window& window = windows.emplace_back();
        window.access.offset = tracer.input(position++);
        for (Sizes* sizes : {&window.shape, &window.access.strides}) {
            for (int axis = 0; axis < layout->rank(); ++axis) sizes->push_back(tracer.input(position++));
        }
    }
    return windows;
}

Access broadcast(const Window& window, int rank) {
    Access access{window.access.offset, Sizes(rank)};
    for (int axis = 0; axis < window.shape.size(); ++axis) {
        if (window.shape[axis] != 1) access.strides[axis + rank - window.shape.size()] = window.access.strides[axis];
    }
    return access;
}

Sizes table_of(const Window& target, const Window& indices) {
    return {target.access.offset, indices.access.offset,    indices.shape[0],         target.shape[0],
            target.shape[1],      target.access.strides[0], target.access.strides[1], indices.access.strides[0]};
}

/// Leaves the vertex as few axes as its inputs allow. A join's axis, and a reduce's folded ones, stay apart.
void simplify(Vertex& vertex, int result_rank) {
    std::vector<Access*> accesses;
    for (Edge& edge : vertex.inputs) {
        if (edge.vertex >= 0) accesses.push_back(&edge.access);
    }
    const int rank = vertex.shape.size();
    AxisMask fences = result_rank < rank ? axis_bit(result_rank) : 0;
    if (vertex.kind == NodeKind::Join) fences = axis_bit(vertex.axis) | axis_bit(vertex.axis) << 1;

    const Axes positions = coalesce(vertex.shape, accesses, fences);
    if (vertex.kind == NodeKind::Join) vertex.axis = positions[vertex.axis];
    for (int axis = result_rank; axis < rank; ++axis) {
        if (positions[axis] >= 0) vertex.folded |= axis_bit(positions[axis]);
    }
}

}  // namespace

Graph::Graph(const Snapshot& snapshot, Tracer& tracer)
    : device(snapshot.nodes[0]->device), vertices(snapshot.nodes.size()) {
    int position = 0;
    int numbers = 0;
    const std::vector<Window> windows = read_layouts(snapshot, tracer, position);
    for (int i = 0; i < size(); ++i) {
        const Node& node = *snapshot.nodes[i];
        Vertex& vertex = vertices[i];
        vertex.claims = snapshot.claims[i];
        vertex.bytes = tracer.input(position++);
        if (!node.is_pending()) continue;

        vertex.kind = node.kind;
        vertex.op = node.op;
        vertex.dtype = node.dtype;
        vertex.direction = node.direction;
        vertex.plain = node.plain;
        vertex.pinned = node.pinned;
        vertex.needed_before = node.needed_before;
        vertex.axis = node.axis;
        vertex.in_order = node.in_order;
        const bool scatters = node.kind == NodeKind::Write && node.inputs.size() == 3;
        const auto window_of = [&](int input) -> const Window& { return windows[node.inputs[input].layout->mark]; };
        if (scatters) vertex.table = table_of(window_of(0), window_of(2));
        vertex.shape = (node.kind == NodeKind::Reduce ? window_of(0)
                        : scatters                    ? window_of(1)
                                                      : windows[node.layout->mark])
                           .shape;
        if (node.kind == NodeKind::Call) vertex.shape = {vertex.bytes / itemsize(node.dtype)};
        if (node.kind == NodeKind::Write) vertices[node.inputs[0].node->mark].overwritten_by = i;
        if (node.kind == NodeKind::Join) vertex.starts = {0};
        for (const Input& input : node.inputs) {
            if (!input.node) {
                vertex.inputs.push_back({-1, numbers++, input.dtype, {}});
                continue;
            }
            const Window& window = windows[input.layout->mark];
            const int rank = vertex.shape.size();
            const bool whole = node.kind == NodeKind::Call || (scatters && vertex.inputs.size() != 1);
            const bool opaque = whole || (node.kind == NodeKind::Gather && vertex.inputs.empty());
            vertex.inputs.push_back(
                {input.node->mark, -1, input.dtype, whole ? Access{0, Sizes(rank)} : broadcast(window, rank), opaque});
            if (node.kind == NodeKind::Join) vertex.starts.push_back(vertex.starts.back() + window.shape[node.axis]);
        }
        simplify(vertex, node.layout->rank());
    }
}

}  // namespace numfuse
