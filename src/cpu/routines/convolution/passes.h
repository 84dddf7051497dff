#pragma once

#include "cpu/routines/finish.h"
#include "ir/routine.h"

namespace numfuse::cpu {

/// The first two say whether they have used `finish`.
bool conv(const RoutineCall& call, const Finish& finish);
bool conv_input_grad(const RoutineCall& call, const Finish& finish);
void conv_weight_grad(const RoutineCall& call);

}  // namespace numfuse::cpu
