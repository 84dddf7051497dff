#pragma once

#include "ir/routine.h"

namespace numfuse::cpu {

void call(const RoutineCall& call);

}  // namespace numfuse::cpu
