#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"

/// The innermost loop of every convolution: a product whose left factor is never laid out as a matrix.
namespace numfuse::cpu {

/// `out[i, j] = sum over k of left[i, k] * right[k, j]`, summed in the order of `k`. Offsets count bytes.
///
/// `left[i, k]` lies at `left + row_offsets[i] + depth_offsets[k]`, so its rows may be the overlapping windows of an
/// image. `right` is dense. Up to `kOverrun` bytes after either are read, and ignored.
struct Multiplication {
    static constexpr std::int64_t kOverrun = 64;

    std::int64_t rows;
    std::int64_t columns;  ///< At most the `Multiplier`'s width.
    std::int64_t depth;
    const std::byte* left;
    const std::int64_t* row_offsets;
    const std::int64_t* depth_offsets;
    const std::byte* right;
    std::byte* out;
    const std::int64_t* out_offsets;  ///< Of each row, whose elements lie side by side.
    bool accumulates;                 ///< The finished sums are added to what `out` holds.
    bool columnwise;                  ///< Column `j` has a left factor of its own, `j` elements further on.

    /// If not null, the rows of the next right factor lie at `depth` offsets from here, and are fetched meanwhile.
    const std::byte* next = nullptr;
    const std::int64_t* next_offsets = nullptr;
};

struct Multiplier {
    int width;
    void (*run)(const Multiplication& product);
};

/// The one for the process's instruction set. float16 has float32's.
const Multiplier& multiplier(DType dtype);

struct Multipliers {
    Multiplier of_float32;
    Multiplier of_float64;
};

namespace baseline {
extern const Multipliers kMultipliers;
}
namespace avx2 {
extern const Multipliers kMultipliers;
}
namespace avx512 {
extern const Multipliers kMultipliers;
}

}  // namespace numfuse::cpu
