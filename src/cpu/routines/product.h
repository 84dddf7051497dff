#pragma once

#include "cpu/routines/finish.h"
#include "ir/routine.h"

namespace numfuse::cpu {

/// Cuts the product into blocks that its shape alone decides, and shares them out. Each is one call of BLAS.
/// True if it has used `finish`.
bool product(const RoutineCall& call, const Finish& finish);

}  // namespace numfuse::cpu
