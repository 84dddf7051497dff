#pragma once

#include "ops/scalar/polynomials.h"

// The parts of a counter-based generator. None calls a math library, so that a GPU gives the bits of a CPU.

namespace numfuse::scalar {

/// Four rounds of Threefry, each given by how far it rotates.
template <int... Places>
NUMFUSE_INLINE void threefry_rounds(u32& a, u32& b) {
    ((a += b, b = ((b << Places) | (b >> (32 - Places))) ^ a), ...);
}

/// The groups of four rounds from `Group` on, each after its injection of the key.
template <u32 Group>
NUMFUSE_INLINE u64 threefry_from(u32 a, u32 b, u32 first, u32 second, u32 third) {
    a += first;
    b += second + Group;
    if constexpr (Group == 5) {
        return u64{b} << 32 | a;
    } else {
        if constexpr (Group % 2 == 0) {
            threefry_rounds<13, 15, 26, 6>(a, b);
        } else {
            threefry_rounds<17, 29, 16, 24>(a, b);
        }
        return threefry_from<Group + 1>(a, b, second, third, first);
    }
}

/// Threefry-2x32-20, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). The
/// first word of each pair is the low one. It only adds, rotates and xors 32-bit words, which every vector unit does.
NUMFUSE_INLINE u64 threefry(u64 counter, u64 key) {
    constexpr u32 kParity = 0x1BD11BDA;
    const auto low = static_cast<u32>(key);
    const auto high = static_cast<u32>(key >> 32);
    return threefry_from<0>(static_cast<u32>(counter), static_cast<u32>(counter >> 32), low, high,
                            low ^ high ^ kParity);
}

/// The upper half of the 128-bit product.
NUMFUSE_INLINE u64 multiply_high(u64 a, u64 b) {
#ifdef __CUDACC__
    return __umul64hi(a, b);
#else
    constexpr u64 kLow = 0xFFFFFFFF;
    const u64 middle = (a >> 32) * (b & kLow) + ((a & kLow) * (b & kLow) >> 32);
    const u64 other_middle = (a & kLow) * (b >> 32) + (middle & kLow);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);
#endif
}

/// The top 24 bits, as a fraction in [0, 1).
NUMFUSE_INLINE f32 fraction32(u64 bits) { return static_cast<f32>(static_cast<i32>(bits >> 40)) * 0x1p-24F; }

/// The top 53 bits, as a fraction in [0, 1). Not by a cast, which AVX2 lacks.
NUMFUSE_INLINE f64 fraction64(u64 bits) {
    const f64 upper = bit_cast<f64>(bits >> 12 | kPowerBits<f64, 0>) - 1;
    return upper + bit_cast<f64>((0 - (bits >> 11 & 1)) & kPowerBits<f64, -53>);
}

/// `-log(1 - u)`, which is exponentially distributed if `u` is a random fraction.
template <class T>
NUMFUSE_INLINE T exponential_of(T u) {
    return 0 - polynomial::log_of_normal(1 - u, T{0}, T{0});
}

/// `sin(pi x) / x` for `z = x^2 <= 1/4`.
NUMFUSE_INLINE f32 sine_ratio(f32 z) {
    return polynomial::horner(z, 3.1415927F, -5.16771F, 2.5500774F, -0.59829041F, 0.0776F);
}

NUMFUSE_INLINE f64 sine_ratio(f64 z) {
    return polynomial::horner(z, 3.141592653589793, -5.167712780049969, 2.5501640398773007, -0.5992645293189447,
                              0.0821458865731029, -0.007370430505916944, 0.0004662998161898394, -2.1903497074626018e-05,
                              7.697826768224191e-07);
}

/// The sine of a random angle, if `u` is a random fraction. Half a step is added to it, for symmetry about 0.
template <class T>
NUMFUSE_INLINE T sine_of(T u) {
    const T x = u - (T{0.5} - power_of_two<T, -kFractionBits<T> - 2>());
    return x * sine_ratio(x * x);
}

}  // namespace numfuse::scalar
