#include "plan/buffers.h"

#include <algorithm>
#include <limits>

#include "plan/legality.h"
#include "plan/profit.h"

namespace numfuse {
namespace {

/// For each vertex, the kernel after which nothing refers to it; -1 if it outlives them all. This follows the graph
/// and not the loads, so that the nodes left pending are whole if a later kernel fails to get memory.
std::vector<int> find_deaths(const Graph& graph, const Fusion& fusion) {
    std::vector<int> deaths(graph.size(), std::numeric_limits<int>::max());
    for (int vertex = 0; vertex < graph.size(); ++vertex) {
        if (graph[vertex].claims.held) deaths[vertex] = -1;
        const int reads_until = fusion.homes[vertex] >= 0 ? fusion.homes[vertex] : deaths[vertex];
        for (const Edge& edge : graph[vertex].inputs) {
            if (edge.vertex >= 0) deaths[edge.vertex] = std::min(deaths[edge.vertex], reads_until);
        }
    }
    return deaths;
}

template <class Test>
bool all_loads(const Fusion& fusion, int kernel, int vertex, Test test) {
    return std::ranges::all_of(fusion.kernels[kernel].parts, [&](int index) {
        const Part& part = fusion.parts[index];
        return std::ranges::all_of(
            part.uses, [&](const Use& use) { return use.vertex != vertex || (!use.opaque && test(part, use)); });
    });
}

/// Has the write's kernel begin by copying these elements of the old version.
void add_copy(const Graph& graph, Fusion& fusion, int write, DType dtype, const Sizes& extents, const Access& place) {
    if (product(extents) == 0) return;
    Part part{.kernel = fusion.homes[write], .extents = extents};
    part.uses.push_back(
        {.vertex = graph[write].inputs[0].vertex, .dtype = dtype, .access = place, .form = Use::Form::Loaded});
    part.outputs.push_back({write, place, 0});
    std::vector<int>& parts = fusion.kernels[part.kernel].parts;
    parts.insert(parts.begin(), static_cast<int>(fusion.parts.size()));
    fusion.parts.push_back(std::move(part));
}

void copy_unwritten(const Graph& graph, Fusion& fusion, int write) {
    const Vertex& self = graph[write];
    const DType dtype = self.bytes % itemsize(self.dtype) == 0 ? self.dtype : DType::UInt8;
    const int size = itemsize(dtype);
    if (!prefers_second_buffer(self)) return add_copy(graph, fusion, write, dtype, {self.bytes / size}, {0, {size}});

    // Along each axis, from the fastest, there is a gap between one written slab and the next.
    const Access& place = self.inputs[0].access;
    Size span = size;
    for (int axis = self.shape.size() - 1; axis >= 0; --axis) {
        Sizes extents(self.shape.begin(), self.shape.begin() + axis);
        Access gaps{place.offset + span, Sizes(place.strides.begin(), place.strides.begin() + axis + 1)};
        extents.push_back(self.shape[axis] - 1);
        extents.push_back((place.strides[axis] - span) / size);
        gaps.strides.push_back(size);
        add_copy(graph, fusion, write, dtype, extents, gaps);
        span += place.strides[axis] * (self.shape[axis] - 1);
    }
    // The elements before the first slab and after the last are two rows of one copy, if they are equally many.
    const Size end = place.offset + span;
    if (place.offset == self.bytes - end)
        return add_copy(graph, fusion, write, dtype, {2, place.offset / size}, {0, {end, size}});
    add_copy(graph, fusion, write, dtype, {place.offset / size}, {0, {size}});
    add_copy(graph, fusion, write, dtype, {(self.bytes - end) / size}, {end, {size}});
}

class Assigner {
  public:
    Assigner(const Graph& graph, Fusion& fusion)
        : graph_(graph), fusion_(fusion), deaths_(find_deaths(graph, fusion)) {}

    int base_if_reusable(int write) {
        const int kernel = fusion_.homes[write];
        const int base = graph_[write].inputs[0].vertex;
        const auto is_safe = [&](const Part& part, const Use& use) {
            return is_safe_beside(graph_, write, part, use.access, use.dtype);
        };
        if (graph_[write].pinned || (deaths_[base] == kernel && all_loads(fusion_, kernel, base, is_safe))) return base;
        copy_unwritten(graph_, fusion_, write);
        return -1;
    }

    /// An input that dies in this kernel, and is read only where the vertex is stored. One that was there before the
    /// plan is best: an update then stays in its array's memory, and a replay sets none aside for it.
    int take_dying_input(int vertex) {
        const int kernel = fusion_.homes[vertex];
        const auto is_in_step = [&](const Part& part, const Use& use) {
            return is_stored_at(graph_, vertex, part, use.access, use.dtype);
        };
        int taken = -1;
        for (const Use& use : fusion_.parts[fusion_.kernels[kernel].parts.back()].uses) {
            const int input = use.vertex;
            if (use.form != Use::Form::Loaded || deaths_[input] != kernel || graph_[input].overwritten_by >= 0)
                continue;
            if (graph_[input].bytes != graph_[vertex].bytes || !all_loads(fusion_, kernel, input, is_in_step)) continue;
            if (taken < 0 || (graph_[input].kind == NodeKind::Data && graph_[taken].kind != NodeKind::Data))
                taken = input;
        }
        if (taken >= 0) deaths_[taken] = -1;
        return taken;
    }

  private:
    const Graph& graph_;
    Fusion& fusion_;
    std::vector<int> deaths_;
};

}  // namespace

std::vector<int> assign_buffers(const Graph& graph, Fusion& fusion) {
    Assigner assigner(graph, fusion);
    std::vector<int> donors(graph.size(), -1);
    for (int vertex = graph.size() - 1; vertex >= 0; --vertex) {
        if (fusion.homes[vertex] < 0) continue;
        const bool is_write = graph[vertex].kind == NodeKind::Write;
        donors[vertex] = is_write ? assigner.base_if_reusable(vertex) : assigner.take_dying_input(vertex);
    }
    return donors;
}

}  // namespace numfuse
