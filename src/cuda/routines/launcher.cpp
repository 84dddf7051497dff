#include "cuda/routines/launcher.h"

#include <limits>

#include "core/error.h"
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

}  // namespace

void Launcher::launch(const KernelFamily& family, std::string_view statement, std::int64_t blocks,
                      void* parameter) const {
    if (blocks > std::numeric_limits<int>::max()) fail(ErrorKind::Memory, "the work is too large for one CUDA kernel");
    const std::string source =
        text(kSharedSource, family.source, "using namespace numfuse::device;\n",
             "extern \"C\" __global__ void __launch_bounds__(", family.threads, ", ", family.resident_blocks,
             ") kernel(const ", family.parameters, " p) { ", statement, "; }\n");
    if (gpu_ != nullptr) {
        gpu_->launch(gpu_->function(source), blocks, family.threads, parameter);
    } else {
        compile(source, 90, false);
    }
}

device::Lines lines_of(const RoutineCall& call) {
    const Dims& shape = call.input.layout->shape;
    device::Lines lines{1, shape[call.axis], 1};
    for (int axis = 0; axis < call.axis; ++axis) lines.outer *= shape[axis];
    for (int axis = call.axis + 1; axis < shape.size(); ++axis) lines.inner *= shape[axis];
    return lines;
}

}  // namespace numfuse::cuda
