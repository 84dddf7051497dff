#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "core/small_vector.h"
#include "cpu/routines/buckets.h"
#include "cpu/routines/line_tasks.h"
#include "cpu/routines/lines.h"
#include "cpu/routines/radix.h"
#include "ops/scalar_types.h"

namespace numfuse::cpu {
namespace {

/// So few keys are sorted.
constexpr int kMostSorted = 48;

/// Asks for the key that a sort would put at `rank`. The rank counts within the keys that it may still be, and so in
/// the end within its equals.
template <class Key>
struct Wanted {
    std::int64_t rank;
    std::int64_t column;  ///< In the result.
    Key key;
};

/// Fills just the buckets that hold a wanted rank. The keys are overwritten.
template <class Key>
void fill_wanted(Buckets<Key>& buckets, const LineParts<Key>& parts, std::span<Wanted<Key>> wanted, Key* target) {
    std::array<bool, std::size_t{1} << radix::kMostDigitBits> is_kept;
    std::fill_n(is_kept.begin(), buckets.digit().values(), false);
    for (const Wanted<Key>& each : wanted) is_kept[buckets.value_at(each.rank)] = true;
    parts.for_each([&](std::int64_t number, std::span<Key> part) {
        const radix::Digit<Key> digit = buckets.digit();
        std::size_t kept = 0;
        for (const Key key : part) {
            part[kept] = key;
            kept += is_kept[digit(key)];
        }
        buckets.distribute(number, part.first(kept), target);
    });
}

/// A radix sort from the leading digit down, which follows only the buckets of the wanted ranks. Those ascend. Each
/// level takes at least four bits.
template <class Key>
void find(std::span<Wanted<Key>> wanted, std::span<Key> keys, Key* spare) {
    if (keys.size() <= kMostSorted) {
        radix::sort(keys, spare);
        for (Wanted<Key>& each : wanted) {
            each.key = keys[each.rank];
            each.rank -= std::ranges::count_if(keys.first(each.rank), [&](Key key) { return key < each.key; });
        }
        return;
    }
    const LineParts parts(keys);
    const radix::Range<Key> range = range_of(parts, [](std::int64_t /*number*/, std::span<Key> /*part*/) {});
    if (range.bits() == 0) {
        for (Wanted<Key>& each : wanted) each.key = range.least;
        return;
    }
    const int bits = std::min({range.bits(), static_cast<int>(std::bit_width(keys.size())) - 2, radix::kMostDigitBits});
    const radix::Digit<Key> digit{range.least, range.bits() - bits, bits};
    Buckets buckets(parts, digit);
    if (digit.shift > 0) fill_wanted(buckets, parts, wanted, spare);
    for (auto next = wanted.begin(); next != wanted.end();) {
        const std::size_t value = buckets.value_at(next->rank);
        const std::int64_t start = buckets.start_of(value);
        const std::int64_t end = buckets.start_of(value + 1);
        const auto first = next;
        for (; next != wanted.end() && next->rank < end; ++next) {
            next->rank -= start;
            next->key = static_cast<Key>(range.least + value);
        }
        if (digit.shift > 0) find<Key>({first, next}, {spare + start, spare + end}, keys.data() + start);
    }
}

/// The zeros share a key, so the one that a stable sort would put at the rank is looked up in the row.
template <class T>
SortKey<T>::Raw element_of(const auto& found, const typename SortKey<T>::Raw* row) {
    using Order = SortKey<T>;
    if (!scalar::is_float<T> || found.key != Order::kSign) return Order::element(found.key);
    for (std::int64_t left = found.rank;; ++row) {
        left -= (*row & ~Order::kSign) == 0;
        if (left < 0) return *row;
    }
}

template <class T>
void select_as(const RoutineCall& call) {
    if constexpr (!scalar::is_complex<T>) {
        using Raw = SortKey<T>::Raw;
        using Key = scalar::If<sizeof(Raw) <= 4, scalar::u32, scalar::u64>;
        const Dims& shape = call.inputs[0].layout->shape;
        const std::int64_t length = shape[1];
        const std::int64_t width = call.result.layout->shape[1];
        const std::int64_t ranks_pitch = call.inputs[1].layout->shape[0] > 1 ? width : 0;
        for_each_line<Key>(shape[0], length, [&](std::int64_t number, std::span<Key> keys, Key* spare) {
            const Raw* const row = reinterpret_cast<const Raw*>(first_element(call.inputs[0])) + number * length;
            const LineParts parts(keys);
            parts.for_each([&](std::int64_t i, std::span<Key> part) {
                std::transform(row + parts.start_of(i), row + parts.start_of(i) + part.size(), part.begin(),
                               [](Raw bits) { return SortKey<T>::of(bits); });
            });

            const auto* ranks = reinterpret_cast<const std::int64_t*>(first_element(call.inputs[1]));
            SmallVector<Wanted<Key>, 8> wanted;
            for (std::int64_t i = 0; i < width; ++i) {
                wanted.push_back({std::clamp(ranks[number * ranks_pitch + i], std::int64_t{0}, length - 1), i, {}});
            }
            std::ranges::sort(wanted, {}, &Wanted<Key>::rank);
            find<Key>(wanted, keys, spare);

            Raw* const result = reinterpret_cast<Raw*>(first_element(call.result)) + number * width;
            for (const Wanted<Key>& each : wanted) result[each.column] = element_of<T>(each, row);
        });
    }
}

constexpr auto kSelections = for_each_dtype([]<DType Of>() { return &select_as<ScalarType<Of>>; });

}  // namespace

void select_ranks(const RoutineCall& call) { kSelections[static_cast<std::size_t>(call.inputs[0].dtype)](call); }

}  // namespace numfuse::cpu
