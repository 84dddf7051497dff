#include "cpu/indirect.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace numfuse::cpu {
namespace {

template <int Size>
void pick(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t stride, const std::int64_t* offsets) {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * Size, from + i * stride + offsets[i], Size);
}

constexpr std::array kPicks{pick<1>, pick<2>, pick<4>, pick<8>, pick<16>};

/// These are converted on their way into a register, so they are picked in batches first.
void pick_halves(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t stride,
                 const std::int64_t* offsets) {
    constexpr std::int64_t kBatch = 256;
    std::array<std::byte, 2 * kBatch> bits;
    for (std::int64_t first = 0; first < count; first += kBatch) {
        const std::int64_t batch = std::min(kBatch, count - first);
        pick<2>(bits.data(), from + first * stride, batch, stride, offsets + first);
        loops().gather(DType::Float16)(to + first * register_size(DType::Float16), bits.data(), {1, batch, 0, 2});
    }
}

}  // namespace

void gather_indirectly(std::byte* to, const std::byte* from, const Patch& patch, const std::int64_t* offsets,
                       bool uniform, DType dtype) {
    const GatherLoop gather = loops().gather(dtype);
    if (uniform) return gather(to, from + offsets[0], patch);
    const auto pick_row =
        dtype == DType::Float16 ? pick_halves : kPicks[std::countr_zero(static_cast<unsigned>(itemsize(dtype)))];
    for (std::int64_t row = 0; row < patch.rows; ++row) {
        const bool moves_whole = patch.column_stride != 0 && patch.columns >= 8 &&
                                 std::memcmp(offsets, offsets + 1, (patch.columns - 1) * sizeof(*offsets)) == 0;
        moves_whole ? gather(to, from + offsets[0], {1, patch.columns, 0, patch.column_stride})
                    : pick_row(to, from, patch.columns, patch.column_stride, offsets);
        to += patch.columns * register_size(dtype);
        from += patch.row_stride;
        offsets += patch.columns;
    }
}

}  // namespace numfuse::cpu
