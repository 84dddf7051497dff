#pragma once

#include "core/settings.h"
#include "runtime/report.h"

/// Those who want to hear of each kernel that runs: the profiles, and the reader of `NUMFUSE_DEBUG`'s output.
namespace numfuse {

inline bool is_observed() { return Profile::any_active() || settings().debug != Debug::Nothing; }

/// Tells them of one that has just ended.
void announce(Kernel& kernel, KernelReport report, Profile::Clock::time_point start);

}  // namespace numfuse
