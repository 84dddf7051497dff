#pragma once

#include "ops/scalar/half.h"

namespace numfuse::scalar {

/// Before AVX-512, x86 has no vector instructions that convert between 64-bit integers and floats.
#if defined(__SSE2__) && !defined(__AVX512DQ__)
constexpr bool kConvertsLongs = false;
#else
constexpr bool kConvertsLongs = true;
#endif

/// Out of range, where C++ leaves the result undefined, this gives what x86 does.
template <class To, class From>
NUMFUSE_INLINE To float_to_integer(From x) {
    using Int = If<kWidth<To> == 64, i64, i32>;
    constexpr auto kLimit = static_cast<From>(kSignBit<Int>);
    if constexpr (is_same<To, Bits<Int>>) {
        const bool upper = x >= kLimit;
        return static_cast<To>(float_to_integer<Int>(upper ? x - kLimit : x)) ^ (upper ? kSignBit<To> : 0);
    } else {
        return static_cast<To>(static_cast<Int>(libm::fabs(x) < kLimit ? x : -kLimit));
    }
}

/// Puts each half of the integer into the fraction of a double, so that only their sum rounds.
template <class From>
NUMFUSE_INLINE f64 long_to_double(From x) {
    constexpr u64 kOffset = is_signed<From> ? kSignBit<u64> : 0;
    const u64 bits = static_cast<u64>(x) ^ kOffset;
    const f64 high = bit_cast<f64>(kPowerBits<f64, 84> | bits >> 32);
    const f64 low = bit_cast<f64>(kPowerBits<f64, 52> | (bits & 0xffffffffU));
    return (high - (0x1p84 + 0x1p52 + static_cast<f64>(kOffset))) + low;
}

/// Gathers the bits that a double would lose into one that it keeps, so that going through it does not round twice.
template <class From>
NUMFUSE_INLINE f32 long_to_float(From x) {
    constexpr u64 kLost = 0x7ff;
    const auto bits = static_cast<u64>(x);
    const u64 sticky = (bits | ((bits & kLost) + kLost)) & ~kLost;
    const bool fits = (bits + (is_signed<From> ? 1ULL << 52 : 0)) >> 53 == 0;
    return static_cast<f32>(long_to_double(static_cast<From>(fits ? bits : sticky)));
}

template <class To, class From>
NUMFUSE_INLINE To cast(From x) {
    if constexpr (is_same<To, From>) {
        return x;
    } else if constexpr (is_complex<From> && is_complex<To>) {
        return {cast<decltype(To::re)>(x.re), cast<decltype(To::im)>(x.im)};
    } else if constexpr (is_complex<From> && is_bool<To>) {
        return (x.re != 0) | (x.im != 0);
    } else if constexpr (is_complex<From>) {
        return cast<To>(x.re);
    } else if constexpr (is_complex<To>) {
        return {cast<decltype(To::re)>(x), 0};
    } else if constexpr (is_half<From>) {
        return cast<To>(widen(x));
    } else if constexpr (is_half<To> && is_float<From>) {
        return round_to_half(x);
    } else if constexpr (is_half<To>) {
        // An integer that float32 has to round is infinite in float16.
        return kWidth<From> == 8 ? exact_half(cast<f32>(x)) : round_to_half(cast<f32>(x));
    } else if constexpr (is_bool<From>) {
        return x ? To{1} : To{0};
    } else if constexpr (is_float<From> && is_integer<To>) {
        return float_to_integer<To>(x);
    } else if constexpr (is_any_of<From, i64, u64> && is_same<To, f64> && !kConvertsLongs) {
        return long_to_double(x);
    } else if constexpr (is_any_of<From, i64, u64> && is_same<To, f32> && !kConvertsLongs) {
        return long_to_float(x);
    } else {
        return static_cast<To>(x);
    }
}

template <class T>
NUMFUSE_INLINE T real(Complex<T> z) {
    return z.re;
}

template <class T>
NUMFUSE_INLINE T imag(Complex<T> z) {
    return z.im;
}

}  // namespace numfuse::scalar
