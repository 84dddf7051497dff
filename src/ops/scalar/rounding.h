#pragma once

#include "ops/scalar/arithmetic.h"

// Rounding to whole numbers, and the ops on a float's sign, fraction and exponent.

namespace numfuse::scalar {

template <class T>
NUMFUSE_INLINE T floor(T x) {
    if constexpr (is_float<T>) {
        return exactly<T>(libm::floor(widen(x)));
    } else {
        return x;
    }
}

template <class T>
NUMFUSE_INLINE T ceil(T x) {
    if constexpr (is_float<T>) {
        return exactly<T>(libm::ceil(widen(x)));
    } else {
        return x;
    }
}

template <class T>
NUMFUSE_INLINE T trunc(T x) {
    if constexpr (is_float<T>) {
        return exactly<T>(libm::trunc(widen(x)));
    } else {
        return x;
    }
}

template <class T>
NUMFUSE_INLINE T rint(T x) {
    if constexpr (is_complex<T>) {
        return {rint(x.re), rint(x.im)};
    } else {
        return exactly<T>(libm::rint(widen(x)));
    }
}

template <class T>
NUMFUSE_INLINE bool signbit(T x) {
    return (bit_cast<If<sizeof(T) == 2, u16, Bits<Wide<T>>>>(x) >> (8 * sizeof(T) - 1)) != 0;
}

template <class T>
NUMFUSE_INLINE T copysign(T size, T sign) {
#ifdef __CUDACC__
    // Widening loses the sign of a NaN there.
    if constexpr (is_half<T>) return {static_cast<u16>((size.bits & ~kSignBit<T>) | (sign.bits & kSignBit<T>))};
#endif
    return exactly<T>(libm::copysign(widen(size), widen(sign)));
}

template <class T>
NUMFUSE_INLINE T modf_fraction(T x) {
    const Wide<T> whole = libm::trunc(widen(x));
    return exactly<T>(libm::copysign(isinf(x) ? 0 : widen(x) - whole, widen(x)));
}

template <class T>
NUMFUSE_INLINE T nextafter(T from, T towards) {
    const bool outwards = less(from, towards) == (widen(from) > 0);
    const T neighbour = from_bits<T>(static_cast<Bits<T>>(to_bits(from) + (outwards ? 1 : -1)));
    const T next = where(widen(from) == 0, copysign(from_bits<T>(1), towards), neighbour);
    return where(isnan(from), from, where(logical_or(isnan(towards), equal(from, towards)), towards, next));
}

/// NumPy steps away from zero, except in float16, where it steps upwards.
template <class T>
NUMFUSE_INLINE T spacing(T x) {
    const auto huge = infinity<Wide<T>>();
    const T next = nextafter(x, exactly<T>(!is_half<T> && widen(x) < 0 ? -huge : huge));
    return exactly<T>(isinf(x) ? not_a_number<Wide<T>>() : widen(next) - widen(x));
}

template <class T>
static T ldexp(T x, i64 exponent) {
    constexpr i64 kBeyondAnyFloat = 4096;
    return narrow<T>(libm::ldexp(widen(x), static_cast<int>(clamp(exponent, -kBeyondAnyFloat, kBeyondAnyFloat))));
}

template <class T>
static T frexp_mantissa(T x) {
    int exponent = 0;
    return exactly<T>(libm::frexp(widen(x), &exponent));
}

template <class T>
static i32 frexp_exponent(T x) {
    int exponent = 0;
    if (isfinite(x)) libm::frexp(widen(x), &exponent);
    return exponent;
}

}  // namespace numfuse::scalar
