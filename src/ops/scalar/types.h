#pragma once

// The files in this folder are each op's one definition. Their text starts every generated kernel, so it is C++17 for
// GCC, Clang and NVRTC, and includes nothing from outside. Every function is static, because one library holds them
// compiled for several instruction sets. None may trap, hang or be undefined, whatever bits it is given.

#ifdef __CUDACC__
#define NUMFUSE_INLINE static __forceinline__
#else
/// For short code: a call left in a loop would keep it from being vectorised.
#define NUMFUSE_INLINE [[gnu::always_inline]] static inline
#endif

namespace numfuse::scalar {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct f16 {
#ifdef __CUDACC__
    u16 bits;
#else
    f32 value;  ///< Always one that float16 can hold.
#endif
};

template <class T>
struct Complex {
    T re;
    T im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;

template <class A, class B>
constexpr bool is_same = false;
template <class T>
inline constexpr bool is_same<T, T> = true;

template <class T, class... Options>
constexpr bool is_any_of = (is_same<T, Options> || ...);

template <class T>
constexpr bool is_bool = is_same<T, bool>;
template <class T>
constexpr bool is_signed = is_any_of<T, i8, i16, i32, i64>;
template <class T>
constexpr bool is_integer = is_signed<T> || is_any_of<T, u8, u16, u32, u64>;
template <class T>
constexpr bool is_half = is_same<T, f16>;
template <class T>
constexpr bool is_float = is_any_of<T, f16, f32, f64>;
template <class T>
constexpr bool is_complex = is_any_of<T, c64, c128>;

template <bool Condition, class A, class B>
struct Either {
    using Type = A;
};
template <class A, class B>
struct Either<false, A, B> {
    using Type = B;
};
template <bool Condition, class A, class B>
using If = typename Either<Condition, A, B>::Type;

/// The size of an element in an array, in bits.
template <class T>
constexpr int kWidth = is_half<T> ? 16 : 8 * static_cast<int>(sizeof(T));

/// The unsigned integer of the same width.
template <class T>
using Bits = If<kWidth<T> == 8, u8, If<kWidth<T> == 16, u16, If<kWidth<T> == 32, u32, u64>>>;

/// An unsigned integer that holds `T` and is not promoted to `int`, so that its arithmetic wraps.
template <class T>
using Wrapping = If<kWidth<T> == 64, u64, u32>;

template <class T>
constexpr Bits<T> kSignBit = Bits<T>{1} << (kWidth<T> - 1);

template <class T>
constexpr int kFractionBits = is_half<T> ? 10 : (is_same<T, f32> ? 23 : 52);
template <class T>
constexpr int kBias = (1 << (kWidth<T> - kFractionBits<T> - 2)) - 1;

/// The bits of 2 to the power `Exponent`.
template <class T, int Exponent>
constexpr Bits<T> kPowerBits = static_cast<Bits<T>>(kBias<T> + Exponent) << kFractionBits<T>;

/// Also the bits of infinity.
template <class T>
constexpr Bits<T> kExponentMask = kPowerBits<T, kBias<T> + 1>;

constexpr f64 kPi = 3.141592653589793;
constexpr f64 kLn2 = 0.6931471805599453;
constexpr f64 kLog2E = 1.4426950408889634;
constexpr f64 kLog10E = 0.4342944819032518;

}  // namespace numfuse::scalar
