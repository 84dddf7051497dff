#include <cstring>

#include "cpu/loops/vector/copier.h"
#include "cpu/loops/vector/tables.h"
#include "ops/scalar/compare.h"
#include "ops/scalar_types.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

using scalar::f16;
using scalar::u16;

constexpr std::int64_t kHalfSize = sizeof(u16);

/// `from` may be the second half of `to`.
void decode_halves(std::byte* to, const std::byte* from, std::int64_t count) {
    std::int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8) {
        __m128i halves;
        std::memcpy(&halves, from + i * kHalfSize, sizeof halves);
        const __m256 floats = _mm256_cvtph_ps(halves);
        std::memcpy(to + i * sizeof(f16), &floats, sizeof floats);
    }
#endif
    for (; i < count; ++i) {
        u16 bits = 0;
        std::memcpy(&bits, from + i * kHalfSize, sizeof bits);
        const float value = scalar::decode_half(bits).value;
        std::memcpy(to + i * sizeof(f16), &value, sizeof value);
    }
}

void encode_halves(std::byte* to, const std::byte* from, std::int64_t count) {
    std::int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8) {
        __m256 floats;
        std::memcpy(&floats, from + i * sizeof(f16), sizeof floats);
        const __m128i halves = _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT);
        std::memcpy(to + i * kHalfSize, &halves, sizeof halves);
    }
#endif
    for (; i < count; ++i) {
        float value = 0;
        std::memcpy(&value, from + i * sizeof(f16), sizeof value);
        const u16 bits = scalar::encode_half({value});
        std::memcpy(to + i * kHalfSize, &bits, sizeof bits);
    }
}

void gather_halves(std::byte* to, const std::byte* from, const Patch& given) {
    const Patch patch = flattened(given);
    const std::int64_t count = patch.rows * patch.columns;
    if (patch.rows == 1 && patch.column_stride == kHalfSize) return decode_halves(to, from, count);
    std::byte* const packed = to + count * kHalfSize;
    Copier<u16>::gather(packed, from, patch);
    decode_halves(to, packed, count);
}

void scatter_halves(std::byte* to, const Patch& given, const std::byte* from) {
    const Patch patch = flattened(given);
    if (patch.rows == 1 && patch.column_stride == kHalfSize) return encode_halves(to, from, patch.columns);
    // A batch is some whole rows, or part of one.
    constexpr std::int64_t kBatch = 8192;
    std::byte packed[kBatch * kHalfSize];
    const std::int64_t batch_rows = patch.columns > 0 && patch.columns < kBatch ? kBatch / patch.columns : 1;
    for (std::int64_t row = 0; row < patch.rows; row += batch_rows) {
        for (std::int64_t column = 0; column < patch.columns; column += kBatch) {
            Patch batch = patch;
            batch.rows = scalar::minimum<scalar::i64>(batch_rows, patch.rows - row);
            batch.columns = scalar::minimum<scalar::i64>(kBatch, patch.columns - column);
            encode_halves(packed, from + (row * patch.columns + column) * sizeof(f16), batch.rows * batch.columns);
            Copier<u16>::scatter(to + row * patch.row_stride + column * patch.column_stride, batch, packed);
        }
    }
}

template <DType Of>
using CopierOf = Copier<scalar::If<itemsize(Of) == 16, Vector<scalar::u64, 16>, scalar::Bits<ScalarType<Of>>>>;

}  // namespace

constexpr ByDType<GatherLoop> kGathers =
    for_each_dtype([]<DType Of>() { return Of == DType::Float16 ? &gather_halves : &CopierOf<Of>::gather; });

constexpr ByDType<ScatterLoop> kScatters =
    for_each_dtype([]<DType Of>() { return Of == DType::Float16 ? &scatter_halves : &CopierOf<Of>::scatter; });

}  // namespace numfuse::cpu::NUMFUSE_ISA
