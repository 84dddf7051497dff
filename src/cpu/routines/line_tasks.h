#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "core/settings.h"
#include "cpu/backend.h"
#include "cpu/routines/lines.h"
#include "cpu/threads.h"

/// How sorts and selections use the threads: each takes short lines of its own, and all share a long one.
namespace numfuse::cpu {

constexpr bool is_long_line(std::int64_t length) { return length > 4 * kRoutineGrain; }

/// Calls `work(number, items, spare)` for each line, with room for its items in both.
template <class Item>
void for_each_line(std::int64_t count, std::int64_t length,
                   const std::function<void(std::int64_t, std::span<Item>, Item*)>& work) {
    const std::int64_t lines_per_task = is_long_line(length) ? count : ceil_div(kRoutineGrain, length);
    const std::int64_t task_count = ceil_div(count, lines_per_task);
    // Each thread's room is whole cache lines.
    const std::int64_t room = round_up(2 * length, 16);
    const std::int64_t seats = std::min<std::int64_t>(task_count, settings().threads);
    const Buffer memory(backend().allocator(), seats * room * std::int64_t{sizeof(Item)});
    std::atomic<std::int64_t> seat = 0;
    share_out(task_count, [&](Tasks& tasks) {
        const std::span items(reinterpret_cast<Item*>(memory.data()) + room * seat++, length);
        while (const auto task = tasks.next()) {
            for (std::int64_t i = *task * lines_per_task; i < std::min((*task + 1) * lines_per_task, count); ++i) {
                work(i, items, items.data() + length);
            }
        }
    });
}

/// The items of a line, cut into a few parts for each thread if it is long.
template <class Item>
class LineParts {
  public:
    explicit LineParts(std::span<Item> items)
        : items_(items),
          length_(is_long_line(std::ssize(items))
                      ? std::max(kRoutineGrain, ceil_div(std::ssize(items), std::int64_t{4} * settings().threads))
                      : std::ssize(items)) {}

    [[nodiscard]] std::int64_t count() const { return ceil_div(std::ssize(items_), length_); }
    [[nodiscard]] std::int64_t start_of(std::int64_t number) const { return number * length_; }

    /// Calls `work(number, part)` for each.
    void for_each(auto work) const {
        share_stretches(std::ssize(items_), length_, [&](std::int64_t first, std::int64_t end) {
            work(first / length_, items_.subspan(first, end - first));
        });
    }

  private:
    std::span<Item> items_;
    std::int64_t length_;
};

}  // namespace numfuse::cpu
