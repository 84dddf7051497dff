#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/routines/lines.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::int64_t kBlock = 4 * kRoutineGrain;
constexpr std::size_t kGroup = 64;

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
    for (; mask.size() >= kGroup; mask = mask.subspan(kGroup)) {
        std::uint64_t sums = 0;
        for (std::size_t i = 0; i < kGroup; i += 8) sums += truths(&mask[i]);
        count += sums * 0x0101010101010101 >> 56;
    }
    return count + std::ssize(mask) - std::ranges::count(mask, std::byte{0});
}

/// Writes no more than `positions` holds, even if another thread has changed a shared mask since it was counted.
void list_true(Bytes mask, std::int64_t first, std::span<std::int64_t> positions) {
    auto next = positions.begin();
    for (; mask.size() >= kGroup; mask = mask.subspan(kGroup), first += kGroup) {
        std::uint64_t bits = 0;
        for (std::size_t i = 0; i < kGroup; i += 8) bits |= (truths(&mask[i]) * 0x0102040810204080 >> 56) << i;
        for (; bits != 0 && next != positions.end(); bits &= bits - 1) *next++ = first + std::countr_zero(bits);
    }
    for (std::int64_t i = 0; i < std::ssize(mask) && next != positions.end(); ++i) {
        if (mask[i] != std::byte{0}) *next++ = first + i;
    }
}

}  // namespace

void nonzero(const RoutineCall& call) {
    const Bytes mask(first_element(call.input), call.input.layout->size);
    const std::span positions(reinterpret_cast<std::int64_t*>(first_element(call.result)), call.result.layout->size);
    const std::int64_t blocks = ceil_div(std::ssize(mask), kBlock);
    if (blocks == 1) return list_true(mask, 0, positions);

    const auto block = [&](std::int64_t i) {
        return mask.subspan(i * kBlock, std::min(kBlock, std::ssize(mask) - i * kBlock));
    };
    std::vector<std::int64_t> starts(blocks);
    share_out(blocks - 1, [&](Tasks& tasks) {
        while (const auto i = tasks.next()) starts[*i + 1] = count_true(block(*i));
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    share_out(blocks, [&](Tasks& tasks) {
        while (const auto i = tasks.next()) {
            list_true(block(*i), *i * kBlock, positions.subspan(std::min(starts[*i], std::ssize(positions))));
        }
    });
}

}  // namespace numfuse::cpu
