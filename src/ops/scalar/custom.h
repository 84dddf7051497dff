#pragma once

#include "ops/scalar/all.h"

// What the code of a user's op can name, on either device. Only kernels that have such an op include this.

#ifdef __CUDACC__
#define NUMFUSE_BUILTIN(name) ::name
#else
#define NUMFUSE_BUILTIN(name) __builtin_##name
#endif

// C's overloads differ between the devices' compilers, so the precision is chosen here.
#define NUMFUSE_MATH(name, single, wide)             \
    template <class... X>                            \
    NUMFUSE_INLINE auto name(X... x) {               \
        if constexpr (kIsSingle<X...>) {             \
            return single(static_cast<float>(x)...); \
        } else {                                     \
            return wide(static_cast<double>(x)...);  \
        }                                            \
    }
#define NUMFUSE_OF_C(name) NUMFUSE_MATH(name, NUMFUSE_BUILTIN(name##f), NUMFUSE_BUILTIN(name))
#define NUMFUSE_OURS(name) NUMFUSE_MATH(name, scalar::name, scalar::name)

namespace numfuse::custom {

/// Whether there is a `float` among them, and no `double`.
template <class... X>
constexpr bool kIsSingle = scalar::is_same<decltype((X() + ...)), float>;

// clang-format off
NUMFUSE_OF_C(acos)  NUMFUSE_OF_C(acosh) NUMFUSE_OF_C(asin)   NUMFUSE_OF_C(asinh)  NUMFUSE_OF_C(atan)
NUMFUSE_OF_C(atan2) NUMFUSE_OF_C(atanh) NUMFUSE_OF_C(cbrt)   NUMFUSE_OF_C(ceil)   NUMFUSE_OF_C(copysign)
NUMFUSE_OF_C(cos)   NUMFUSE_OF_C(cosh)  NUMFUSE_OF_C(erfc)   NUMFUSE_OF_C(exp2)   NUMFUSE_OF_C(expm1)
NUMFUSE_OF_C(fabs)  NUMFUSE_OF_C(floor) NUMFUSE_OF_C(fma)    NUMFUSE_OF_C(fmax)   NUMFUSE_OF_C(fmin)
NUMFUSE_OF_C(fmod)  NUMFUSE_OF_C(hypot) NUMFUSE_OF_C(j0)     NUMFUSE_OF_C(j1)     NUMFUSE_OF_C(lgamma)
NUMFUSE_OF_C(log10) NUMFUSE_OF_C(log2)  NUMFUSE_OF_C(pow)    NUMFUSE_OF_C(rint)   NUMFUSE_OF_C(nextafter)
NUMFUSE_OF_C(round) NUMFUSE_OF_C(sin)   NUMFUSE_OF_C(sinh)   NUMFUSE_OF_C(sqrt)   NUMFUSE_OF_C(remainder)
NUMFUSE_OF_C(tan)   NUMFUSE_OF_C(trunc) NUMFUSE_OF_C(tgamma)

// These vectorise, and C's do not.
NUMFUSE_OURS(erf)   NUMFUSE_OURS(exp)   NUMFUSE_OURS(log)      NUMFUSE_OURS(log1p)   NUMFUSE_OURS(tanh)
NUMFUSE_OURS(isinf) NUMFUSE_OURS(isnan) NUMFUSE_OURS(isfinite) NUMFUSE_OURS(signbit)
    // clang-format on

    template <class X>
    NUMFUSE_INLINE auto abs(X x) {
    return x <= 0 ? 0 - x : x;
}

template <class A, class B>
NUMFUSE_INLINE auto min(A a, B b) {
    return b < a ? b : a;
}

template <class A, class B>
NUMFUSE_INLINE auto max(A a, B b) {
    return a < b ? b : a;
}

/// float16 is worked on as float32, and rounded once.
template <class Function, class T, class... Rest>
NUMFUSE_INLINE T apply(T x, Rest... rest) {
    if constexpr (scalar::is_half<T>) {
        return scalar::narrow<T>(Function::numfuse_call(scalar::widen(x), scalar::widen(rest)...));
    } else {
        return Function::numfuse_call(x, rest...);
    }
}

}  // namespace numfuse::custom

#undef NUMFUSE_OURS
#undef NUMFUSE_OF_C
#undef NUMFUSE_MATH
#undef NUMFUSE_BUILTIN
