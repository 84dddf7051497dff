#include "plan/epilogues.h"

#include <algorithm>

#include "ir/epilogue.h"

namespace numfuse {
namespace {

bool takes_epilogue(const Node& call, const Nest& nest) {
    const Routine routine = call.recipe->routine;
    if (call.device.is_cpu())
        return routine == Routine::Product || routine == Routine::Conv || routine == Routine::ConvInputGrad;
    // cuBLAS chooses its algorithm with the epilogue, so the bits would depend on what is fused.
    return nest.fast_math && routine == Routine::Product && call.layout->rank() == 2 &&
           (call.dtype == DType::Float32 || call.dtype == DType::Float16) && as_bias_and_floor(nest).has_value();
}

bool is_epilogue(const Kernel& kernel, int routine, const Snapshot& snapshot) {
    if (routine < 0 || kernel.is_routine() || kernel.launches.size() != 1 || kernel.results.size() != 1) return false;
    const auto [node, donor] = kernel.results[0];
    const Nest& nest = kernel.launches[0].nest;
    return donor == routine && snapshot.nodes[node]->kind == NodeKind::Map && nest.inner_rank == 0 &&
           nest.stores.size() == 1 && takes_epilogue(*snapshot.nodes[routine], nest);
}

}  // namespace

void join_epilogues(Plan& plan, const Snapshot& snapshot) {
    std::vector<Kernel> joined;
    for (Kernel& kernel : plan.kernels) {
        const int routine = !joined.empty() && joined.back().launches.empty() ? joined.back().routine : -1;
        if (is_epilogue(kernel, routine, snapshot)) {
            std::ranges::replace(kernel.launches[0].buffers, routine, kernel.results[0].node);
            kernel.results[0].donor = -1;
            kernel.routine = routine;
            joined.pop_back();
        }
        joined.push_back(std::move(kernel));
    }
    plan.kernels = std::move(joined);
}

}  // namespace numfuse
