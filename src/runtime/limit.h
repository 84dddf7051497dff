#pragma once

#include <cstdint>

#include "graph/node.h"

namespace numfuse {

/// Decides, from the sequence of operations alone, when the record must run by itself.
///
/// Past half its allowed length it looks for a landmark: the least hash that a window of recent operations has had.
/// It cuts where that comes again, so a loop is cut at the same point of its body each time and meets the same plan.
class RecordLimit {
  public:
    /// Called before each operation is recorded. A cut stores all that a tape has saved, so under one it comes later.
    bool is_reached(std::uint32_t operation, bool is_taped) {
        const int allowed = is_taped ? kTapedLength : kLength;
        window_ = (window_ << 1) + mix(operation);
        if (record.size < floor_) floor_ = record.size;
        const int length = record.size - floor_;
        if (record.kept_bytes > kMostKeptBytes + 2 * record.awaited_bytes && length > 0) return true;
        if (length < allowed / 2) {
            landmark_ = ~std::uint64_t{0};
        } else if (length < allowed) {
            landmark_ = std::min(landmark_, window_);
        }
        return length >= allowed && (window_ <= landmark_ || length >= 2 * allowed);
    }

    /// Called after the record has run. What is left, such as many arrays of zeros, does not count.
    void restart() { floor_ = record.size; }

  private:
    static constexpr int kLength = 512;
    static constexpr int kTapedLength = 8192;
    static constexpr std::int64_t kMostKeptBytes = std::int64_t{64} << 20;

    static std::uint64_t mix(std::uint64_t number) {
        number = (number + 1) * 0x9e3779b97f4a7c15;
        return number ^ number >> 29;
    }

    std::uint64_t window_ = 0;
    std::uint64_t landmark_ = 0;
    int floor_ = 0;
};

}  // namespace numfuse
