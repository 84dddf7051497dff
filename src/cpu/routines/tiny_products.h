#pragma once

#include "ir/matrices.h"

namespace numfuse::cpu {

/// A call of BLAS takes as long as this many multiplications in a plain loop, and a lock that all threads share.
inline constexpr double kTinyProduct = 128;

/// A product of such matrices, or of stacks of them. Each sum is formed in sequence.
void multiply_tiny(const RoutineCall& call, const Product& product);

}  // namespace numfuse::cpu
