#include "runtime/backup.h"

#include "core/error.h"
#include "core/settings.h"

namespace numfuse {
namespace {

// Work is in the units of `OpInfo::cost`, one of which takes about as long as copying a byte.
constexpr double kLeastWorkPerThread = 2e9;
constexpr double kLeastWorkPerByte = 50;
/// Whoever works in place on more than this may have no memory to spare.
constexpr std::int64_t kMostBytes = std::int64_t{1} << 30;

double work_of(const Kernel& kernel) {
    double work = 0;
    for (const Launch& launch : kernel.launches) work += static_cast<double>(launch.points()) * launch.nest.cost();
    return work;
}

}  // namespace

Backup::Backup(const Kernel& kernel, const Snapshot& snapshot, Backend& device) : device_(device) {
    std::int64_t bytes = 0;
    for (const auto [node, donor] : kernel.results) {
        if (snapshot.nodes[node]->pinned) return;  // Others may be writing between its elements.
        if (donor >= 0) bytes += snapshot.nodes[donor]->bytes;
    }
    is_complete_ = bytes == 0;
    if (is_complete_ || bytes > kMostBytes || device.is_asynchronous()) return;
    if (work_of(kernel) < std::max(kLeastWorkPerThread * settings().threads, kLeastWorkPerByte * bytes)) return;
    try {
        for (const auto [node, donor] : kernel.results) {
            if (donor < 0) continue;
            const Node& old = *snapshot.nodes[donor];
            const auto& [place, copy] = copies_.emplace_back(old.buffer.data(), Buffer(device.allocator(), old.bytes));
            device.download(copy.data(), place, old.bytes);
        }
        is_complete_ = true;
    } catch (const Error&) {
        copies_.clear();  // There is no room for them.
    }
}

void Backup::restore() {
    for (const auto& [place, copy] : copies_) device_.upload(place, copy.data(), copy.bytes());
}

}  // namespace numfuse
