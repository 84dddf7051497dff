#pragma once

#include "plan/fuse.h"

namespace numfuse {

/// Moves each kernel that updates arrays from a routine's result to the earliest place that it can have. A training
/// step then frees each gradient before it computes the next, although it records all its updates last.
///
/// Kernels that meet at a vertex keep their order, so what dies where and what may be overwritten stay as they were.
void hoist_updates(const Graph& graph, Fusion& fusion);

}  // namespace numfuse
