#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

namespace numfuse::cpu {

/// Hands out the numbers from 0 to `count - 1`, each once.
class Tasks {
  public:
    explicit Tasks(std::int64_t count) : count_(count) {}

    std::optional<std::int64_t> next() {
        const std::int64_t task = next_.fetch_add(1, std::memory_order_relaxed);
        return task < count_ ? std::optional(task) : std::nullopt;
    }

  private:
    std::int64_t count_;
    std::atomic<std::int64_t> next_ = 0;
};

/// Runs `work` on this thread and on up to `count - 1` others, as the settings allow. Returns when all are done.
void run_on_threads(std::int64_t count, const std::function<void()>& work);

/// Has each thread that takes part call `work(tasks)` once. Which thread gets which task must not affect the result.
template <class Work>
void share_out(std::int64_t count, Work work) {
    Tasks tasks(count);
    count > 1 ? run_on_threads(count, [&] { work(tasks); }) : work(tasks);
}

}  // namespace numfuse::cpu
