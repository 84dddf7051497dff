#pragma once

#include <vector>

#include "cuda/schedule.h"
#include "ir/stages.h"

namespace numfuse::cuda {

/// The compiler moves no load above a store, or above the branch in a quotient or a math function, so a thread would
/// wait for each in turn. These are the loads that a stage's unrolled loop had better start first, for all its points.
std::vector<int> early_loads(const Nest& nest, Mapping mapping, const Stage& stage);

}  // namespace numfuse::cuda
