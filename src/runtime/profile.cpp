#include <algorithm>
#include <functional>

#include "core/counters.h"
#include "core/immortal.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

std::vector<Profile*>& active_profiles() {
    static auto& profiles = immortal<std::vector<Profile*>>();
    return profiles;
}

int thread_number() {
    static int count = 0;
    thread_local const int number = ++count;
    return number;
}

struct OpenLook {
    Profile::Clock::time_point start;
    bool has_waited = false;
};
thread_local std::optional<OpenLook> open_look;

std::size_t hash_of(const Profile::Subject& subject) {
    std::size_t hash = 0;
    const auto add = [&hash]<class Part>(const Part& part) { hash = hash * 1000003 + std::hash<Part>()(part); };
    if (const auto* kernel = std::get_if<KernelReport>(&subject)) {
        for (const std::string& op : kernel->ops) add(op);
        for (const SourceLine& line : kernel->lines) add(line.number);
        add(kernel->run_by.value_or(SourceLine()).number);
    }
    if (const auto* stall = std::get_if<Stall>(&subject)) add(stall->line.number);
    return hash;
}

}  // namespace

Profile::Profile() : start_{counters.plans, counters.compiles, counters.bytes, Clock::now()} {
    for (Profile* outer : active_profiles()) outer->end_ = outer->latest();
    counters.peak_bytes = counters.bytes;
    active_profiles().push_back(this);
    ++active_count_;
}

Profile::~Profile() { stop(); }

void Profile::stop() {
    end_ = latest();
    watch_.reset();
    active_count_ -= static_cast<int>(std::erase(active_profiles(), this));
}

Profile::Totals Profile::latest() const {
    if (!watch_.has_value()) return end_;
    return {counters.plans, counters.compiles, std::max(end_.bytes, counters.peak_bytes), Clock::now()};
}

std::int64_t Profile::plans() const { return latest().plans - start_.plans; }
std::int64_t Profile::compiles() const { return latest().compiles - start_.compiles; }
std::int64_t Profile::peak_bytes() const { return latest().bytes - start_.bytes; }
Profile::Clock::duration Profile::elapsed() const { return latest().time - start_.time - excused_; }

std::vector<KernelReport> Profile::kernels() const {
    std::vector<KernelReport> kernels;
    for (const Event& event : events_) {
        const auto* kernel = std::get_if<KernelReport>(&tallies_[event.tally].subject);
        if (kernel == nullptr) continue;
        KernelReport& run = kernels.emplace_back(*kernel);
        run.bytes = event.bytes;
        run.seconds = std::chrono::duration<double>(event.time).count();
    }
    return kernels;
}

void Profile::add(const Subject& subject, std::int64_t bytes, Clock::time_point start, Clock::time_point end) {
    const std::size_t hash = hash_of(subject);
    const auto [first, last] = tallies_by_hash_.equal_range(hash);
    auto found =
        std::find_if(first, last, [&](const auto& entry) { return tallies_[entry.second].subject == subject; });
    if (found == last) {
        tallies_.push_back({subject});
        found = tallies_by_hash_.emplace(hash, static_cast<int>(tallies_.size()) - 1);
    }
    start = std::clamp(start_.time, start, end);  // The profile may have begun in a callback, or in another thread.
    events_.push_back({found->second, thread_number(), bytes, start - start_.time, end - start});
    Tally& tally = tallies_[found->second];
    ++tally.count;
    tally.bytes += bytes;
    tally.time += end - start;
}

void Profile::add_kernel(KernelReport kernel, Clock::time_point start, Clock::time_point end) {
    if (open_look.has_value()) open_look->has_waited = true;
    const std::int64_t bytes = std::exchange(kernel.bytes, 0);
    const Subject subject = std::move(kernel);
    for (Profile* profile : active_profiles()) profile->add(subject, bytes, start, end);
}

void Profile::add_stall(std::string function, Clock::time_point start) {
    const Clock::time_point end = Clock::now();
    const Subject subject = Stall{current_line(), std::move(function)};
    for (Profile* profile : active_profiles()) profile->add(subject, 0, start, end);
}

void Profile::excuse(Clock::duration time) {
    for (Profile* profile : active_profiles()) profile->excused_ += time;
}

void Look::begin() {
    is_outermost_ = !open_look.has_value();
    if (is_outermost_) open_look = {Profile::Clock::now()};
}

void Look::end() {
    const std::optional<OpenLook> look = std::exchange(open_look, std::nullopt);
    try {
        if (look.has_value() && look->has_waited) Profile::add_stall({}, look->start);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): with no memory for it, the wait goes unlisted
    }
}

}  // namespace numfuse
