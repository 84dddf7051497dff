#include "cpu/loops/multiply.h"

#include <cstring>

#include "cpu/loops/vector/tables.h"
#include "ops/scalar/types.h"

#ifdef __FMA__
#include <immintrin.h>
#endif

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

constexpr std::int64_t kBytes = kVectorBytes;

// A tile's sums take 12 of 16 vector registers, or 24 of 32.
constexpr int kRows = 6;
constexpr int kVectors = kVectorBytes == 64 ? 4 : 2;

#if defined(__AVX512F__)
NUMFUSE_INLINE Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> c) {
    return _mm512_fmadd_ps(a, b, c);
}
NUMFUSE_INLINE Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> c) {
    return _mm512_fmadd_pd(a, b, c);
}
#elif defined(__AVX2__) && defined(__FMA__)
NUMFUSE_INLINE Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> c) {
    return _mm256_fmadd_ps(a, b, c);
}
NUMFUSE_INLINE Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> c) {
    return _mm256_fmadd_pd(a, b, c);
}
#else
template <class Lanes>
NUMFUSE_INLINE Lanes multiply_add(Lanes a, Lanes b, Lanes c) {
    return a * b + c;
}
#endif

template <class Value>
NUMFUSE_INLINE Value load(const std::byte* from) {
    Value value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

/// A partial vector goes out an element at a time.
template <class T>
[[gnu::noinline]] void store_lanes(std::byte* to, Vector<T> sums, std::int64_t count, bool accumulates) {
    auto* const out = reinterpret_cast<T*>(to);
    for (int lane = 0; lane < count; ++lane) out[lane] = accumulates ? out[lane] + sums[lane] : sums[lane];
}

/// The rows from `first` on. A tile that runs past the last row repeats it, and stores it once.
template <class T, int Vectors, bool Columnwise>
NUMFUSE_INLINE void multiply_tile(const Multiplication& p, std::int64_t first) {
    constexpr std::int64_t kLanes = kBytes / sizeof(T);
    const std::int64_t rows = p.rows - first;
    const std::byte* left[kRows];
    Vector<T> sums[kRows][Vectors];
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
        const std::int64_t row = i < rows ? first + i : first;
        left[i] = p.left + p.row_offsets[row];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
            sums[i][v] = Vector<T>{};
            if (v * kBytes % 64 == 0) __builtin_prefetch(p.out + p.out_offsets[row] + v * kBytes, 1);
        }
    }

    const std::byte* right = p.right;
    const std::int64_t pitch = p.columns * sizeof(T);
#pragma GCC unroll 4
    for (const std::int64_t *offset = p.depth_offsets, *end = offset + p.depth; offset != end;
         ++offset, right += pitch) {
        Vector<T> factors[Vectors];
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) factors[v] = load<Vector<T>>(right + v * kBytes);
#pragma GCC unroll 8
        for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
            for (int v = 0; v < Vectors; ++v) {
                const std::byte* const at = left[i] + *offset;
                // Subtracting zeros is how to spell a broadcast: adding them would change -0.
                const Vector<T> lanes = Columnwise ? load<Vector<T>>(at + v * kBytes) : load<T>(at) - Vector<T>{};
                sums[i][v] = multiply_add(lanes, factors[v], sums[i][v]);
            }
        }
    }

    const std::int64_t last_lanes = p.columns - (Vectors - 1) * kLanes;
    Vector<T> partial[kRows];
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
        if (i >= rows) break;
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) {
            std::byte* const to = p.out + p.out_offsets[first + i] + v * kBytes;
            if (v == Vectors - 1 && last_lanes < kLanes) {
                partial[i] = sums[i][v];
            } else {
                const Vector<T> total = p.accumulates ? load<Vector<T>>(to) + sums[i][v] : sums[i][v];
                std::memcpy(to, &total, sizeof total);
            }
        }
    }
    for (int i = 0; last_lanes < kLanes && i < kRows && i < rows; ++i) {
        store_lanes<T>(p.out + p.out_offsets[first + i] + (Vectors - 1) * kBytes, partial[i], last_lanes,
                       p.accumulates);
    }
}

template <class T, int Vectors, bool Columnwise>
void multiply_rows(const Multiplication& given) {
    const Multiplication product = given;  // Which no store can change.
    const std::int64_t fetches = product.next != nullptr ? product.depth * kRows / product.rows + 1 : 0;
    for (std::int64_t first = 0, fetched = 0; first < product.rows; first += kRows) {
        for (std::int64_t i = 0; i < fetches && fetched < product.depth; ++i, ++fetched) {
            const std::byte* const row = product.next + product.next_offsets[fetched];
            for (int done = 0; done < Vectors * kBytes; done += 64) __builtin_prefetch(row + done, 0, 2);
        }
        multiply_tile<T, Vectors, Columnwise>(product, first);
    }
}

template <class T, int Vectors = kVectors>
void multiply(const Multiplication& product) {
    if constexpr (Vectors > 1) {
        if (product.columns * std::int64_t{sizeof(T)} <= (Vectors - 1) * kBytes)
            return multiply<T, Vectors - 1>(product);
    }
    product.columnwise ? multiply_rows<T, Vectors, true>(product) : multiply_rows<T, Vectors, false>(product);
}

template <class T>
constexpr Multiplier kMultiplier{kBytes / sizeof(T) * kVectors, multiply<T>};

}  // namespace

constexpr Multipliers kMultipliers{kMultiplier<float>, kMultiplier<double>};

}  // namespace numfuse::cpu::NUMFUSE_ISA
