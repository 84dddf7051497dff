#include "cuda/routines/routines.h"

#include "cuda/routines/launcher.h"

namespace numfuse::cuda {
namespace {

void start(Launcher launcher, const RoutineCall& call) {
    switch (call.routine) {
        case Routine::Scan:
            return scan(launcher, call.op, call.input.dtype, lines_of(call), first_element(call.input),
                        first_element(call.result));
        case Routine::Sort:
        case Routine::Argsort: return sort(launcher, call);
        case Routine::Nonzero: return nonzero(launcher, call);
    }
}

}  // namespace

void call(Gpu& gpu, const RoutineCall& call) { start(Launcher(&gpu), call); }

void compile_without_device(const RoutineCall& call) { start(Launcher(nullptr), call); }

}  // namespace numfuse::cuda
