#pragma once

#include "ops/scalar/types.h"

// What the compiler and the math library provide, under one name for the CPU and CUDA.

#ifdef __CUDACC__
#define NUMFUSE_BUILTIN(name) ::name
#else
#define NUMFUSE_BUILTIN(name) __builtin_##name
#endif

#define NUMFUSE_LIBM(name)                               \
    template <class T, class... Rest>                    \
    NUMFUSE_INLINE T name(T x, Rest... rest) {           \
        if constexpr (is_same<T, f32>) {                 \
            return NUMFUSE_BUILTIN(name##f)(x, rest...); \
        } else {                                         \
            return NUMFUSE_BUILTIN(name)(x, rest...);    \
        }                                                \
    }

namespace numfuse::scalar {

/// C's functions, for `f32` and `f64`.
namespace libm {
// clang-format off
NUMFUSE_LIBM(fabs)  NUMFUSE_LIBM(copysign) NUMFUSE_LIBM(fma)   NUMFUSE_LIBM(fmod)
NUMFUSE_LIBM(floor) NUMFUSE_LIBM(ceil)     NUMFUSE_LIBM(trunc) NUMFUSE_LIBM(rint)
NUMFUSE_LIBM(sqrt)  NUMFUSE_LIBM(cbrt)     NUMFUSE_LIBM(pow)
NUMFUSE_LIBM(ldexp) NUMFUSE_LIBM(frexp)    NUMFUSE_LIBM(erf)
NUMFUSE_LIBM(exp)   NUMFUSE_LIBM(exp2)     NUMFUSE_LIBM(expm1)
NUMFUSE_LIBM(log)   NUMFUSE_LIBM(log2)     NUMFUSE_LIBM(log10) NUMFUSE_LIBM(log1p)
NUMFUSE_LIBM(sin)   NUMFUSE_LIBM(cos)      NUMFUSE_LIBM(tan)
NUMFUSE_LIBM(asin)  NUMFUSE_LIBM(acos)     NUMFUSE_LIBM(atan)  NUMFUSE_LIBM(atan2)
NUMFUSE_LIBM(sinh)  NUMFUSE_LIBM(cosh)     NUMFUSE_LIBM(tanh)
NUMFUSE_LIBM(asinh) NUMFUSE_LIBM(acosh)    NUMFUSE_LIBM(atanh)
// clang-format on
}  // namespace libm

/// `a * b + c`, rounded once if the target has an instruction for that.
template <class T>
NUMFUSE_INLINE T multiply_add(T a, T b, T c) {
#if defined(__CUDACC__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return libm::fma(a, b, c);
#else
    return a * b + c;
#endif
}

template <class To, class From>
NUMFUSE_INLINE To bit_cast(From x) {
    return __builtin_bit_cast(To, x);
}

/// For integers.
template <class T>
NUMFUSE_INLINE T clamp(T x, T low, T high) {
    const T raised = x < low ? low : x;
    return raised > high ? high : raised;
}

template <class T, int Exponent>
NUMFUSE_INLINE T power_of_two() {
    return bit_cast<T>(kPowerBits<T, Exponent>);
}

template <class T>
NUMFUSE_INLINE T infinity() {
    return bit_cast<T>(kExponentMask<T>);
}

template <class T>
NUMFUSE_INLINE T not_a_number() {
    return bit_cast<T>(kExponentMask<T> | kExponentMask<T> >> 1);
}

/// The power of two at or below the magnitude of `x`, kept between the powers `Least` and `Most`.
template <int Least, int Most, class T>
NUMFUSE_INLINE T binade(T x) {
    using Int = If<is_same<T, f32>, i32, i64>;
    const auto exponent = static_cast<Int>(bit_cast<Bits<T>>(x) & kExponentMask<T>);
    return bit_cast<T>(clamp<Int>(exponent, kPowerBits<T, Least>, kPowerBits<T, Most>));
}

}  // namespace numfuse::scalar

#undef NUMFUSE_LIBM
#undef NUMFUSE_BUILTIN
