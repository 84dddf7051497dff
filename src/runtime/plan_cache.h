#pragma once

#include "plan/plan.h"

namespace numfuse {

/// The plan for a snapshot, bound to its sizes. It is valid until the next call.
Plan& plan_for(const Snapshot& snapshot);

}  // namespace numfuse
