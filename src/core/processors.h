#pragma once

namespace numfuse {

/// How many processors this process can keep busy: those of its affinity mask, within its cgroup's quota.
int usable_processors();

}  // namespace numfuse
