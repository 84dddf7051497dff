#include "cuda/routines/routines.h"

#include "cuda/routines/launcher.h"
#include "cuda/routines/libraries.h"

namespace numfuse::cuda {
namespace {

void start(Launcher launcher, const RoutineCall& call) {
    switch (call.routine) {
        case Routine::Conv:
        case Routine::ConvInputGrad: return launcher.call_library(convolve, call);
        case Routine::ConvWeightGrad: return conv_weight_grad(launcher, call);
        case Routine::Scan:
            return scan(launcher, call.op, call.inputs[0].dtype, lines_of(call), first_element(call.inputs[0]),
                        first_element(call.result));
        case Routine::Sort:
        case Routine::Argsort: return sort(launcher, call);
        case Routine::Nonzero: return nonzero(launcher, call);
        case Routine::Extreme:
        case Routine::Select: return;  // Never recorded for a GPU.
        case Routine::Product: return launcher.call_library(product, call);
        case Routine::Fourier: return launcher.call_library(fourier, call);
        case Routine::Factorisation: return launcher.call_library(factorise, call);
    }
}

}  // namespace

void call(Gpu& gpu, const RoutineCall& call) { start(Launcher(&gpu), call); }

void expect(Gpu& gpu, const RoutineCall& call) { start(Launcher::rehearsing(gpu), call); }

void compile_without_device(const RoutineCall& call) { start(Launcher(nullptr), call); }

}  // namespace numfuse::cuda
