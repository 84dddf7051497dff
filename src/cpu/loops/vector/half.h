#pragma once

#include "cpu/loops/elementwise.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace numfuse::cpu {
namespace {  // Each instruction set needs its own copy.

/// A loop that gives float16, for a `Function` whose definition is the float32 one, rounded. Compilers cannot vectorise
/// with the processor's conversions, which round several times faster than arithmetic does, so this loop names them.
template <class Function, Pace Of, class... Operands>
void map_and_round(int count, std::byte* out, const std::byte* a, const std::byte* b, const std::byte* c,
                   unsigned uniform) {
    auto* const results = reinterpret_cast<float*>(out);
    for (int first = 0; first < count; first += kChunk) {
        alignas(64) float wide[kChunk];
        map_chunks<Function, Of, Operands...>(kChunk, reinterpret_cast<std::byte*>(wide), a, b, c, 0,
                                              std::index_sequence_for<Operands...>());
#ifdef __F16C__
#pragma GCC unroll 4
        for (int i = 0; i < kChunk; i += 8) {
            _mm256_storeu_ps(results + first + i,
                             _mm256_cvtph_ps(_mm256_cvtps_ph(_mm256_load_ps(wide + i), _MM_FROUND_TO_NEAREST_INT)));
        }
#else
        for (int i = 0; i < kChunk; ++i) results[first + i] = scalar::round_to_half(wide[i]).value;
#endif
        a += chunk_step<float>(uniform, 0);
        if constexpr (sizeof...(Operands) > 1) b += chunk_step<float>(uniform, 1);
    }
}

}  // namespace
}  // namespace numfuse::cpu
