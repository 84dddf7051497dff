#include "cpu/routines/routines.h"

#include "cpu/routines/lines.h"

namespace numfuse::cpu {

void call(const RoutineCall& call) {
    switch (call.routine) {
        case Routine::Scan: return scan(call);
        case Routine::Sort:
        case Routine::Argsort: return sort(call);
        case Routine::Nonzero: return nonzero(call);
    }
}

}  // namespace numfuse::cpu
