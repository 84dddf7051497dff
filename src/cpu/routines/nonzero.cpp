#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/routines/lines.h"
#include "cpu/routines/routines.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::int64_t kBlock = 4 * kRoutineGrain;
constexpr std::size_t kGroup = 64;

Bytes block_of(Bytes mask, std::int64_t number) {
    return mask.subspan(number * kBlock, std::min(kBlock, std::ssize(mask) - number * kBlock));
}

/// A 1 in each of eight bytes that is not zero.
std::uint64_t truths(const std::byte* bytes) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return ((((word & kLow) + kLow) | word) & ~kLow) >> 7;
}

std::int64_t count_true(Bytes mask) {
    std::int64_t count = 0;
    constexpr std::size_t kRun = 240;  // A byte can count them, and so many at once.
    for (; mask.size() >= kRun; mask = mask.subspan(kRun)) {
        std::uint8_t in_run = 0;
        for (const std::byte each : mask.first<kRun>()) in_run += int{each != std::byte{0}};
        count += in_run;
    }
    return count + std::ssize(mask) - std::ranges::count(mask, std::byte{0});
}

/// Writes no more than `positions` holds, even if another thread has changed a shared mask since it was counted.
void list_true(Bytes mask, std::int64_t first, std::span<std::int64_t> positions) {
    auto next = positions.begin();
    for (; mask.size() >= kGroup; mask = mask.subspan(kGroup), first += kGroup) {
        std::array<std::uint64_t, kGroup / 8> words;
        std::memcpy(words.data(), mask.data(), kGroup);
        if (std::accumulate(words.begin(), words.end(), std::uint64_t{0}, std::bit_or()) == 0) continue;
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < kGroup; i += 8) bits |= (truths(&mask[i]) * 0x0102040810204080 >> 56) << i;
        if (bits == ~std::uint64_t{0} && positions.end() - next >= std::ptrdiff_t{kGroup}) {
            for (std::size_t i = 0; i < kGroup; ++i) next[i] = first + i;
            next += kGroup;
            continue;
        }
        for (; bits != 0 && next != positions.end(); bits &= bits - 1) *next++ = first + std::countr_zero(bits);
    }
    for (std::int64_t i = 0; i < std::ssize(mask) && next != positions.end(); ++i) {
        if (mask[i] != std::byte{0}) *next++ = first + i;
    }
}

}  // namespace

std::int64_t count_nonzero(Bytes mask) {
    std::atomic<std::int64_t> count = 0;
    share_out(ceil_div(std::ssize(mask), kBlock), [&](Tasks& tasks) {
        while (const auto i = tasks.next()) count += count_true(block_of(mask, *i));
    });
    return count;
}

void nonzero(const RoutineCall& call) {
    const Bytes mask(first_element(call.inputs[0]), call.inputs[0].layout->size);
    const std::span positions(reinterpret_cast<std::int64_t*>(first_element(call.result)), call.result.layout->size);
    const std::int64_t blocks = ceil_div(std::ssize(mask), kBlock);
    if (blocks == 1) return list_true(mask, 0, positions);

    std::vector<std::int64_t> starts(blocks);
    share_out(blocks - 1, [&](Tasks& tasks) {
        while (const auto i = tasks.next()) starts[*i + 1] = count_true(block_of(mask, *i));
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    share_out(blocks, [&](Tasks& tasks) {
        while (const auto i = tasks.next()) {
            list_true(block_of(mask, *i), *i * kBlock, positions.subspan(std::min(starts[*i], std::ssize(positions))));
        }
    });
}

}  // namespace numfuse::cpu
