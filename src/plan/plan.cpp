#include "plan/plan.h"

#include <algorithm>
#include <ranges>

#include "plan/buffers.h"
#include "plan/fuse.h"
#include "plan/hoist.h"
#include "plan/lower.h"

namespace numfuse {

Plan::Plan(const Snapshot& snapshot, bool fast_math) {
    Tracer tracer(snapshot.sizes);
    const Graph graph(snapshot, tracer);
    Fusion fusion = fuse(graph);
    hoist_updates(graph, fusion);
    const std::vector<int> donors = assign_buffers(graph, fusion);

    for (const Fusion::Kernel& fused : fusion.kernels | std::views::reverse) {
        Kernel& kernel = kernels.emplace_back(Kernel{{}, {}, fused.reason});
        for (const int vertex : fused.stored) kernel.results.push_back({vertex, donors[vertex]});
        if (graph[fused.stored[0]].kind == NodeKind::Call) kernel.routine = fused.stored[0];
        if (kernel.is_routine()) continue;
        for (const int part : fused.parts) {
            kernel.launches.push_back(lower(graph, std::move(fusion.parts[part]), tracer));
            kernel.launches.back().nest.fast_math = fast_math;
        }
    }
    survivors = std::move(fusion.survivors);
    formulas_ = std::move(tracer).finish();
    bind(snapshot.sizes);
}

bool Plan::bind(std::span<const std::int64_t> sizes) {
    if (std::ranges::equal(sizes, bound_)) return true;
    if (!formulas_.evaluate(sizes, values_)) return false;
    for (Kernel& kernel : kernels) {
        for (Launch& launch : kernel.launches) {
            std::ranges::transform(launch.size_formulas, launch.sizes.begin(),
                                   [this](int formula) { return values_[formula]; });
        }
    }
    bound_.assign(sizes.begin(), sizes.end());
    return true;
}

}  // namespace numfuse
