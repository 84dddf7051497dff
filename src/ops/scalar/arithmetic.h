#pragma once

#include "ops/scalar/compare.h"

namespace numfuse::scalar {

template <class T>
NUMFUSE_INLINE T add(T a, T b) {
    if constexpr (is_bool<T>) {
        return logical_or(a, b);
    } else if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        return {a.re + b.re, a.im + b.im};
    } else {
        return narrow<T>(widen(a) + widen(b));
    }
}

template <class T>
NUMFUSE_INLINE T subtract(T a, T b) {
    if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        return {a.re - b.re, a.im - b.im};
    } else {
        return narrow<T>(widen(a) - widen(b));
    }
}

template <class T>
NUMFUSE_INLINE T multiply(T a, T b) {
    if constexpr (is_bool<T>) {
        return logical_and(a, b);
    } else if constexpr (is_integer<T>) {
        return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
    } else if constexpr (is_complex<T>) {
        // NumPy's array loop fuses these same two products where the processor can.
        return {multiply_add(a.re, b.re, -(a.im * b.im)), multiply_add(a.re, b.im, a.im * b.re)};
    } else {
        return narrow<T>(widen(a) * widen(b));
    }
}

template <class T>
NUMFUSE_INLINE T square(T x) {
    return multiply(x, x);
}

template <class T>
NUMFUSE_INLINE T cube(T x) {
    return square(x) * x;
}

/// Within 3 ULP. Each further factor would add one.
template <class T>
NUMFUSE_INLINE T fourth_power(T x) {
    return square(square(x));
}

template <class T>
NUMFUSE_INLINE T positive(T x) {
    return x;
}

template <class T>
NUMFUSE_INLINE T negative(T x) {
    if constexpr (is_integer<T>) {
        return subtract(T{0}, x);
    } else if constexpr (is_complex<T>) {
        return {-x.re, -x.im};
    } else {
        return exactly<T>(-widen(x));
    }
}

template <class T>
NUMFUSE_INLINE T conjugate(T x) {
    if constexpr (is_complex<T>) {
        return {x.re, -x.im};
    } else {
        return x;
    }
}

template <class T>
NUMFUSE_INLINE T fabs(T x) {
    return exactly<T>(libm::fabs(widen(x)));
}

template <class T>
NUMFUSE_INLINE T sqrt(T x) {
    return narrow<T>(libm::sqrt(widen(x)));
}

/// Scales by a power of two first, so that the squares neither overflow nor vanish.
template <class T>
NUMFUSE_INLINE T hypot(T a, T b) {
    using W = Wide<T>;
    const W x = libm::fabs(widen(a));
    const W y = libm::fabs(widen(b));
    const W larger = x < y ? y : x;
    const W unit = binade<1 - kBias<W>, kBias<W> - 1>(larger);
    const W per_unit = from_bits<W>(2 * kPowerBits<W, 0> - to_bits(unit));
    const W length = libm::sqrt(multiply_add(x * per_unit, x * per_unit, square(y * per_unit))) * unit;
    return narrow<T>(logical_or(isinf(x), isinf(y)) ? infinity<W>() : length);
}

template <class T>
NUMFUSE_INLINE auto absolute(T x) {
    if constexpr (is_complex<T>) {
        return hypot(x.re, x.im);
    } else if constexpr (is_float<T>) {
        return fabs(x);
    } else if constexpr (is_signed<T>) {
        return where(x < 0, negative(x), x);
    } else {
        return x;
    }
}

template <class T>
NUMFUSE_INLINE T sign(T x) {
    if constexpr (is_float<T>) {
        const Wide<T> unit = widen(x) == 0 ? 0 : libm::copysign(Wide<T>{1}, widen(x));
        return where(isnan(x), x, exactly<T>(unit));
    } else if constexpr (is_signed<T>) {
        return clamp<T>(x, -1, 1);
    } else {
        return minimum(x, T{1});
    }
}

template <class T>
static Complex<T> sign(Complex<T> z) {
    if (isinf(z.re) != isinf(z.im)) return isinf(z.re) ? Complex<T>{sign(z.re), 0} : Complex<T>{0, sign(z.im)};
    if (!isfinite(z)) return {not_a_number<T>(), not_a_number<T>()};
    const T unit = binade<1 - kBias<T>, kBias<T>>(maximum(fabs(z.re), fabs(z.im)));
    const T length = hypot(z.re / unit, z.im / unit);
    return length == 0 ? Complex<T>{0, 0} : Complex<T>{z.re / unit / length, z.im / unit / length};
}

template <class T>
NUMFUSE_INLINE T heaviside(T x, T at_zero) {
    const T step = exactly<T>(widen(x) < 0 ? 0 : 1);
    return where(isnan(x), x, where(widen(x) == 0, at_zero, step));
}

template <class T>
NUMFUSE_INLINE T deg2rad(T x) {
    return narrow<T>(widen(x) * (static_cast<Wide<T>>(kPi) / 180));
}

template <class T>
NUMFUSE_INLINE T rad2deg(T x) {
    return narrow<T>(widen(x) * (180 / static_cast<Wide<T>>(kPi)));
}

}  // namespace numfuse::scalar
