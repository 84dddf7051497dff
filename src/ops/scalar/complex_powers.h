#pragma once

#include "ops/scalar/division.h"
#include "ops/scalar/functions.h"
#include "ops/scalar/rounding.h"

// Roots, exponentials and logarithms of complex numbers, with the special values of C99's Annex G. All work in double
// precision. They are templates only so that a kernel that does not use them does not pay for compiling them.

namespace numfuse::scalar {

template <class T>
static Complex<T> from_parts(f64 re, f64 im) {
    return {static_cast<T>(re), static_cast<T>(im)};
}

/// Beyond this and below its reciprocal, a square is out of range.
constexpr f64 kLargePart = 0x1p500;

template <class T>
static Complex<T> sqrt(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (isinf(y)) return {infinity<T>(), z.im};
    if (x == 0 && y == 0) return {0, z.im};
    const f64 larger = maximum(fabs(x), fabs(y));
    const f64 scale = larger > kLargePart ? 0.5 : (larger < 1 / kLargePart ? 0x1p100 : 1);
    const f64 major = sqrt((fabs(x) * square(scale) + hypot(x * square(scale), y * square(scale))) / 2) / scale;
    const f64 minor = fabs(y) / (2 * major);
    return x >= 0 ? from_parts<T>(major, copysign(minor, y)) : from_parts<T>(minor, copysign(major, y));
}

/// The largest whole number whose exponential is finite.
constexpr f64 kLargestExp = 709;

/// `factor * exp(x)`, which may be in range although `exp(x)` is not.
template <class T>
static T times_exp(T factor, T x) {
    for (int step = 0; step < 2 && x > kLargestExp; ++step) {
        factor *= libm::exp(kLargestExp);
        x -= kLargestExp;
    }
    return factor * libm::exp(x);
}

template <class T>
static Complex<T> exp(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (y == 0) return from_parts<T>(libm::exp(x), y);
    if (isinf(x) && !isfinite(y)) return x < 0 ? from_parts<T>(0, copysign(0.0, y)) : from_parts<T>(x, y * 0);
    return from_parts<T>(times_exp(cos(y), x), times_exp(sin(y), x));
}

template <class T>
static Complex<T> exp2(Complex<T> z) {
    constexpr f64 kLn2Error = 2.3190468138462996e-17;
    const f64 x = z.re;
    const f64 y = z.im;
    if (y == 0) return from_parts<T>(exp2(x), y);
    const c128 rough = exp(c128{x * kLn2, y * kLn2});
    if (!isfinite(rough) || equal(rough, c128{0, 0})) return cast<Complex<T>>(rough);
    // What rounding took from the two products would otherwise be magnified by their size.
    const auto lost = [](f64 part) { return libm::fma(part, kLn2, -(part * kLn2)) + part * kLn2Error; };
    return cast<Complex<T>>(multiply(rough, exp(c128{lost(x), lost(y)})));
}

/// NumPy's formula, and so its special values.
template <class T>
static Complex<T> expm1(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    if (x > 1 && isfinite(z)) return cast<Complex<T>>(subtract(exp(c128{x, y}), c128{1, 0}));
    return from_parts<T>(expm1(x) * cos(y) - 2 * square(sin(y / 2)), libm::exp(x) * sin(y));
}

/// `x^2 + y^2 + offset`, accurate however much of it cancels.
template <class T>
static T squares_plus(T x, T y, T offset) {
    T terms[] = {libm::fma(x, x, -(x * x)), libm::fma(y, y, -(y * y)), x * x, y * y, offset};
    // A sweep moves the sum into the last term, and leaves each rounding error in the place before.
    for (int sweep = 0; sweep < 2; ++sweep) {
        for (int i = 1; i < 5; ++i) {
            const T sum = terms[i - 1] + terms[i];
            const T taken = sum - terms[i];
            terms[i - 1] = (terms[i - 1] - taken) + (terms[i] - (sum - taken));
            terms[i] = sum;
        }
    }
    return terms[0] + terms[1] + terms[2] + terms[3] + terms[4];
}

template <class T>
static T log_of_length(T x, T y) {
    const T length = hypot(x, y);
    if (length > 0.7 && length < 2) return libm::log1p(squares_plus(x, y, T{-1})) / 2;
    if (length > kLargePart) return libm::log(hypot(x / 2, y / 2)) + kLn2;
    if (length < 1 / kLargePart) return libm::log(hypot(x * 0x1p100, y * 0x1p100)) - 100 * kLn2;
    return libm::log(length);
}

template <class T>
static Complex<T> scaled_log(Complex<T> z, f64 scale) {
    const f64 x = z.re;
    const f64 y = z.im;
    return from_parts<T>(log_of_length(x, y) * scale, arctan2(y, x) * scale);
}

template <class T>
static Complex<T> log(Complex<T> z) {
    return scaled_log(z, 1);
}

template <class T>
static Complex<T> log2(Complex<T> z) {
    return scaled_log(z, kLog2E);
}

template <class T>
static Complex<T> log10(Complex<T> z) {
    return scaled_log(z, kLog10E);
}

template <class T>
static Complex<T> log1p(Complex<T> z) {
    const f64 x = z.re;
    const f64 y = z.im;
    const f64 length = hypot(x + 1, y);
    const bool cancels = length > 0.7 && length < 2;
    const f64 re = cancels ? libm::log1p(squares_plus(x, y, 2 * x)) / 2 : log_of_length(x + 1, y);
    return from_parts<T>(re, arctan2(y, x + 1));
}

/// NumPy multiplies out small whole exponents, with no fused products.
template <class T>
static Complex<T> whole_power(Complex<T> base, int exponent) {
    const auto times = [](Complex<T> a, Complex<T> b) {
        return Complex<T>{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    };
    if (exponent == 1) return base;
    if (exponent == 2) return times(base, base);
    if (exponent == 3) return times(base, times(base, base));
    Complex<T> product{1, 0};
    for (int rest = absolute(exponent); rest != 0; rest /= 2) {
        if (rest % 2 != 0) product = times(product, base);
        base = times(base, base);
    }
    return exponent < 0 ? divide(Complex<T>{1, 0}, product) : product;
}

/// C's product, in which an infinite factor gives an infinite result even if its other part is NaN.
template <class T>
static Complex<T> product_keeping_infinity(Complex<T> a, Complex<T> b) {
    const Complex<T> product{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    const bool overflows = isinf(a.re * b.re) || isinf(a.im * b.im) || isinf(a.re * b.im) || isinf(a.im * b.re);
    if (!isnan(product.re) || !isnan(product.im) || !(isinf(a) || isinf(b) || overflows)) return product;
    const auto direction = [](Complex<T> z) {
        const auto part = [&z](T x) { return isinf(z) || isnan(x) ? copysign(cast<T>(isinf(x)), x) : x; };
        return Complex<T>{part(z.re), part(z.im)};
    };
    const Complex<T> unit = multiply(direction(a), direction(b));
    return {unit.re * infinity<T>(), unit.im * infinity<T>()};
}

template <class T>
static Complex<T> power(Complex<T> base, Complex<T> exponent) {
    constexpr Complex<T> kZero{0, 0};
    if (equal(exponent, kZero)) return {1, 0};
    if (equal(base, kZero)) return exponent.re > 0 ? kZero : Complex<T>{not_a_number<T>(), not_a_number<T>()};
    if (exponent.im == 0 && fabs(exponent.re) < 100 && exponent.re == trunc(exponent.re)) {
        return whole_power(base, static_cast<int>(exponent.re));
    }
    return cast<Complex<T>>(exp(product_keeping_infinity(cast<c128>(exponent), log(cast<c128>(base)))));
}

}  // namespace numfuse::scalar
