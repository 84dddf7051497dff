#pragma once

#include <cstdint>

#include "core/device.h"
#include "core/pool.h"
#include "cuda/driver.h"

namespace numfuse::cuda {

/// One GPU: its context, its memory, and the one stream that all work goes to. As that stream keeps the work in order,
/// a block can go back to the pool as soon as its last kernel has been launched.
class Gpu final : public Pool {
  public:
    explicit Gpu(Device device);

    /// Makes it this thread's GPU. Every call of the driver must follow one of this.
    const Driver& enter() const;  // NOLINT(modernize-use-nodiscard)
    [[nodiscard]] bool is_reachable() const;
    void wait() const;

    [[nodiscard]] Driver::Stream stream() const { return stream_; }
    [[nodiscard]] int capability() const { return capability_; }

    /// Memory for the totals of split reductions, and zeroed counters that each kernel leaves at zero.
    std::byte* scratch(std::int64_t bytes);
    std::byte* counters(std::int64_t count);

  private:
    std::byte* obtain(std::int64_t bytes) override;
    void give_back(std::byte* data, std::int64_t bytes) override;

    const Driver& driver_;
    Driver::Context context_ = nullptr;
    Driver::Stream stream_ = nullptr;
    int capability_ = 0;
    Buffer scratch_;
    Buffer counters_;
};

}  // namespace numfuse::cuda
