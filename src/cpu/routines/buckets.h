#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/small_vector.h"
#include "cpu/routines/line_tasks.h"
#include "cpu/routines/radix.h"

/// How sorts and selections split a line by its leading digit, with a thread for each part of it.
namespace numfuse::cpu {

/// `prepare(number, part)` may first fill a part, which is then read while it is in the cache.
template <class Item>
radix::Range<radix::KeyOf<Item>> range_of(const LineParts<Item>& parts, auto prepare) {
    SmallVector<radix::Range<radix::KeyOf<Item>>, 1> ranges(parts.count());
    parts.for_each([&](std::int64_t number, std::span<Item> part) {
        prepare(number, part);
        ranges[number] = radix::range_of(part);
    });
    radix::Range<radix::KeyOf<Item>> range;
    for (const auto& each : ranges) range.include(each);
    return range;
}

/// Items that are about to be split by a digit: where those of each value start, for each part of them.
template <class Item>
class Buckets {
  public:
    using Digit = radix::Digit<radix::KeyOf<Item>>;

    Buckets(const LineParts<Item>& parts, Digit digit)
        : digit_(digit), next_(parts.count() * digit.values()), starts_(digit.values() + 1) {
        parts.for_each([&](std::int64_t number, std::span<Item> part) {
            const Digit own = digit;
            std::int64_t* const tally = next_of(number);
            for (const Item item : part) ++tally[own(item)];
        });
        std::int64_t start = 0;
        for (std::size_t value = 0; value < digit.values(); ++value) {
            for (std::size_t i = value; i < next_.size(); i += digit.values()) start += std::exchange(next_[i], start);
            starts_[value + 1] = start;
        }
    }

    [[nodiscard]] Digit digit() const { return digit_; }
    [[nodiscard]] std::int64_t start_of(std::size_t value) const { return starts_[value]; }

    [[nodiscard]] std::size_t value_at(std::int64_t rank) const {
        return std::ranges::upper_bound(starts_, rank) - starts_.begin() - 1;
    }

    /// Puts items of that part into their buckets, in order.
    void distribute(std::int64_t part, std::span<Item> items, Item* target) {
        radix::distribute(items, digit_, next_of(part), target);
    }

  private:
    std::int64_t* next_of(std::int64_t part) { return &next_[part * digit_.values()]; }

    Digit digit_;
    std::vector<std::int64_t> next_;
    std::vector<std::int64_t> starts_;
};

}  // namespace numfuse::cpu
