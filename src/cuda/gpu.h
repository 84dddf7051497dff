#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "core/device.h"
#include "cuda/driver.h"
#include "cuda/module.h"
#include "cuda/swept_pool.h"
#include "ir/backend.h"

namespace numfuse::cuda {

/// When a kernel's blocks may be placed: as those of the last one leave, or once all have. A grid that is sized to fill
/// the GPU just once takes up to a quarter longer if it does not find it empty.
enum class Start : std::uint8_t { Early, WhenEmpty };

/// One GPU: its context, its memory, and the one stream that all work goes to. As that stream keeps the work in order,
/// a block can go back to the pool as soon as its last kernel has been launched.
class Gpu final : public SweptPool {
  public:
    explicit Gpu(Device device);

    /// Makes it this thread's GPU. Every call of the driver must follow one of this.
    const Driver& enter() const;  // NOLINT(modernize-use-nodiscard)
    [[nodiscard]] bool is_reachable() const;
    void wait() const;

    /// As those of `Backend`.
    void order_streams(StreamHandle earlier, StreamHandle later);
    void drain() const noexcept;

    /// Keeps the kernels that `launch` starts, instead of running them. The caller owns the graph.
    Driver::Graph capture(const std::function<void()>& launch);

    [[nodiscard]] Driver::Stream stream() const { return stream_; }
    [[nodiscard]] int capability() const { return capability_; }

    /// For a call of the driver that takes memory of its own. If it finds none, the pool makes room.
    template <class Call>
    void with_room(Call call, const char* action) {
        Driver::Status status = call(enter());
        if (status == Driver::kOutOfMemory) {
            free_idle_blocks();
            status = call(driver_);
        }
        driver_.check(status, action);
    }

    /// Memory for the totals of split reductions, and zeroed counters that each kernel leaves at zero.
    std::byte* scratch(std::int64_t bytes);
    std::byte* counters(std::int64_t count);

    /// Whether a kernel should start from its last block. Large ones take turns at that, so that each begins with what
    /// the one before has left in L2.
    bool turn_round(std::int64_t points) {
        if (points < 1 << 20) return false;
        is_backwards_ = !is_backwards_;
        return is_backwards_;
    }

    /// The function named `kernel` of a source that there are few of. It stays loaded.
    Driver::Function function(const std::string& source);
    /// The kernel has one parameter, which is copied. It must begin with `await_last_kernel`.
    void launch(Driver::Function function, std::int64_t blocks, int threads, void* parameter,
                Start start = Start::Early);

  private:
    std::byte* obtain(std::int64_t bytes) override;
    void give_back(std::byte* data, std::int64_t bytes) override;
    void prepare_to_sweep() override;

    const Driver& driver_;
    Driver::Context context_ = nullptr;
    Driver::Stream stream_ = nullptr;      ///< The default one, except in a capture.
    Driver::Stream capturable_ = nullptr;  ///< The default stream cannot be captured.
    Driver::Event event_ = nullptr;
    int capability_ = 0;
    bool is_backwards_ = false;
    Buffer scratch_;
    Buffer counters_;
    std::unordered_map<std::string, Module> modules_;
};

}  // namespace numfuse::cuda
