#pragma once

#include "ops/scalar/machine.h"

/// Unsigned integers that order as NumPy sorts the elements. They work on an element's bits, as `Raw` holds them.
namespace numfuse::cpu {

using Key128 = __uint128_t;

template <class T>
struct SortKey {
    using Raw = scalar::Bits<T>;
    using Key = Raw;

    static constexpr Key kSign = scalar::kSignBit<T>;
    static constexpr Key kLast = static_cast<Key>(-1);

    /// Both zeros have the key `kSign`, and all NaNs `kLast`.
    static Key of(Raw bits) {
        if constexpr (scalar::is_float<T>) {
            const Key size = bits & ~kSign;
            const Key flip = 0 - (bits >> (scalar::kWidth<T> - 1));
            return size > scalar::kExponentMask<T> ? kLast : static_cast<Key>(kSign + ((size ^ flip) - flip));
        } else {
            return scalar::is_signed<T> ? bits ^ kSign : bits;
        }
    }

    /// The element of a key that only one has.
    static Raw element(Key key) {
        if constexpr (scalar::is_float<T>) {
            return key < kSign ? 0 - key : key - kSign;
        } else {
            return of(key);
        }
    }
};

/// After the numbers come those whose imaginary part is NaN, then those whose real part is, then those with both.
template <class T>
struct SortKey<scalar::Complex<T>> {
    using Part = SortKey<T>;
    using Raw = scalar::Complex<typename Part::Raw>;
    using Key = scalar::If<sizeof(T) == 4, scalar::u64, Key128>;

    static Key of(Raw bits) {
        const auto join = [](Key high, Key low) { return high << scalar::kWidth<T> | low; };
        const auto re = Part::of(bits.re);
        const auto im = Part::of(bits.im);
        if (re == Part::kLast) return join(re, im);
        return im == Part::kLast ? join(Part::kLast - 1, re) : join(re, im);
    }
};

}  // namespace numfuse::cpu
