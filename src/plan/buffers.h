#pragma once

#include <vector>

#include "plan/fuse.h"

namespace numfuse {

/// For each stored vertex, the vertex whose buffer it takes over, or -1 if it needs a new one. A write that cannot
/// take over the old version's buffer gets parts that copy the rest of the array.
std::vector<int> assign_buffers(const Graph& graph, Fusion& fusion);

}  // namespace numfuse
