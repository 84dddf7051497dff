#pragma once

#include "cpu/loops/elementwise.h"

#if defined(__AVX2__) && !defined(__AVX512F__)
#include <immintrin.h>
#endif

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {  // Each instruction set needs its own copy.

#if defined(__AVX2__) && !defined(__AVX512F__)

/// A comparison of 8-byte elements. GCC narrows the outcomes to bytes with four times the shuffles that it takes.
template <class Function, class T>
void compare_wide(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* /*c*/,
                  unsigned uniform) {
    static_assert(kChunk == sizeof(__m256i));
    for (; count > 0; count -= kChunk, out += kChunk, a += chunk_step<T>(uniform, 0), b += chunk_step<T>(uniform, 1)) {
        const auto masks = [&](int first) {
            scalar::i64 lanes[4];
            NUMFUSE_INDEPENDENT_ROLLED
            for (int i = 0; i < 4; ++i)
                lanes[i] = Function::apply(load<T>(a, first + i), load<T>(b, first + i)) ? -1 : 0;
            return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lanes));
        };
        const auto narrowed = [&](int first) {
            return _mm256_packs_epi32(_mm256_packs_epi32(masks(first), masks(first + 4)),
                                      _mm256_packs_epi32(masks(first + 8), masks(first + 12)));
        };
        // Each half of the vector now has every other pair of outcomes.
        const __m256i pairs = _mm256_permute4x64_epi64(_mm256_packs_epi16(narrowed(0), narrowed(16)), 0xd8);
        const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
        const __m256i outcomes = _mm256_shuffle_epi8(pairs, _mm256_broadcastsi128_si256(order));
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_abs_epi8(outcomes));
    }
}

#else

template <class Function, class T>
void compare_wide(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                  unsigned uniform) {
    map<Function, Pace::Unrolled, T, T>(count, out, a, b, c, uniform);
}

#endif

}  // namespace
}  // namespace numfuse::cpu::NUMFUSE_ISA
