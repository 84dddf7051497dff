#include <algorithm>
#include <span>

#include "cpu/routines/buckets.h"
#include "cpu/routines/line_tasks.h"
#include "cpu/routines/lines.h"
#include "cpu/routines/radix.h"
#include "cpu/threads.h"
#include "ops/scalar_types.h"

namespace numfuse::cpu {
namespace {

using radix::KeyOf;
using radix::Ranked;

/// One line of the input, and the same of the result. `pitch` counts elements.
struct Line {
    const std::byte* input;
    std::byte* result;
    std::int64_t length;
    std::int64_t pitch;

    template <class Raw>
    [[nodiscard]] Raw at(std::int64_t position) const {
        return reinterpret_cast<const Raw*>(input)[position * pitch];
    }
    template <class Raw>
    void set(std::int64_t position, Raw value) const {
        reinterpret_cast<Raw*>(result)[position * pitch] = value;
    }
};

Line line_of(const RoutineCall& call, const Lines& lines, std::int64_t number) {
    const std::int64_t first = number / lines.inner * lines.length * lines.inner + number % lines.inner;
    return {first_element(call.inputs[0]) + first * itemsize(call.inputs[0].dtype),
            first_element(call.result) + first * itemsize(call.result.dtype), lines.length, lines.inner};
}

/// All that depends on the dtype: how a stretch of a line, from `first` on, becomes items, and sorted items a result.
template <class Item>
struct Codec {
    void (*read)(Line line, std::int64_t first, std::span<Item> items);
    void (*write)(Line line, std::int64_t first, std::span<Item> items);
};

template <class T, class Item>
void read_items(Line line, std::int64_t first, std::span<Item> items) {
    for (std::int64_t i = 0; i < std::ssize(items); ++i) {
        const auto key = SortKey<T>::of(line.at<typename SortKey<T>::Raw>(first + i));
        if constexpr (std::unsigned_integral<Item>) {
            items[i] = key;
        } else {
            items[i] = {key, first + i};
        }
    }
}

template <class Item>
void write_positions(Line line, std::int64_t first, std::span<Item> items) {
    for (const Item& item : items) line.set(first++, item.position);
}

template <class T, class Item>
void write_by_position(Line line, std::int64_t first, std::span<Item> items) {
    for (const Item& item : items) line.set(first++, line.at<typename SortKey<T>::Raw>(item.position));
}

template <class T, class Item>
void write_by_key(Line line, std::int64_t first, std::span<Item> keys) {
    using Order = SortKey<T>;
    using Raw = Order::Raw;
    for (std::int64_t i = 0; i < std::ssize(keys); ++i) line.set(first + i, Order::element(keys[i]));
    if constexpr (scalar::is_float<T>) {
        // The zeros share a key, as do the NaNs, so these are copied from the input in their order.
        for (const Item shared : {Order::kSign, Order::kLast}) {
            if (shared < keys.front() || shared > keys.back()) continue;
            const auto run = std::ranges::equal_range(keys, shared);
            std::int64_t next = first + (run.begin() - keys.begin());
            const std::int64_t end = next + std::ssize(run);
            for (std::int64_t i = 0; i < line.length && next < end; ++i) {
                line.set(next, line.at<Raw>(i));
                next += Order::of(line.at<Raw>(i)) == shared;
            }
        }
    }
}

/// Splits the line by its leading digit into buckets, which threads then sort in their caches.
template <class Item>
void sort_long_line(Line line, Codec<Item> codec, std::span<Item> items, Item* spare) {
    const LineParts parts(items);
    const auto range =
        range_of(parts, [&](std::int64_t i, std::span<Item> part) { codec.read(line, parts.start_of(i), part); });

    constexpr int kBits = radix::kMostDigitBits - 1;
    const radix::Digit<KeyOf<Item>> digit{range.least, std::max(range.bits() - kBits, 0), kBits};
    Buckets buckets(parts, digit);
    parts.for_each([&](std::int64_t i, std::span<Item> part) { buckets.distribute(i, part, spare); });

    share_stretches(static_cast<std::int64_t>(digit.values()), 1, [&](std::int64_t value, std::int64_t /*end*/) {
        const std::int64_t first = buckets.start_of(value);
        const std::span bucket(spare + first, spare + buckets.start_of(value + 1));
        if (bucket.empty()) return;
        radix::sort(bucket, items.data() + first);
        codec.write(line, first, bucket);
    });
}

template <class Item>
void sort_lines(const RoutineCall& call, Codec<Item> codec) {
    const Lines lines(call);
    const auto sort_line = [&](std::int64_t number, std::span<Item> items, Item* spare) {
        const Line line = line_of(call, lines, number);
        if (is_long_line(line.length)) return sort_long_line(line, codec, items, spare);
        codec.read(line, 0, items);
        radix::sort(items, spare);
        codec.write(line, 0, items);
    };
    for_each_line<Item>(lines.outer * lines.inner, lines.length, sort_line);
}

template <class T>
void sort_as(const RoutineCall& call) {
    constexpr int kKeySize = sizeof(typename SortKey<T>::Key);
    using Pair = Ranked<scalar::If<kKeySize <= 8, scalar::u64, Key128>>;
    if (call.routine == Routine::Argsort) return sort_lines<Pair>(call, {read_items<T>, write_positions});
    if constexpr (scalar::is_complex<T>) {
        sort_lines<Pair>(call, {read_items<T>, write_by_position<T>});
    } else {
        sort_lines<scalar::If<kKeySize <= 4, scalar::u32, scalar::u64>>(call, {read_items<T>, write_by_key<T>});
    }
}

constexpr auto kSorts = for_each_dtype([]<DType Of>() { return &sort_as<ScalarType<Of>>; });

}  // namespace

void sort(const RoutineCall& call) { kSorts[static_cast<std::size_t>(call.inputs[0].dtype)](call); }

}  // namespace numfuse::cpu
