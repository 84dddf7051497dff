#pragma once

#include "ops/scalar/types.h"

// What the host and the routines' kernels agree on: the shapes of blocks, and each kernel's one parameter.

namespace numfuse::device {

using scalar::i64;
using scalar::u32;

/// An array seen as three axes, of which a routine works along the middle one.
struct Lines {
    i64 outer;
    i64 length;
    i64 inner;
};

constexpr int kScanThreads = 256;
constexpr int kScanRun = 8;  ///< The elements that a thread folds at a time.

/// How many elements of short lines a block holds in shared memory.
constexpr int short_scan_capacity(int itemsize) { return kScanThreads * (itemsize <= 4 ? 16 : 64 / itemsize); }

/// A worker scans one segment of one line. `carries` holds the fold of a line up to the end of each but the last.
struct ScanParameters {
    const void* input;
    void* result;
    void* carries;
    Lines lines;
    i64 segment;
    i64 segments;
};

constexpr int kNonzeroThreads = 256;
constexpr int kNonzeroSegment = 2048;

/// A warp takes one segment of the mask. `ends` holds how many are true up to the end of each but the last.
struct NonzeroParameters {
    const scalar::u8* mask;
    i64* positions;
    i64* ends;
    i64 size;
    i64 room;
};

/// Where the lines that are sorted lie. `inner` of them interleave, and `step` counts elements along one.
struct Place {
    void* data;
    i64 inner;
    i64 step;
};

constexpr int kNetworkThreads = 512;
constexpr int kNetworkSlots = 2048;

/// Each line takes 2 to the power `slot_bits` of a block's slots. One of `values` and `positions` has data.
struct NetworkParameters {
    Place input;
    Place values;
    Place positions;
    i64 lines;
    int length;
    int slot_bits;
};

constexpr int kRadixThreads = 512;

/// The digits whose tallies one block sums.
constexpr int kTallyColumns = 8;

constexpr int radix_tile(int itemsize) { return kRadixThreads * (itemsize <= 4 ? 16 : 64 / itemsize); }

/// One pass of a radix sort. What is not wanted is null, as are the `input_positions` of the first pass.
struct RadixParameters {
    Place input;
    Place values;
    Place wide_positions;  ///< As int64, instead of `positions`.
    const u32* input_positions;
    u32* positions;
    u32* tallies;  ///< By line, tile and digit: the items in the tile, and later those in earlier tiles.
    u32* totals;   ///< By line and digit.
    i64 length;
    u32 tiles;  ///< Of one line.
    u32 rows;   ///< Added to a negative index.
    int shift;
};

constexpr int kWeightGradThreads = 128;
constexpr int kWeightGradDepth = 16;  ///< The positions that a block takes at a time.
constexpr int kStretchThreads = 256;

struct WindowAxis {
    u32 extent;
    u32 positions;
    u32 taps;  ///< At most 15.
    u32 stride;
    u32 dilation;
    u32 before;
    u32 step;  ///< Of x, in elements.
};

/// The arrays are dense, with fewer than 2^31 elements. `sums` has a gradient for each stretch of the positions.
struct WeightGradParameters {
    const float* x;
    const float* dy;
    float* sums;
    float* dw;
    WindowAxis down;
    WindowAxis across;
    u32 channels;
    u32 filters;
    u32 terms;
    u32 positions;  ///< Of all the images.
    u32 stretch;
    u32 stretches;
    u32 filter_tiles;
    u32 term_tiles;
    bool channels_last;
};

}  // namespace numfuse::device
