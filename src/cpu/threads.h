#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "core/layout.h"
#include "core/long_work.h"

namespace numfuse::cpu {

/// A run of tasks that one thread starts on, and that any may finish. It has a cache line to itself.
struct alignas(64) TaskShare {
    std::atomic<std::int64_t> next = 0;
    std::int64_t end = 0;
};

/// Hands a thread the tasks of its own share, and then what is left of the others. So kernel after kernel it gets the
/// same part of an array, which may still be in its cache.
class Tasks {
  public:
    Tasks(std::span<TaskShare> shares, std::size_t thread) : shares_(shares), thread_(thread) {}

    std::optional<std::int64_t> next() {
        LongWork::checkpoint();
        for (; finished_ < shares_.size(); ++finished_) {
            TaskShare& share = shares_[(thread_ + finished_) % shares_.size()];
            const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
            if (task < share.end) return task;
        }
        return std::nullopt;
    }

  private:
    std::span<TaskShare> shares_;
    std::size_t thread_;
    std::size_t finished_ = 0;
};

inline constexpr int kAllThreads = std::numeric_limits<int>::max();

void share_among_threads(std::int64_t count, int most_threads, const std::function<void(Tasks&)>& work);

/// Hands out the numbers from 0 to `count - 1`, each once and in no fixed order. Each thread that takes part, as the
/// settings allow, calls `work(tasks)` once. Which thread gets which task must not affect the result.
template <class Work>
void share_out(std::int64_t count, Work work, int most_threads = kAllThreads) {
    if (count > 1) return share_among_threads(count, most_threads, std::ref(work));
    TaskShare all{.end = count};
    Tasks tasks({&all, 1}, 0);
    work(tasks);
}

/// Cuts the numbers from 0 to `count - 1` into stretches of `step`, and shares out a `work(first, end)` for each.
template <class Work>
void share_stretches(std::int64_t count, std::int64_t step, Work work, int most_threads = kAllThreads) {
    const auto take = [&](Tasks& tasks) {
        while (const auto task = tasks.next()) work(*task * step, std::min(count, (*task + 1) * step));
    };
    share_out(ceil_div(count, step), take, most_threads);
}

}  // namespace numfuse::cpu
