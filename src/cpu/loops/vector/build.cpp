#include <cstdint>
#include <cstring>

#include "cpu/loops/hints.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

template <class Total, class Part>
void accumulate(std::byte* totals, const std::byte* values, std::int64_t count) {
    auto* to = reinterpret_cast<Total*>(totals);
    const auto* from = reinterpret_cast<const Part*>(values);
    constexpr int kBlock = 16;
    for (; count >= kBlock; count -= kBlock, to += kBlock, from += kBlock) {
        NUMFUSE_INDEPENDENT_UNROLLED
        for (int i = 0; i < kBlock; ++i) to[i] += from[i];
    }
    NUMFUSE_INDEPENDENT
    for (int i = 0; i < count; ++i) to[i] += from[i];
}

#ifdef __SSE2__

void store_past_cache(std::byte* to, const std::byte* from) {
    Vector<long long> lanes;
    std::memcpy(&lanes, from, sizeof lanes);
#ifdef __AVX__
    asm("vmovntdq %1, %0" : "=m"(*reinterpret_cast<Vector<long long>*>(to)) : "v"(lanes));
#else
    asm("movntdq %1, %0" : "=m"(*reinterpret_cast<Vector<long long>*>(to)) : "x"(lanes));
#endif
}

/// Only whole cache lines go past the cache: a partial one would be read and merged in memory.
void stream(std::byte* to, const std::byte* from, std::int64_t bytes) {
    const auto to_boundary = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine);
    std::int64_t done = to_boundary < bytes ? to_boundary : bytes;
    if (done > 0) std::memcpy(to, from, done);
    for (; done + kCacheLine <= bytes; done += kCacheLine) {
#pragma GCC unroll 4
        for (int i = 0; i < kCacheLine; i += kVectorBytes) store_past_cache(to + done + i, from + done + i);
    }
    if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

void fence() { asm volatile("sfence" ::: "memory"); }

#else

void stream(std::byte* to, const std::byte* from, std::int64_t bytes) { std::memcpy(to, from, bytes); }
void fence() {}

#endif

}  // namespace

constexpr Build kBuild{
    .isa = NUMFUSE_ISA_NAME,
    .compiler_flags = NUMFUSE_ISA_FLAGS,
    .vector_abi = kVectorBytes == 64 ? 'e' : (kVectorBytes == 32 ? 'd' : 'b'),
    .maps = kMaps,
    .casts = kCasts,
    .libmvec_loops = kLibmvecLoops,
    .folds = kFolds,
    .extremes = kExtremes,
    .gathers = kGathers,
    .scatters = kScatters,
    .stream = stream,
    .fence = fence,
    .accumulate = {accumulate<float, float>, accumulate<double, float>, accumulate<double, double>},
    .products = kProducts,
};

}  // namespace numfuse::cpu::NUMFUSE_ISA
