#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "cpu/routines/sort_key.h"

/// A stable radix sort on one thread. An item is a key, alone or with its position.
namespace numfuse::cpu::radix {

template <class Key>
struct Ranked {
    Key key;
    std::int64_t position;
};

auto key_of(std::unsigned_integral auto key) { return key; }

template <class Key>
Key key_of(const Ranked<Key>& item) {
    return item.key;
}

template <class Item>
using KeyOf = decltype(key_of(Item{}));

inline constexpr int kMostDigitBits = 11;

/// The least and the greatest of some keys. Digits are taken from a key's distance to the least, so that bits which
/// tell no two apart cost no pass.
template <class Key>
struct Range {
    Key least = static_cast<Key>(-1);
    Key greatest = 0;

    void include(const Range& other) {
        least = std::min(least, other.least);
        greatest = std::max(greatest, other.greatest);
    }

    [[nodiscard]] int bits() const {
        const Key128 distance = greatest - least;
        const auto high = static_cast<std::uint64_t>(distance >> 64);
        return high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(distance));
    }
};

template <class Item>
Range<KeyOf<Item>> range_of(std::span<Item> items) {
    Range<KeyOf<Item>> range;
    for (const Item& item : items) range.include({key_of(item), key_of(item)});
    return range;
}

template <class Key>
struct Digit {
    Key least;
    int shift;
    int bits;

    [[nodiscard]] std::size_t values() const { return std::size_t{1} << bits; }
    std::size_t operator()(const auto& item) const {
        return static_cast<std::size_t>((key_of(item) - least) >> shift) & (values() - 1);
    }
};

/// By digit: how many items have it, or where the next of them goes.
using Tally = std::array<std::int64_t, std::size_t{1} << kMostDigitBits>;

template <class Item>
void distribute(std::span<Item> items, Digit<KeyOf<Item>> digit, std::int64_t* next, Item* target) {
    for (const Item item : items) target[next[digit(item)]++] = item;
}

template <class Item>
void insertion_sort(std::span<Item> items) {
    for (std::size_t i = 1; i < items.size(); ++i) {
        const Item item = items[i];
        std::size_t place = i;
        for (; place > 0 && key_of(item) < key_of(items[place - 1]); --place) items[place] = items[place - 1];
        items[place] = item;
    }
}

using Quad = std::int32_t __attribute__((vector_size(16)));

inline constexpr int kShortBits = 7;
inline constexpr int kShort = 1 << kShortBits;

/// Nearly sorts up to `kShort` items: each goes to the number of those with lesser leading bits, or equal ones and an
/// earlier place. Unlike an insertion, that counting is vectorised and mispredicts no branch.
template <class Item>
[[gnu::noinline]] void place_by_count(std::span<Item> items, Item* spare, Range<KeyOf<Item>> range) {
    constexpr int kLanes = 16;
    const int count = static_cast<int>(items.size());
    const int ignored = std::max(range.bits() - (31 - kShortBits), 0);
    std::array<std::int32_t, kShort + kLanes> tags;
    for (int i = 0; i < count; ++i) {
        spare[i] = items[i];
        tags[i] = static_cast<std::int32_t>((key_of(items[i]) - range.least) >> ignored) << kShortBits | i;
    }
    std::fill_n(tags.begin() + count, kLanes, 0);
    for (int first = 0; first < count; first += kLanes) {
        std::array<Quad, kLanes / 4> own;
        std::array<Quad, kLanes / 4> counts{};
        std::memcpy(own.data(), &tags[first], sizeof own);
        for (int other = 0; other < count; ++other) {
#pragma GCC unroll 4
            for (std::size_t i = 0; i < own.size(); ++i) counts[i] -= own[i] > tags[other];
        }
        const auto places = std::bit_cast<std::array<std::int32_t, kLanes>>(counts);
        for (int i = first; i < std::min(first + kLanes, count); ++i) items[places[i - first]] = spare[i];
    }
}

/// Sorts by two digits, the high one just above the low one. Not inlined, so that recursion does not stack its tallies.
template <class Item>
[[gnu::noinline]] void sort_by_digits(std::span<Item> items, Item* spare, Digit<KeyOf<Item>> low) {
    const Digit<KeyOf<Item>> high{low.least, low.shift + low.bits, low.bits};
    Tally lows;
    Tally highs;
    for (Tally* tally : {&lows, &highs}) std::fill_n(tally->begin(), low.values(), 0);
    for (const Item item : items) {
        ++lows[low(item)];
        ++highs[high(item)];
    }
    for (Tally* tally : {&lows, &highs}) {
        std::exclusive_scan(tally->begin(), tally->begin() + low.values(), tally->begin(), std::int64_t{0});
    }
    distribute(items, low, lows.data(), spare);
    distribute(std::span(spare, items.size()), high, highs.data(), items.data());
}

/// Sorts by so many leading bits that few items tie, and then each run that does. `spare` has room for the items.
template <class Item>
void sort(std::span<Item> items, Item* spare) {
    if (items.size() <= 3) return insertion_sort(items);
    const auto range = range_of(items);
    const int bits = range.bits();
    if (bits == 0) return;
    if (items.size() <= kShort) {
        place_by_count(items, spare, range);
        return insertion_sort(items);
    }

    const int affordable = std::min(static_cast<int>(std::bit_width(items.size())) - 1, kMostDigitBits);
    const int digit_bits = std::min((bits + 1) / 2, affordable);
    const int ignored = std::max(bits - 2 * digit_bits, 0);
    sort_by_digits(items, spare, {range.least, ignored, digit_bits});
    if (ignored == 0) return;

    const auto ties = [&](const Item& a, const Item& b) {
        return (key_of(a) - range.least) >> ignored == (key_of(b) - range.least) >> ignored;
    };
    for (auto run = items.begin(); (run = std::adjacent_find(run, items.end(), ties)) != items.end();) {
        const auto end = std::find_if(run + 2, items.end(), [&](const Item& item) { return !ties(*run, item); });
        sort(std::span(std::exchange(run, end), end), spare);
    }
}

}  // namespace numfuse::cpu::radix
