#pragma once

#include "ops/scalar/types.h"

// How loops on the CPU read and write the elements of a tile. GCC vectorises no access to a bool or a whole struct.

#ifndef __CUDACC__
namespace numfuse::scalar {

/// A bool is read as a byte, since padding and views of other dtypes can hold any.
template <class T, class Result = T>
NUMFUSE_INLINE T load(const void* tile, long i) {
    if constexpr (is_bool<T> && sizeof(Result) >= 8) {
        // Tested at the result's width, as GCC cannot split an AVX-512 mask of one chunk that finely.
        return static_cast<i64>(0 - static_cast<u64>(load<u8>(tile, i))) < 0;
    } else if constexpr (is_bool<T>) {
        return load<u8>(tile, i) != 0;
    } else if constexpr (is_half<T>) {
        return {load<f32>(tile, i)};
    } else if constexpr (is_complex<T>) {
        return {load<decltype(T::re)>(tile, 2 * i), load<decltype(T::im)>(tile, 2 * i + 1)};
    } else {
        return static_cast<const T*>(tile)[i];
    }
}

template <class T>
NUMFUSE_INLINE void store(void* tile, long i, T value) {
    if constexpr (is_bool<T>) {
        store<u8>(tile, i, value ? 1 : 0);
    } else if constexpr (is_half<T>) {
        store(tile, i, value.value);
    } else if constexpr (is_complex<T>) {
        store(tile, 2 * i, value.re);
        store(tile, 2 * i + 1, value.im);
    } else {
        static_cast<T*>(tile)[i] = value;
    }
}

}  // namespace numfuse::scalar
#endif
