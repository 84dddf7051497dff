#include <algorithm>
#include <array>
#include <map>

#include "core/counters.h"
#include "core/error.h"
#include "core/pool.h"
#include "ir/places.h"
#include "runtime/devices.h"
#include "runtime/report.h"

namespace numfuse {
namespace {

using Clock = Profile::Clock;

constexpr std::int64_t kBytes = std::int64_t{128} << 20;  ///< Of each of the two arrays: more than caches keep.

/// The first two map the pages of one array each.
constexpr int kWarmingCopies = 2;
constexpr int kTimedCopies = 4;

/// The copy goes straight to the back end, past the record and whatever listens to it.
double measure(Backend& device) {
    constexpr DType kType = DType::Float32;
    const Place place{kType, {StrideClass::Unit}};
    const Nest nest{.places = {place, place},
                    .instructions = {{.code = Code::Load, .dtype = kType, .source = 0}},
                    .stores = {{1, 0}}};
    const std::shared_ptr<Executable> copy = device.executable(nest);
    const std::array<std::int64_t, 1> extents{kBytes / itemsize(kType)};
    const std::array<std::int64_t, 1> strides{itemsize(kType)};

    std::array buffers{Buffer(device.allocator(), kBytes), Buffer(device.allocator(), kBytes)};
    Clock::duration best = Clock::duration::max();
    for (int turn = 0; turn < kWarmingCopies + kTimedCopies; ++turn) {
        ArgumentList list(0, extents);
        for (const Buffer& buffer : buffers) list.add_place(buffer.data(), 0, strides);
        const Clock::time_point start = Clock::now();
        copy->run(list.arguments(nest));
        device.synchronize();
        if (turn >= kWarmingCopies) best = std::min(best, Clock::now() - start);
        std::swap(buffers[0], buffers[1]);
    }
    return 2.0 * kBytes / std::chrono::duration<double>(best).count();
}

/// Hides from profiles all that happens during its life, and gives the memory back.
class Unobserved {
  public:
    explicit Unobserved(Backend& device) : device_(device) {}
    Unobserved(const Unobserved&) = delete;
    Unobserved& operator=(const Unobserved&) = delete;
    ~Unobserved() {
        if (auto* pool = dynamic_cast<Pool*>(&device_.allocator())) pool->trim();
        counters.compiles = before_.compiles;
        counters.peak_bytes = before_.peak_bytes;
        Profile::excuse(Clock::now() - start_);
    }

  private:
    Backend& device_;
    Counters before_ = counters;
    Clock::time_point start_ = Clock::now();
};

}  // namespace

std::optional<double> copy_rate(Device device) {
    static std::map<int, double> rates;
    if (!rates.contains(device.gpu)) {
        try {
            const Unobserved unobserved(backend(device));
            rates.emplace(device.gpu, measure(backend(device)));
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::Memory) throw;
            return std::nullopt;
        }
    }
    return rates.at(device.gpu);
}

}  // namespace numfuse
