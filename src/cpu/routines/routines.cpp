#include "cpu/routines/routines.h"

#include "core/error.h"
#include "cpu/routines/convolution/passes.h"
#include "cpu/routines/lines.h"
#include "cpu/routines/product.h"

namespace numfuse::cpu {

void call(const RoutineCall& call) { cpu::call(call, {}); }

bool call(const RoutineCall& routine, const Finish& finish) {
    switch (routine.routine) {
        case Routine::Conv: return conv(routine, finish);
        case Routine::ConvInputGrad: return conv_input_grad(routine, finish);
        case Routine::Product: return product(routine, finish);
        case Routine::ConvWeightGrad: conv_weight_grad(routine); break;
        case Routine::Scan: scan(routine); break;
        case Routine::Sort:
        case Routine::Argsort: sort(routine); break;
        case Routine::Select: select_ranks(routine); break;
        case Routine::Nonzero: nonzero(routine); break;
        case Routine::Extreme: find_extremes(routine); break;
        case Routine::Fourier:
        case Routine::Factorisation: fail(ErrorKind::Device, "the CPU has no routine to ", name(routine.routine));
    }
    return false;
}

}  // namespace numfuse::cpu
