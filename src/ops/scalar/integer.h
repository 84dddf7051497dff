#pragma once

#include "ops/scalar/arithmetic.h"

namespace numfuse::scalar {

template <class T>
NUMFUSE_INLINE T bitwise_and(T a, T b) {
    return static_cast<T>(a & b);
}

template <class T>
NUMFUSE_INLINE T bitwise_or(T a, T b) {
    return static_cast<T>(a | b);
}

template <class T>
NUMFUSE_INLINE T bitwise_xor(T a, T b) {
    return static_cast<T>(a ^ b);
}

template <class T>
NUMFUSE_INLINE T invert(T x) {
    if constexpr (is_bool<T>) {
        return logical_not(x);
    } else {
        return static_cast<T>(~x);
    }
}

/// A negative distance counts as a huge one.
template <class T>
NUMFUSE_INLINE T left_shift(T x, T distance) {
    const Wrapping<T> places = static_cast<Bits<T>>(distance);
    const Wrapping<T> shifted = static_cast<Wrapping<T>>(x) << (places % kWidth<Wrapping<T>>);
    return static_cast<T>(places < kWidth<T> ? shifted : 0);
}

template <class T>
NUMFUSE_INLINE T right_shift(T x, T distance) {
    const Wrapping<T> places = static_cast<Bits<T>>(distance);
    if constexpr (is_signed<T> || kWidth<T> < 32) {
        return static_cast<T>(x >> minimum<Wrapping<T>>(places, kWidth<Wrapping<T>> - 1));
    } else {
        return where(places < kWidth<T>, x >> (places % kWidth<T>), T{0});
    }
}

/// Unlike `absolute`, this is right for the lowest value too.
template <class T>
NUMFUSE_INLINE Wrapping<T> magnitude(T x) {
    return static_cast<Bits<T>>(absolute(x));
}

/// Counts the ones of the magnitude, as NumPy does.
template <class T>
NUMFUSE_INLINE u8 bitwise_count(T x) {
    Wrapping<T> counts = magnitude(x);
#ifdef __CUDACC__
    return static_cast<u8>(__popcll(counts));
#else
    constexpr Wrapping<T> kOnes = ~Wrapping<T>{0};
    counts -= (counts >> 1) & (kOnes / 3);
    counts = (counts & (kOnes / 5)) + ((counts >> 2) & (kOnes / 5));
    counts = (counts + (counts >> 4)) & (kOnes / 17);
    if constexpr (kWidth<T> > 8) counts += counts >> 8;
    if constexpr (kWidth<T> > 16) counts += counts >> 16;
    if constexpr (kWidth<T> > 32) counts += counts >> 32;
    return static_cast<u8>(counts);
#endif
}

template <class T>
static T gcd(T a, T b) {
    Wrapping<T> divisor = magnitude(a);
    for (Wrapping<T> rest = magnitude(b); rest != 0;) {
        const Wrapping<T> next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return static_cast<T>(divisor);
}

template <class T>
static T lcm(T a, T b) {
    const Wrapping<T> divisor = gcd(magnitude(a), magnitude(b));
    return static_cast<T>(divisor == 0 ? 0 : magnitude(a) / divisor * magnitude(b));
}

/// Negative exponents are refused before this runs.
template <class T>
static T integer_power(T base, T exponent) {
    T product = 1;
    for (auto rest = static_cast<Bits<T>>(exponent); rest != 0; rest /= 2) {
        if (rest % 2 != 0) product = multiply(product, base);
        base = square(base);
    }
    return product;
}

}  // namespace numfuse::scalar
