#include "cuda/routines/launcher.h"

#include <map>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "cuda/nvrtc.h"

namespace numfuse::cuda {
namespace {

constexpr std::string_view kSharedSource =
// clang-format off
#include "routines_parameters.inc"
#include "routines_warp.inc"
#include "routines_order.inc"
    // clang-format on
    ;

std::string source_of(const KernelFamily& family, std::string_view statement) {
    return text(kSharedSource, family.source, "using namespace numfuse::device;\n",
                "extern \"C\" __global__ void __launch_bounds__(", family.threads, ", ", family.resident_blocks,
                ") kernel(const ", family.parameters, " p) { await_last_kernel(); ", statement, "; }\n");
}

}  // namespace

void Launcher::launch(const KernelFamily& family, std::string_view statement, std::int64_t blocks,
                      void* parameter) const {
    // Finding a kernel by its whole source takes twice as long as launching it. A GPU and its kernels never go.
    static std::map<std::pair<const Gpu*, std::string>, Driver::Function> known;
    if (gpu_ == nullptr) {
        if (rehearsed_ == nullptr) {
            compile(source_of(family, statement), 90, false);
        } else if (!known.contains({rehearsed_, std::string(statement)})) {
            expect_to_compile(source_of(family, statement), rehearsed_->capability(), false);
        }
        return;
    }
    Driver::Function& function = known[{gpu_, std::string(statement)}];
    if (function == nullptr) function = gpu_->function(source_of(family, statement));
    gpu_->launch(function, blocks, family.threads, parameter, family.start);
}

void Launcher::call_library(void (*routine)(Gpu&, const RoutineCall&), const RoutineCall& call) const {
    if (gpu_ == nullptr) return;
    try {
        routine(*gpu_, call);
    } catch (const Error&) {
        // Handles, plans and kernels need memory outside our pool, and a lack of it is reported under many names.
        gpu_->trim();
        routine(*gpu_, call);
    }
}

device::Lines lines_of(const RoutineCall& call) {
    const Dims& shape = call.inputs[0].layout->shape;
    device::Lines lines{1, shape[call.axis], 1};
    for (int axis = 0; axis < call.axis; ++axis) lines.outer *= shape[axis];
    for (int axis = call.axis + 1; axis < shape.size(); ++axis) lines.inner *= shape[axis];
    return lines;
}

}  // namespace numfuse::cuda
