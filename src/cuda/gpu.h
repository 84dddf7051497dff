#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "core/device.h"
#include "core/pool.h"
#include "cuda/driver.h"
#include "cuda/module.h"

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

    /// The function named `kernel` of a source that there are few of. It stays loaded.
    Driver::Function function(const std::string& source);
    /// The kernel has one parameter, which is copied.
    void launch(Driver::Function function, std::int64_t blocks, int threads, void* parameter);

  private:
    std::byte* obtain(std::int64_t bytes) override;
    void give_back(std::byte* data, std::int64_t bytes) override;

    const Driver& driver_;
    Driver::Context context_ = nullptr;
    Driver::Stream stream_ = nullptr;
    int capability_ = 0;
    Buffer scratch_;
    Buffer counters_;
    std::unordered_map<std::string, Module> modules_;
};

}  // namespace numfuse::cuda
