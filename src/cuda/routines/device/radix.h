#pragma once

#include "cuda/routines/device/order.h"
#include "cuda/routines/device/warp.h"

// Device code: the three kernels of one pass of a stable radix sort. No block waits for another.

namespace numfuse::device {

/// Turns the tallies of a few digits of one line into the sums over earlier tiles, and leaves the line's totals.
template <int Bits>
__forceinline__ void sum_tallies(const RadixParameters& p) {
    constexpr int kDigits = 1 << Bits;
    constexpr int kShares = kRadixThreads / kTallyColumns;
    __shared__ u32 sums[kShares][kTallyColumns];

    const int column = threadIdx.x % kTallyColumns;
    const int share = threadIdx.x / kTallyColumns;
    const i64 line = blockIdx.x / (kDigits / kTallyColumns);
    const int digit = blockIdx.x % (kDigits / kTallyColumns) * kTallyColumns + column;
    u32* const tallies = p.tallies + line * p.tiles * kDigits + digit;
    const u32 each = (p.tiles + kShares - 1) / kShares;
    const u32 first = share * each;
    const u32 end = ::min(first + each, p.tiles);

    constexpr int kBatch = 16;
    const auto for_each_tally = [&](auto visit) {
        for (u32 tile = first; tile < end; tile += kBatch) {
            u32 batch[kBatch];
            NUMFUSE_UNROLL
            for (int j = 0; j < kBatch; ++j) batch[j] = tile + j < end ? tallies[i64{tile + j} * kDigits] : 0;
            NUMFUSE_UNROLL
            for (int j = 0; j < kBatch; ++j) visit(tile + j, batch[j]);
        }
    };
    u32 sum = 0;
    for_each_tally([&](u32 /*tile*/, u32 tally) { sum += tally; });
    sums[share][column] = sum;
    __syncthreads();
    sum = 0;
    for (int earlier = 0; earlier < share; ++earlier) sum += sums[earlier][column];
    for_each_tally([&](u32 tile, u32 tally) {
        if (tile < end) tallies[i64{tile} * kDigits] = sum;
        sum += tally;
    });
    if (share == kShares - 1) p.totals[line * kDigits + digit] = sum;
}

/// A block's tile of one line. Each warp has a stretch of it, through which its lanes go side by side.
/// The last tile is filled up with items that stay at its end.
template <class Order, int Bits, bool Dense>
class RadixTile {
  public:
    __forceinline__ explicit RadixTile(const RadixParameters& p)
        : p_(p),
          line_(blockIdx.x / p.tiles),
          first_(blockIdx.x % p.tiles * kTile),
          count_(::min(p.length - first_, i64{kTile})) {
        const Line<typename Order::Source, Dense> input(p.input, line_, p.length);
        typename Order::Source loaded[kItems] = {};
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) {
            if (has(j)) loaded[j] = input[i64{first_ + index(0)} + j * 32];
        }
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) items_[j] = has(j) ? Order::item(loaded[j], p.rows) : Order::last();
    }

    __forceinline__ void tally() const {
        __shared__ u32 counts[kDigits];
        for (int digit = threadIdx.x; digit < kDigits; digit += kRadixThreads) counts[digit] = 0;
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) {
            if (has(j)) atomicAdd(&counts[digit_of(items_[j])], 1);
        }
        __syncthreads();
        for (int digit = threadIdx.x; digit < kDigits; digit += kRadixThreads) {
            p_.tallies[i64{blockIdx.x} * kDigits + digit] = counts[digit];
        }
    }

    /// Sorts the tile in shared memory first, so that items with one digit are written side by side.
    __forceinline__ void distribute() const {
        __shared__ Board board;
        __shared__ u32 shifts[kDigits];
        u32 slots[kItems];
        rank_in_warp(board, slots);
        __syncthreads();
        place_digits(board, shifts);
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j)
            slots[j] = (slots[j] & 0xffff) + board.counts[threadIdx.x / 32][slots[j] >> 16];
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) board.items[slots[j]] = items_[j];
        __syncthreads();

        u32 targets[kItems];
        const Line<Item, Dense> values(p_.values, line_, p_.length);
        const int kept = p_.values.data != nullptr ? count_ : 0;
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) {
            const int slot = j * kRadixThreads + threadIdx.x;
            const Item item = board.items[slot];
            targets[j] = shifts[digit_of(item)] + slot;
            if (slot < kept) values[targets[j]] = item;
        }
        if (p_.positions != nullptr || p_.wide_positions.data != nullptr) move_positions(board, slots, targets);
    }

  private:
    using Item = typename Order::Item;
    using u16 = scalar::u16;

    static constexpr int kDigits = 1 << Bits;
    static constexpr int kTile = radix_tile(sizeof(Item));
    static constexpr int kItems = kTile / kRadixThreads;
    static constexpr int kWarps = kRadixThreads / 32;
    static_assert(kDigits <= 2 * kRadixThreads && kTile < 1 << 16);

    union Board {
        u16 counts[kWarps][kDigits];
        u32 count_pairs[kWarps][kDigits / 2];
        Item items[kTile];
        u32 positions[kTile];
    };

    static __forceinline__ int index(int j) { return (threadIdx.x / 32 * kItems + j) * 32 + threadIdx.x % 32; }
    __forceinline__ u32 digit_of(Item item) const { return (Order::key(item) >> p_.shift) & (kDigits - 1); }
    __forceinline__ bool has(int j) const { return j * 32 < count_ - index(0); }

    /// The lanes that have this digit. `__match_any_sync` takes a turn for each different one, and is slower.
    static __forceinline__ u32 lanes_with(u32 digit) {
        u32 lanes = ~0U;
        NUMFUSE_UNROLL
        for (int bit = 0; bit < Bits; ++bit) {
            // From C++ the compiler makes twice the instructions.
            u32 alike;
            asm volatile(
                "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                : "=r"(alike)
                : "r"(digit), "r"(1U << bit));
            lanes &= alike;
        }
        return lanes;
    }

    /// Counts the warp's items by digit, and gives each the number of earlier ones with its digit. To save
    /// registers, the digit goes into the upper half of that word.
    __forceinline__ void rank_in_warp(Board& board, u32 (&ranks)[kItems]) const {
        const int warp = threadIdx.x / 32;
        for (int pair = threadIdx.x % 32; pair < kDigits / 2; pair += 32) board.count_pairs[warp][pair] = 0;
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) {
            const u32 digit = digit_of(items_[j]);
            const u32 peers = lanes_with(digit);
            __syncwarp();
            ranks[j] = (digit << 16) + board.counts[warp][digit] + __popc(peers & lower_lanes());
            __syncwarp();
            if (peers >> threadIdx.x % 32 == 1) board.counts[warp][digit] = ranks[j] + 1;
        }
    }

    /// Turns the counts into each warp's first slot for a digit, and finds how far a digit's slots are from their
    /// places in the line. A thread takes two digits, whose counts it sums as the halves of one word.
    __forceinline__ void place_digits(Board& board, u32 (&shifts)[kDigits]) const {
        const int pair = threadIdx.x;
        const bool has_pair = pair < kDigits / 2;
        u32 in_tile = 0;
        uint2 in_line{};
        uint2 earlier{};
        if (has_pair) {
            in_line = reinterpret_cast<const uint2*>(p_.totals + i64{line_} * kDigits)[pair];
            earlier = reinterpret_cast<const uint2*>(p_.tallies + i64{blockIdx.x} * kDigits)[pair];
            NUMFUSE_UNROLL
            for (int warp = 0; warp < kWarps; ++warp) in_tile += board.count_pairs[warp][pair];
        }
        const u32 evens = in_tile & 0xffff;
        const u64 before = sum_before<kRadixThreads>(u64{in_line.x + in_line.y} << 32 | (evens + (in_tile >> 16)));
        if (!has_pair) return;

        const u32 slot = before;
        const u32 place = before >> 32;
        shifts[2 * pair] = place + earlier.x - slot;
        shifts[2 * pair + 1] = place + in_line.x + earlier.y - (slot + evens);
        u32 next = slot | (slot + evens) << 16;
        NUMFUSE_UNROLL
        for (int warp = 0; warp < kWarps; ++warp) {
            const u32 counts = board.count_pairs[warp][pair];
            board.count_pairs[warp][pair] = next;
            next += counts;
        }
    }

    __forceinline__ void move_positions(Board& board, const u32 (&slots)[kItems], const u32 (&targets)[kItems]) const {
        const u32 first = first_ + index(0);
        u32 own[kItems];
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) own[j] = first + j * 32;
        if (p_.input_positions != nullptr) {
            const u32* const given = p_.input_positions + line_ * p_.length + first;
            NUMFUSE_UNROLL
            for (int j = 0; j < kItems; ++j) own[j] = has(j) ? given[j * 32] : 0;
        }
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < kItems; ++j) board.positions[slots[j]] = own[j];
        __syncthreads();

        const auto write = [&](auto line) {
            NUMFUSE_UNROLL
            for (int j = 0; j < kItems; ++j) {
                const int slot = j * kRadixThreads + threadIdx.x;
                const u32 position = board.positions[slot];
                if (slot < count_) line[targets[j]] = position;
            }
        };
        if (p_.positions != nullptr) return write(p_.positions + line_ * p_.length);
        write(Line<i64, Dense>(p_.wide_positions, line_, p_.length));
    }

    const RadixParameters& p_;
    u32 line_;
    u32 first_;
    int count_;
    Item items_[kItems];
};

}  // namespace numfuse::device
