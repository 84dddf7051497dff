#pragma once

#include "plan/plan.h"

namespace numfuse {

/// Makes one kernel of each product or convolution and the map that follows it in place, if the device can do the two
/// together. Cheaper than a pass of its own, that has the same bits, unless `fast_math` allows others.
void join_epilogues(Plan& plan, const Snapshot& snapshot);

}  // namespace numfuse
