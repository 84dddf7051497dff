#include "plan/hoist.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace numfuse {
namespace {

/// The vertices that a kernel stores, computes or loads, but for arrays that nothing here frees or changes.
std::vector<int> vertices_met(const Graph& graph, const Fusion& fusion, int kernel, std::vector<int>& last_met_by) {
    std::vector<int> met = fusion.kernels[kernel].stored;
    for (std::size_t i = 0; i < met.size(); ++i) {  // The list grows.
        if (fusion.homes[met[i]] >= 0 && fusion.homes[met[i]] != kernel) continue;
        for (const Edge& edge : graph[met[i]].inputs) {
            if (edge.vertex < 0 || std::exchange(last_met_by[edge.vertex], kernel) == kernel) continue;
            const Vertex& input = graph[edge.vertex];
            if (input.kind != NodeKind::Data || !input.claims.held || input.overwritten_by >= 0) {
                met.push_back(edge.vertex);
            }
        }
    }
    return met;
}

/// Whether it reads a routine's result, and all that it stores replaces old arrays.
bool is_update(const Graph& graph, const std::vector<int>& stored, const std::vector<int>& met) {
    const auto is_routine = [&](int vertex) { return graph[vertex].kind == NodeKind::Call; };
    const auto replaces_one = [&](int vertex) {
        const Vertex& self = graph[vertex];
        return !is_routine(vertex) && (self.claims.held || self.claims.requested) &&
               std::ranges::any_of(
                   met, [&](int old) { return graph[old].kind == NodeKind::Data && graph[old].bytes == self.bytes; });
    };
    return std::ranges::any_of(met, is_routine) && std::ranges::all_of(stored, replaces_one);
}

void renumber(Fusion& fusion, const std::vector<int>& order) {
    std::vector<Fusion::Kernel> kernels;
    for (const int old : order) {
        const int number = static_cast<int>(kernels.size());
        const Fusion::Kernel& kernel = kernels.emplace_back(std::move(fusion.kernels[old]));
        for (const int part : kernel.parts) fusion.parts[part].kernel = number;
        for (const int vertex : kernel.stored) fusion.homes[vertex] = number;
    }
    fusion.kernels = std::move(kernels);
}

}  // namespace

void hoist_updates(const Graph& graph, Fusion& fusion) {
    if (std::ranges::count(graph.vertices, NodeKind::Call, &Vertex::kind) < 2) return;
    const int count = static_cast<int>(fusion.kernels.size());
    std::vector<int> anchors(count);  // The kernel that each is to follow at once: itself, if it stays.
    std::vector<int> latest_anchors(graph.size(), count);
    std::vector<int> last_met_by(graph.size(), -1);
    for (int kernel = count - 1; kernel >= 0; --kernel) {
        const std::vector<int> met = vertices_met(graph, fusion, kernel, last_met_by);
        int& anchor = anchors[kernel] = is_update(graph, fusion.kernels[kernel].stored, met) ? count : kernel;
        for (const int vertex : met) anchor = std::min(anchor, latest_anchors[vertex]);
        for (const int vertex : met) latest_anchors[vertex] = anchor;
    }
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int kernel) { return anchors[kernel]; });
    renumber(fusion, order);
}

}  // namespace numfuse
