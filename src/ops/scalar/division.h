#pragma once

#include "ops/scalar/arithmetic.h"
#include "ops/scalar/cast.h"

namespace numfuse::scalar {

template <class T>
NUMFUSE_INLINE T divide(T a, T b) {
    return narrow<T>(widen(a) / widen(b));
}

/// Smith's method, which squares neither part of the divisor.
template <class T>
NUMFUSE_INLINE Complex<T> divide(Complex<T> a, Complex<T> b) {
    if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.im)};
    if (fabs(b.re) >= fabs(b.im)) {
        const T ratio = b.im / b.re;
        const T scale = 1 / (b.re + b.im * ratio);
        return {(a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale};
    }
    const T ratio = b.re / b.im;
    const T scale = 1 / (b.im + b.re * ratio);
    return {(a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale};
}

template <class T>
NUMFUSE_INLINE T reciprocal(T x) {
    if constexpr (is_float<T>) {
        return narrow<T>(1 / widen(x));
    } else {
        // NumPy divides as floats, so zero gives what x86 makes of infinity.
        constexpr auto kOfZero = static_cast<T>(is_any_of<T, i32, i64> ? kSignBit<T> : 0);
        return where(x == 0, kOfZero, where(absolute(x) == 1, x, T{0}));
    }
}

template <class T>
NUMFUSE_INLINE Complex<T> reciprocal(Complex<T> z) {
    if (fabs(z.im) <= fabs(z.re)) {
        const T ratio = z.im / z.re;
        const T divisor = z.re + z.im * ratio;
        return {1 / divisor, -ratio / divisor};
    }
    const T ratio = z.re / z.im;
    const T divisor = z.re * ratio + z.im;
    return {ratio / divisor, -1 / divisor};
}

/// The quotient of integers, rounded towards zero. It is 0 for a divisor of 0, and wraps for the lowest value over -1.
template <class T>
NUMFUSE_INLINE T quotient(T a, T b) {
#ifndef __CUDACC__
    // CPUs have vector division for floats only. With twice the bits, it cannot round up to the next integer.
    if constexpr (kWidth<T> <= 32) {
        using Float = If<kWidth<T> == 32, f64, f32>;
        return where(b == 0, T{0}, cast<T>(cast<Float>(a) / cast<Float>(b)));
    }
#endif
    if constexpr (is_signed<T>) {
        if (b == -1) return negative(a);
    }
    return b == 0 ? T{0} : static_cast<T>(a / b);
}

/// `fmod` of positive floats. The math library's goes bit by bit, so it is kept for huge quotients.
template <class T>
static T modulus(T a, T b) {
    const T ratio = a / b;
    if (!(ratio < power_of_two<T, kFractionBits<T>>()) || isinf(b)) return libm::fmod(a, b);
    // The whole quotient is right or one too large; either way what it leaves is exact.
    const T rest = libm::fma(-static_cast<T>(static_cast<i64>(ratio)), b, a);
    return rest < 0 ? rest + b : rest;
}

template <class T>
NUMFUSE_INLINE T fmod(T a, T b) {
    if constexpr (is_integer<T>) {
        return where(b == 0, T{0}, subtract(a, multiply(quotient(a, b), b)));
    } else {
        return exactly<T>(libm::copysign(modulus(fabs(widen(a)), fabs(widen(b))), widen(a)));
    }
}

/// Whether a quotient that left `rest` was rounded up on its way towards zero.
template <class T>
NUMFUSE_INLINE bool overshot([[maybe_unused]] T rest, [[maybe_unused]] T divisor) {
    if constexpr (is_float<T>) {
        return rest != 0 && (rest < 0) != (divisor < 0);
    } else if constexpr (is_signed<T>) {
        return (rest != 0) & ((rest ^ divisor) < 0);
    } else {
        return false;
    }
}

template <class T>
NUMFUSE_INLINE T remainder(T a, T b) {
    const Wide<T> divisor = widen(b);
    const Wide<T> rest = fmod(widen(a), divisor);
    if constexpr (is_float<T>) {
        if (rest == 0) return exactly<T>(libm::copysign(rest, divisor));
    }
    return narrow<T>(where(overshot(rest, divisor), add(rest, divisor), rest));
}

template <class T>
NUMFUSE_INLINE T floor_divide(T a, T b) {
    if constexpr (is_integer<T>) {
        return subtract(quotient(a, b), cast<T>(overshot(fmod(a, b), b)));
    } else if constexpr (is_half<T>) {
        return narrow<T>(floor_divide(widen(a), widen(b)));
    } else {
        if (b == 0) return a / b;
        const T rest = fmod(a, b);
        const T nearly_whole = (a - rest) / b - cast<T>(overshot(rest, b));
        if (nearly_whole == 0) return libm::copysign(T{0}, a / b);
        const T whole = libm::floor(nearly_whole);
        return nearly_whole - whole > T{0.5} ? whole + 1 : whole;
    }
}

}  // namespace numfuse::scalar
