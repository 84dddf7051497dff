#pragma once

#include "plan/part.h"
#include "plan/plan.h"

namespace numfuse {

/// Turns a part into a nest: tiny axes are unrolled, equal values merged, and the remaining axes coalesced.
Launch lower(const Graph& graph, Part part, Tracer& tracer);

}  // namespace numfuse
