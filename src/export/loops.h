#pragma once

#include <span>

#include "export/memory.h"
#include "plan/plan.h"

namespace numfuse::aot {

/// A launch as plain loops with constant extents. `blocks` has the block of each of its buffers, or -1 for one
/// that holds only zeros.
Step print_nest(const Launch& launch, std::span<const int> blocks);

}  // namespace numfuse::aot
