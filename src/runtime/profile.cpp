#include <algorithm>

#include "core/counters.h"
#include "core/immortal.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

std::vector<Profile*>& active_profiles() {
    static auto& profiles = immortal<std::vector<Profile*>>();
    return profiles;
}

}  // namespace

Profile::Profile() : start_{counters.plans, counters.compiles, counters.bytes} {
    for (Profile* outer : active_profiles()) outer->end_ = outer->latest();
    counters.peak_bytes = counters.bytes;
    active_profiles().push_back(this);
}

Profile::~Profile() { stop(); }

void Profile::stop() {
    end_ = latest();
    active_ = false;
    std::erase(active_profiles(), this);
}

Profile::Totals Profile::latest() const {
    return active_ ? Totals{counters.plans, counters.compiles, std::max(end_.bytes, counters.peak_bytes)} : end_;
}

std::int64_t Profile::plans() const { return latest().plans - start_.plans; }
std::int64_t Profile::compiles() const { return latest().compiles - start_.compiles; }
std::int64_t Profile::peak_bytes() const { return latest().bytes - start_.bytes; }

bool Profile::any_active() { return !active_profiles().empty(); }

void Profile::add_to_active(const KernelReport& kernel) {
    for (Profile* profile : active_profiles()) profile->kernels_.push_back(kernel);
}

}  // namespace numfuse
