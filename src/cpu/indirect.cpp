#include "cpu/indirect.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace numfuse::cpu {
namespace {

/// From this length on, a row is worth a call of its own.
constexpr std::int64_t kLongRow = 8;

template <int Size>
void pick(std::byte* to, const std::byte* from, std::int64_t count, std::int64_t stride, const std::int64_t* offsets) {
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * Size, from + i * stride + offsets[i], Size);
}

template <int Size>
void pick_short_rows(std::byte* to, const std::byte* from, const Patch patch, const std::int64_t* offsets) {
    for (std::int64_t row = 0; row < patch.rows; ++row, from += patch.row_stride) {
        const std::byte* const first = from + offsets[row];
        for (std::int64_t i = 0; i < patch.columns; ++i, to += Size)
            std::memcpy(to, first + i * patch.column_stride, Size);
    }
}

constexpr std::array kPicks{pick<1>, pick<2>, pick<4>, pick<8>, pick<16>};
constexpr std::array kShortRowPicks{pick_short_rows<1>, pick_short_rows<2>, pick_short_rows<4>, pick_short_rows<8>,
                                    pick_short_rows<16>};

int size_class(DType dtype) { return std::countr_zero(static_cast<unsigned>(itemsize(dtype))); }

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
                       DType dtype) {
    const GatherLoop gather = loops().gather(dtype);
    const auto pick_row = dtype == DType::Float16 ? pick_halves : kPicks[size_class(dtype)];
    for (std::int64_t row = 0; row < patch.rows; ++row) {
        const bool moves_whole = patch.column_stride != 0 && patch.columns >= kLongRow &&
                                 std::memcmp(offsets, offsets + 1, (patch.columns - 1) * sizeof(*offsets)) == 0;
        moves_whole ? gather(to, from + offsets[0], {1, patch.columns, 0, patch.column_stride})
                    : pick_row(to, from, patch.columns, patch.column_stride, offsets);
        to += patch.columns * register_size(dtype);
        from += patch.row_stride;
        offsets += patch.columns;
    }
}

void gather_rows(std::byte* to, const std::byte* from, const Patch& patch, const std::int64_t* offsets, DType dtype) {
    if (patch.columns < kLongRow && dtype != DType::Float16)
        return kShortRowPicks[size_class(dtype)](to, from, patch, offsets);
    const GatherLoop gather = loops().gather(dtype);
    for (std::int64_t row = 0; row < patch.rows; ++row, to += patch.columns * register_size(dtype))
        gather(to, from + row * patch.row_stride + offsets[row], {1, patch.columns, 0, patch.column_stride});
}

void pick_runs(std::byte* to, const std::byte* from, std::span<const std::int64_t> offsets, std::int64_t bytes) {
    const auto size = static_cast<std::uint64_t>(bytes);
    if (std::has_single_bit(size) && std::countr_zero(size) < std::ssize(kPicks))
        return kPicks[std::countr_zero(size)](to, from, std::ssize(offsets), 0, offsets.data());
    for (const std::int64_t offset : offsets) to = std::copy_n(from + offset, bytes, to);
}

}  // namespace numfuse::cpu
