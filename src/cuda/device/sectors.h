#pragma once

#include "cuda/device/team.h"

// Device code: stores along rows that fill whole sectors of 32 bytes, as a part of one takes as long. In each, the
// whole warp takes part, and `element(j)` is a thread's value at point `j` of its group.

namespace numfuse::device {

/// For groups of four elements of 8 bytes. Neighbouring lanes trade halves, and fill one group's sector at a time.
template <class Element, class Index>
__forceinline__ void store_in_pairs(Element element, char* origin, Index offset, bool is_own) {
    using Half = Pack<decltype(element(0)), 2>;
    constexpr Index kNowhere = 1;  // No vector lies at an odd offset.
    const auto trade = [](u32 word) { return __shfl_xor_sync(~0U, word, 1); };
    const bool odd = threadIdx.x % 2 == 1;
    const Half low{{element(0), element(1)}};
    const Half high{{element(2), element(3)}};
    const Half taken = shuffled(Half(odd ? low : high), trade);
    const Index own = is_own ? offset : kNowhere;
    const Index other = shuffled(own, trade);
    const auto store_half = [&](Index sector, Half half) {
        if (sector != kNowhere) reinterpret_cast<Half*>(origin + sector)[odd] = half;
    };
    store_half(odd ? other : own, odd ? taken : low);
    store_half(odd ? own : other, odd ? high : taken);
}

/// For short rows that lie end to end. A warp pools its teams' rows in shared memory, and writes them as one stretch.
template <class T, int Threads, int Lanes, int PointsEach>
struct Pool {
    static constexpr int kPoints = 32 * PointsEach;

    T of_warp[Threads / 32][kPoints + kPoints / 32];

    template <int Count, class Element>
    __forceinline__ void put(Element element, int length, int point, int count) {
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) {
            if (j < count) at(row_in_warp() * length + point + j) = element(j);
        }
    }

    /// `row` is this thread's, which may be past the last.
    template <class Index>
    __forceinline__ void write(char* origin, int length, Index row, Index rows) {
        const Index first = row - row_in_warp();
        const int count = count_within<32 / Lanes, 1>(rows - first) * length;
        T* const stretch = reinterpret_cast<T*>(origin) + first * length;
        __syncwarp();
        NUMFUSE_UNROLL
        for (int j = 0; j < PointsEach; ++j) {
            if (const int point = j * 32 + threadIdx.x % 32; point < count) stretch[point] = at(point);
        }
    }

  private:
    static __forceinline__ int row_in_warp() { return threadIdx.x % 32 / Lanes; }
    /// The gaps spread the rows over the banks.
    __forceinline__ T& at(u32 point) { return of_warp[threadIdx.x / 32][point + point / 32]; }
};

}  // namespace numfuse::device
