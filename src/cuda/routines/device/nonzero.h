#pragma once

#include "cuda/routines/device/warp.h"

// Device code: the positions of a mask's true elements.

namespace numfuse::device {

/// With `OnlyCount` a warp leaves its segment's count in `ends`, and the last segment has none.
template <bool OnlyCount>
__forceinline__ void list_segment(const NonzeroParameters& p) {
    constexpr int kBatch = 16;
    const int lane = threadIdx.x % 32;
    const i64 segment = (i64{blockIdx.x} * kNonzeroThreads + threadIdx.x) / 32;
    if ((segment + OnlyCount) * kNonzeroSegment >= p.size) return;

    const i64 first = segment * kNonzeroSegment;
    const int count = ::min(p.size - first, i64{kNonzeroSegment});
    i64 next = OnlyCount || segment == 0 ? 0 : p.ends[segment - 1];
    for (int done = lane; done - lane < count; done += kBatch * 32) {
        scalar::u8 batch[kBatch];
        NUMFUSE_UNROLL
        for (int j = 0; j < kBatch; ++j) batch[j] = done + j * 32 < count ? p.mask[first + done + j * 32] : 0;
        NUMFUSE_UNROLL
        for (int j = 0; j < kBatch; ++j) {
            const u32 lanes = __ballot_sync(~0U, batch[j] != 0);
            const i64 at = next + __popc(lanes & lower_lanes());
            if (!OnlyCount && batch[j] != 0 && at < p.room) p.positions[at] = first + done + j * 32;
            next += __popc(lanes);
        }
    }
    if (OnlyCount && lane == 0) p.ends[segment] = next;
}

}  // namespace numfuse::device
