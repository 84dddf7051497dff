#pragma once

#include "cuda/device/memory.h"

// Device code: how threads and blocks that share a row put their totals together. Every order here is fixed.

namespace numfuse::device {

/// With `memcpy` or a union, a value of several words would pass through local memory.
template <class T, class Shuffle>
__forceinline__ T shuffled(T value, Shuffle shuffle) {
    using Word = scalar::If<sizeof(T) % 4 == 0, u32, scalar::If<sizeof(T) == 2, scalar::u16, scalar::u8>>;
    auto words = scalar::bit_cast<Pack<Word, sizeof(T) / sizeof(Word)>>(value);
    NUMFUSE_UNROLL
    for (Word& word : words.at) word = shuffle(word);
    return scalar::bit_cast<T>(words);
}

static __forceinline__ u32 lower_lanes() { return (1U << threadIdx.x % 32) - 1; }

/// The `Lanes` threads of a block that share a row. They are neighbours, unless rows are (`Across`).
template <int Threads, int Lanes, bool Across>
struct Team {
    static constexpr int kTeams = Threads / Lanes;

    static __forceinline__ int lane() { return Across ? threadIdx.x / kTeams : threadIdx.x % Lanes; }
    static __forceinline__ int number() { return Across ? threadIdx.x % kTeams : threadIdx.x / Lanes; }

    /// Gives every lane the fold of all lanes' totals. The whole block must call it.
    template <class T, int Count, class Op>
    static __forceinline__ void fold(T (&totals)[Count], Op op) {
        if constexpr (Lanes > 1 && Across) {
            fold_through_memory(totals, op);
        } else if constexpr (Lanes > 1) {
            totals[0] = fold_in_warp<(Lanes < 32 ? Lanes : 32)>(totals[0], op);
            if constexpr (Lanes > 32) totals[0] = fold_warps(totals[0], op);
        }
    }

  private:
    template <int Width, class T, class Op>
    static __forceinline__ T fold_in_warp(T total, Op op) {
        NUMFUSE_UNROLL
        for (int distance = Width / 2; distance > 0; distance /= 2) {
            total = op(total, shuffled(total, [=](u32 word) { return __shfl_down_sync(~0U, word, distance, Width); }));
        }
        return shuffled(total, [](u32 word) { return __shfl_sync(~0U, word, 0, Width); });
    }

    /// One for the folds of all types, as a block has only 48 kB.
    static __forceinline__ void* board() {
        __shared__ Pack<char, 16> memory[Across ? Threads * 4 : Threads / 32];
        return memory;
    }

    template <class T, class Op>
    static __forceinline__ T fold_warps(T total, Op op) {
        constexpr int kWarps = Lanes / 32;
        T* const of_team = static_cast<T*>(board()) + number() * kWarps;
        __syncthreads();
        if (lane() % 32 == 0) of_team[lane() / 32] = total;
        __syncthreads();
        return fold_in_warp<kWarps>(of_team[lane() % kWarps], op);
    }

    template <class T, int Count, class Op>
    static __forceinline__ void fold_through_memory(T (&totals)[Count], Op op) {
        Pack<T, Count>* const all = static_cast<Pack<T, Count>*>(board());
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) all[threadIdx.x].at[j] = totals[j];
        NUMFUSE_UNROLL
        for (int distance = Lanes / 2; distance > 0; distance /= 2) {
            __syncthreads();
            if (lane() >= distance) continue;
            NUMFUSE_UNROLL
            for (int j = 0; j < Count; ++j)
                all[threadIdx.x].at[j] = op(all[threadIdx.x].at[j], all[threadIdx.x + distance * kTeams].at[j]);
        }
        __syncthreads();
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) totals[j] = all[number()].at[j];
    }
};

/// The totals of the blocks that share some rows. The last block to finish folds them, so one launch does it all.
template <class Team>
struct Relay {
    char* scratch;  ///< This group of blocks' own.
    int splits;

    template <class T, int Count>
    __forceinline__ void leave(const T (&totals)[Count], int offset, int split) const {
        if (Team::lane() == 0) store<Reach::Vector>(totals, slot<T, Count>(offset, split), 0, Count);
    }

    /// True in the block that arrives last. It leaves the counter at 0, ready for the next launch.
    __forceinline__ bool is_last(u32* counter) const {
        __threadfence();
        __syncthreads();
        const bool last = __syncthreads_or(threadIdx.x == 0 && atomicInc(counter, splits - 1) == splits - 1);
        __threadfence();
        return last;
    }

    template <int Lanes, class T, int Count, class Op>
    __forceinline__ void collect(T (&totals)[Count], int offset, T identity, Op op) const {
        fill(totals, identity);
        _Pragma("unroll 8") for (int split = Team::lane(); split < splits; split += Lanes) {
            T more[Count];
            load<Reach::Vector>(more, slot<T, Count>(offset, split), 0, Count);
            NUMFUSE_UNROLL
            for (int j = 0; j < Count; ++j) totals[j] = op(totals[j], more[j]);
        }
        Team::fold(totals, op);
    }

  private:
    /// `offset` is the bytes that the earlier folds take for each team and split.
    template <class T, int Count>
    __forceinline__ char* slot(int offset, int split) const {
        return scratch + i64{offset} * splits * Team::kTeams +
               (i64{split} * Team::kTeams + Team::number()) * sizeof(Pack<T, Count>);
    }
};

template <class T>
__forceinline__ T from_bits(u64 low, u64 high) {
    return Words<2>{{static_cast<i64>(low), static_cast<i64>(high)}}.number<T>(0);
}

}  // namespace numfuse::device
