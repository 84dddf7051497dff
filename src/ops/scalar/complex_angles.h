#pragma once

#include "ops/scalar/complex_powers.h"

// Circular and hyperbolic functions of complex numbers. The inverses follow W. Kahan, "Branch cuts for complex
// elementary functions" (1987).

namespace numfuse::scalar {

/// Turns an odd circular function into its hyperbolic twin, and back.
template <class T>
static Complex<T> swapped(Complex<T> z) {
    return {z.im, z.re};
}

/// `factor * cosh(x)`, which may be in range although `cosh(x)` is not.
template <class T>
static T times_cosh(T factor, T x) {
    return fabs(x) > kLargestExp ? times_exp(factor * (libm::exp(kLargestExp) / 2), fabs(x) - kLargestExp)
                                 : factor * cosh(x);
}

template <class T>
static T times_sinh(T factor, T x) {
    return fabs(x) > kLargestExp ? times_cosh(factor, x) * sign(x) : factor * sinh(x);
}

template <class T>
static Complex<T> sinh(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (y == 0) return from_parts<T>(sinh(x), y);
    if (!isfinite(y) && (x == 0 || isinf(x))) return from_parts<T>(x == 0 ? x : fabs(x), y * 0);
    return from_parts<T>(times_sinh(cos(y), x), times_cosh(sin(y), x));
}

template <class T>
static Complex<T> cosh(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (y == 0) return from_parts<T>(cosh(x), isnan(x) ? y : y * copysign(1.0, x));
    if (!isfinite(y) && x == 0) return from_parts<T>(y * 0, 0);
    if (!isfinite(y) && isinf(x)) return from_parts<T>(fabs(x), y * 0);
    return from_parts<T>(times_cosh(cos(y), x), times_sinh(sin(y), x));
}

template <class T>
static Complex<T> tanh(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (y == 0) return from_parts<T>(libm::tanh(x), y);
    if (x == 0) return from_parts<T>(x, tan(y));
    if (isinf(x) && !isfinite(y)) return from_parts<T>(sign(x), copysign(0.0, y));
    // The quotient of sinh and cosh, with both scaled by exp(-|x|) / cos(y).
    const f64 decay = libm::exp(-2 * fabs(x));
    const f64 rise = -expm1(-2 * fabs(x));
    const f64 slope = tan(y);
    const f64 stretched = libm::fma(rise * slope, slope, rise);
    const f64 divisor = libm::fma(rise, stretched, 4 * decay);
    return from_parts<T>(copysign(libm::fma(stretched, decay, stretched) / divisor, x), 4 * slope / divisor * decay);
}

template <class T>
static Complex<T> sin(Complex<T> z) {
    return swapped(sinh(swapped(z)));
}

template <class T>
static Complex<T> cos(Complex<T> z) {
    return cosh(Complex<T>{-z.im, z.re});
}

template <class T>
static Complex<T> tan(Complex<T> z) {
    return swapped(tanh(swapped(z)));
}

/// Whether 1 is lost beside the square of the number.
template <class T>
static bool is_far_out(Complex<T> z) {
    return fabs(z.re) > 0x1p28 || fabs(z.im) > 0x1p28;
}

/// The imaginary part of `arcsin`, which is minus that of `arccos`.
template <class T>
static f64 arcsin_height(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (is_far_out(z)) return copysign(log_of_length(x, y) + kLn2, y);
    if (x == 0) return arcsinh(y);
    const c128 below = sqrt(c128{1 - x, -y});
    const c128 above = sqrt(c128{1 + x, y});
    return arcsinh(libm::fma(below.re, above.im, -(below.im * above.re)));
}

template <class T>
static Complex<T> arcsin(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (x == 0) return from_parts<T>(x, arcsin_height(z));
    if (is_far_out(z)) return from_parts<T>(arctan2(x, fabs(y)), arcsin_height(z));
    const c128 below = sqrt(c128{1 - x, -y});
    const c128 above = sqrt(c128{1 + x, y});
    return from_parts<T>(arctan2(x, libm::fma(below.re, above.re, -(below.im * above.im))), arcsin_height(z));
}

template <class T>
static Complex<T> arccos(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (x == 0) return from_parts<T>(kPi / 2, -arcsin_height(z));
    if (is_far_out(z)) return from_parts<T>(arctan2(fabs(y), x), -arcsin_height(z));
    return from_parts<T>(2 * arctan2(sqrt(c128{1 - x, y}).re, sqrt(c128{1 + x, y}).re), -arcsin_height(z));
}

template <class T>
static Complex<T> arcsinh(Complex<T> z) {
    return swapped(arcsin(swapped(z)));
}

template <class T>
static Complex<T> arccosh(Complex<T> z) {
    const Complex<T> angle = arccos(z);
    return {fabs(angle.im), isnan(z.im) ? angle.re : copysign(angle.re, z.im)};
}

template <class T>
static Complex<T> arctanh(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    const f64 quarter_turn = isnan(y) ? y : copysign(kPi / 2, y);
    if (x == 0) return from_parts<T>(x, arctan(y));
    if (isinf(z)) return from_parts<T>(copysign(0.0, x), quarter_turn);
    if (fabs(x) > 0x1p60 || fabs(y) > 0x1p60) {
        const f64 half_length = hypot(x / 2, y / 2);
        return from_parts<T>(x / 4 / half_length / half_length, isnan(x) ? x : quarter_turn);
    }
    const f64 gap = 1 - fabs(x);
    const bool at_pole = gap == 0 && fabs(y) < 0x1p-60;
    const f64 re =
        at_pole ? (kLn2 - libm::log(fabs(y))) / 2 : libm::log1p(4 * fabs(x) / libm::fma(gap, gap, y * y)) / 4;
    const f64 inside = at_pole ? 0 : -squares_plus(x, y, -1.0);
    return from_parts<T>(copysign(re, x), arctan2(2 * y, inside) / 2);
}

template <class T>
static Complex<T> arctan(Complex<T> z) {
    return swapped(arctanh(swapped(z)));
}

}  // namespace numfuse::scalar
