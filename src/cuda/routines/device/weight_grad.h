#pragma once

#include "cuda/routines/device/warp.h"

// Device code: a convolution's weight gradient, as the product of dy and the windows of x, which are never laid out.

namespace numfuse::device {

/// Starts to copy one element into shared memory, or a zero if it is not `wanted`.
__forceinline__ void start_copy(float* to, const float* from, bool wanted) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(u32(__cvta_generic_to_shared(to))), "l"(from),
                 "r"(wanted ? 4 : 0)
                 : "memory");
#else
    *to = wanted ? *from : 0.0F;
#endif
}

__forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/// A line of a stage is 4 vectors of positions. Their order differs from line to line, which spreads them over the
/// banks.
__forceinline__ int place_in_stage(int line, int vector) { return line * 4 + (vector ^ (line / 2 % 4)); }

/// A bit for each tap that falls inside the input, for a window that starts at `origin`.
__forceinline__ u32 taps_inside(const WindowAxis& axis, u32 origin) {
    u32 bits = 0;
#pragma unroll 1
    for (u32 tap = 0; tap < axis.taps; ++tap, origin += axis.dilation) bits |= u32{origin < axis.extent} << tap;
    return bits;
}

/// A block sums a tile of filters by terms over one stretch of the positions. Its warps lie `WarpRows` high, and a
/// thread has 8 filters and `Terms` terms. A term is one tap of one channel.
template <int WarpRows, int Terms>
__forceinline__ void sum_weight_tile(const WeightGradParameters& p) {
    constexpr int kTileFilters = 32 * WarpRows;
    constexpr int kTileTerms = kWeightGradThreads / 32 / WarpRows * 8 * Terms;
    constexpr int kLinesAtOnce = kWeightGradThreads / kWeightGradDepth;
    __shared__ float4 stages[2][(kTileFilters + kTileTerms) * 4];
    __shared__ uint2 terms[kTileTerms];  // The offset within a window, and the bits of its row and column.

    const u32 first_term = blockIdx.x % p.term_tiles * kTileTerms;
    const u32 first_filter = blockIdx.x / p.term_tiles % p.filter_tiles * kTileFilters;
    const u32 stretch = blockIdx.x / p.term_tiles / p.filter_tiles;
    const u32 end = ::min(p.positions, (stretch + 1) * p.stretch);
    const u32 taps = p.down.taps * p.across.taps;
    const u32 pixels = p.down.extent * p.across.extent;
    const u32 plane = p.down.positions * p.across.positions;

    for (int i = threadIdx.x; i < kTileTerms; i += kWeightGradThreads) {
        const u32 term = first_term + i;
        const u32 channel = p.channels_last ? term % p.channels : term / taps;
        const u32 tap = p.channels_last ? term / p.channels : term % taps;
        const u32 row = tap / p.across.taps;
        const u32 column = tap % p.across.taps;
        terms[i] = {channel * (p.channels_last ? 1 : pixels) + row * p.down.dilation * p.down.step +
                        column * p.across.dilation * p.across.step,
                    term < p.terms ? 1U << row | 0x10000U << column : ~0U};
    }
    __syncthreads();

    // Neighbouring threads fetch neighbouring elements. Offsets in the padding wrap round, and are not used.
    const int line = p.channels_last ? threadIdx.x % kLinesAtOnce : threadIdx.x / kWeightGradDepth;
    const int step = p.channels_last ? threadIdx.x / kLinesAtOnce : threadIdx.x % kWeightGradDepth;
    const u32 to_filter = p.channels_last ? 1 : plane;
    const u32 to_position = p.channels_last ? p.filters : 1;
    const auto fetch = [&](u32 first, float4* stage) {
        float* to = reinterpret_cast<float*>(stage + place_in_stage(line, step / 4)) + step % 4;
        const u32 position = first + step;
        const u32 image = position / plane;
        const u32 within = position % plane;
        u32 at = image * p.filters * plane + (first_filter + line) * to_filter + within * to_position;
        NUMFUSE_UNROLL
        for (int i = 0; i < kTileFilters; i += kLinesAtOnce, at += kLinesAtOnce * to_filter) {
            start_copy(to + i * kWeightGradDepth, p.dy + at, position < end && first_filter + line + i < p.filters);
        }
        const u32 top = within / p.across.positions * p.down.stride - p.down.before;
        const u32 left = within % p.across.positions * p.across.stride - p.across.before;
        const u32 inside = position < end ? taps_inside(p.down, top) | taps_inside(p.across, left) << 16 : 0;
        const u32 window = image * p.channels * pixels + top * p.down.step + left * p.across.step;
        NUMFUSE_UNROLL
        for (int i = 0; i < kTileTerms; i += kLinesAtOnce) {
            const uint2 term = terms[line + i];
            start_copy(to + (kTileFilters + i) * kWeightGradDepth, p.x + u32(window + term.x), (term.y & ~inside) == 0);
        }
    };

    // Shared memory serves half a warp's vectors at once if each is also wanted by the lane one or two away.
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const int own_filter = warp % WarpRows * 32 + lane / 16 * 2 + lane % 2;  // And every 4th after it.
    const int own_term = warp / WarpRows * 8 * Terms + lane / 2 % 8;         // And every 8th.
    float sums[8][Terms] = {};
    fetch(stretch * p.stretch, stages[0]);
    for (u32 first = stretch * p.stretch, now = 0; first < end; first += kWeightGradDepth, now ^= 1) {
        finish_copies();
        if (first + kWeightGradDepth < end) fetch(first + kWeightGradDepth, stages[now ^ 1]);
#pragma unroll 1
        for (int vector = 0; vector < 4; ++vector) {
            const float4* const even = stages[now] + place_in_stage(own_filter, vector);
            const float4* const odd = stages[now] + place_in_stage(own_filter + 4, vector);
            const float4* const windows = stages[now] + place_in_stage(kTileFilters + own_term, vector);
            float4 dy[8];
            NUMFUSE_UNROLL
            for (int i = 0; i < 8; ++i) dy[i] = (i % 2 == 0 ? even : odd)[i / 2 * 8 * 4];
            NUMFUSE_UNROLL
            for (int j = 0; j < Terms; ++j) {
                const float4 x = windows[j * 8 * 4];
                NUMFUSE_UNROLL
                for (int i = 0; i < 8; ++i) {
                    sums[i][j] =
                        fmaf(dy[i].w, x.w, fmaf(dy[i].z, x.z, fmaf(dy[i].y, x.y, fmaf(dy[i].x, x.x, sums[i][j]))));
                }
            }
        }
    }

    NUMFUSE_UNROLL
    for (int i = 0; i < 8; ++i) {
        const u32 filter = first_filter + own_filter + 4 * i;
        float* const row = p.sums + (i64{stretch} * p.filters + filter) * p.terms;
        NUMFUSE_UNROLL
        for (int j = 0; j < Terms; ++j) {
            const u32 term = first_term + own_term + 8 * j;
            if (filter < p.filters && term < p.terms) row[term] = sums[i][j];
        }
    }
}

/// Adds up the stretches of 32 elements for each `Warps` warps, which take turns at them.
template <int Warps>
__forceinline__ void add_stretches(const WeightGradParameters& p) {
    __shared__ float totals[kStretchThreads];
    const u32 size = p.filters * p.terms;
    const u32 turn = threadIdx.x / 32 % Warps;
    const u32 element = (blockIdx.x * (kStretchThreads / 32) + threadIdx.x / 32) / Warps * 32 + threadIdx.x % 32;
    float total = 0;
#pragma unroll 8
    for (u32 stretch = turn; stretch < (element < size ? p.stretches : 0); stretch += Warps) {
        total += p.sums[i64{stretch} * size + element];
    }
    totals[threadIdx.x] = total;
    __syncthreads();
    if (turn != 0 || element >= size) return;
    for (int i = 1; i < Warps; ++i) total += totals[threadIdx.x + 32 * i];
    p.dw[element] = total;
}

}  // namespace numfuse::device
