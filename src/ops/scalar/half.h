#pragma once

#include "ops/scalar/machine.h"

// An op on float16 is that op on float32, rounded. `widen` and `narrow` do nothing to the other types, so that one
// definition serves all.

namespace numfuse::scalar {

#ifdef __CUDACC__

NUMFUSE_INLINE f32 widen(f16 x) {
    f32 result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x.bits));
    return result;
}

NUMFUSE_INLINE f16 round_to_half(f32 x) {
    f16 result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
    return result;
}

NUMFUSE_INLINE f16 round_to_half(f64 x) {
    f16 result;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result.bits) : "d"(x));
    return result;
}

NUMFUSE_INLINE f16 exact_half(f32 x) { return round_to_half(x); }
NUMFUSE_INLINE u16 encode_half(f16 x) { return x.bits; }
NUMFUSE_INLINE f16 decode_half(u16 bits) { return {bits}; }

// These overload the ops. Naming the rounding keeps the assembler from fusing a product with a sum.
#define NUMFUSE_HALF_INSTRUCTION(op, instruction)                                              \
    NUMFUSE_INLINE f16 op(f16 a, f16 b) {                                                      \
        f16 result;                                                                            \
        asm(instruction ".rn.f16 %0, %1, %2;" : "=h"(result.bits) : "h"(a.bits), "h"(b.bits)); \
        return result;                                                                         \
    }
NUMFUSE_HALF_INSTRUCTION(add, "add")
NUMFUSE_HALF_INSTRUCTION(subtract, "sub")
NUMFUSE_HALF_INSTRUCTION(multiply, "mul")
#undef NUMFUSE_HALF_INSTRUCTION

#else

NUMFUSE_INLINE f32 widen(f16 x) { return x.value; }

template <class T>
NUMFUSE_INLINE f16 round_to_half(T x) {
    // Adding a number whose last place is that of the float16 drops the bits beyond it, with ties to even.
    constexpr T kShift = 3LL << (kFractionBits<T> - kFractionBits<f16> - 1);
    const T unit = binade<-14, 15>(x);
    const T rounded = multiply_add(unit, -kShift, multiply_add(unit, kShift, x));
    // The way to the top of the wide type's range and back turns 65536 and above into infinity.
    const T bounded = rounded * power_of_two<T, kBias<T> - 15>() * power_of_two<T, 15 - kBias<T>>();
    return {static_cast<f32>(bit_cast<T>(bit_cast<Bits<T>>(bounded) | (bit_cast<Bits<T>>(x) & kSignBit<T>)))};
}

NUMFUSE_INLINE f16 exact_half(f32 x) { return {x}; }

constexpr int kDroppedBits = kFractionBits<f32> - kFractionBits<f16>;

NUMFUSE_INLINE u16 encode_half(f16 x) {
    const f32 size = libm::fabs(x.value);
    const u32 subnormal = bit_cast<u32>(size + 0.5F) - kPowerBits<f32, -1>;
    const u32 normal = (bit_cast<u32>(size) - kPowerBits<f32, -15>) >> kDroppedBits;
    const u32 special = (bit_cast<u32>(size) >> kDroppedBits) & 0x7fffU;
    const u32 finite = size < 0x1p-14F ? subnormal : normal;
    return static_cast<u16>((size < 0x1p16F ? finite : special) | (bit_cast<u32>(x.value) & kSignBit<f32>) >> 16);
}

NUMFUSE_INLINE f16 decode_half(u16 bits) {
    const u32 size = bits & 0x7fffU;
    const u32 subnormal = bit_cast<u32>(bit_cast<f32>(size + kPowerBits<f32, -1>) - 0.5F);
    const u32 normal = (size << kDroppedBits) + kPowerBits<f32, -15>;
    const u32 finite = size < kPowerBits<f16, -14> ? subnormal : normal;
    const u32 special = size < kExponentMask<f16> ? 0 : kExponentMask<f32>;
    return {bit_cast<f32>(finite | special | (bits & 0x8000U) << 16)};
}

#endif

template <class T>
NUMFUSE_INLINE T widen(T x) {
    return x;
}

/// The type that `T` computes in.
template <class T>
using Wide = If<is_half<T>, f32, T>;

template <class T>
NUMFUSE_INLINE T narrow(Wide<T> x) {
    if constexpr (is_half<T>) {
        return round_to_half(x);
    } else {
        return x;
    }
}

/// `narrow` for a value that needs no rounding.
template <class T>
NUMFUSE_INLINE T exactly(Wide<T> x) {
    if constexpr (is_half<T>) {
        return exact_half(x);
    } else {
        return x;
    }
}

/// A float as an array's memory holds it.
template <class T>
NUMFUSE_INLINE Bits<T> to_bits(T x) {
    if constexpr (is_half<T>) {
        return encode_half(x);
    } else {
        return bit_cast<Bits<T>>(x);
    }
}

template <class T>
NUMFUSE_INLINE T from_bits(Bits<T> bits) {
    if constexpr (is_half<T>) {
        return decode_half(bits);
    } else {
        return bit_cast<T>(bits);
    }
}

}  // namespace numfuse::scalar
