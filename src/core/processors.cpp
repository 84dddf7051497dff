#include "core/processors.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "core/layout.h"

namespace numfuse {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kUnlimited = std::numeric_limits<int>::max();

/// No limit is written as "max" (cgroup v2) or -1 (v1).
std::int64_t quota_from(std::istream& quota_file, std::istream& period_file) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    const bool limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
    return limited ? ceil_div(quota, period) : kUnlimited;
}

std::int64_t cgroup_quota() {
    const fs::path root = "/sys/fs/cgroup";
    std::ifstream v1_quota(root / "cpu/cpu.cfs_quota_us");
    std::ifstream v1_period(root / "cpu/cpu.cfs_period_us");
    std::int64_t least = quota_from(v1_quota, v1_period);

    // Under v2, the process's group and each of its ancestors may set a limit.
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::")) continue;
        fs::path folder = root;
        for (const fs::path& name : fs::path(line.substr(3))) {
            folder /= name.relative_path();
            std::ifstream limit(folder / "cpu.max");
            least = std::min(least, quota_from(limit, limit));
        }
    }
    return least;
}

}  // namespace

int usable_processors() {
    cpu_set_t mask;
    const std::int64_t allowed =
        sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
    return static_cast<int>(std::clamp<std::int64_t>(allowed, 1, cgroup_quota()));
}

}  // namespace numfuse
