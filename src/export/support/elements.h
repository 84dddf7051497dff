#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "ops/scalar/half.h"

// How kernels loop, and how they reach the elements of arrays. These headers are C++17 for GCC and Clang. Their
// functions are static, so that models which were built with other options can be linked into one program.

#define NUMFUSE_PRAGMA(words) _Pragma(#words)

/// Before a loop whose trips do not depend on each other.
#ifdef __clang__
#define NUMFUSE_VECTORS
#else
#define NUMFUSE_VECTORS NUMFUSE_PRAGMA(GCC ivdep)
#endif

/// Before that many nested loops whose trips threads may share.
#ifdef _OPENMP
#define NUMFUSE_THREADS(loops) NUMFUSE_PRAGMA(omp parallel for collapse(loops))
#define NUMFUSE_THREADS_IF(condition) NUMFUSE_PRAGMA(omp parallel for if (condition))
#define NUMFUSE_THREADS_AND_VECTORS NUMFUSE_PRAGMA(omp parallel for)
#else
#define NUMFUSE_THREADS(loops)
#define NUMFUSE_THREADS_IF(condition)
#define NUMFUSE_THREADS_AND_VECTORS NUMFUSE_VECTORS
#endif

namespace numfuse::support {

namespace op = numfuse::scalar;
using op::c128, op::c64, op::f16, op::f32, op::f64, op::i16, op::i32, op::i64, op::i8, op::u16, op::u32, op::u64,
    op::u8;

using Index = std::ptrdiff_t;

/// What an array's memory holds for a `T`.
template <class T>
using Stored = op::If<op::is_bool<T>, u8, op::If<op::is_half<T>, u16, T>>;

template <class T>
NUMFUSE_INLINE T decode(Stored<T> element) {
    if constexpr (op::is_half<T>) {
        return op::decode_half(element);
    } else {
        return element;
    }
}

template <class T>
NUMFUSE_INLINE Stored<T> encode(T value) {
    if constexpr (op::is_half<T>) {
        return op::encode_half(value);
    } else {
        return value;
    }
}

/// The element that starts so many bytes from `start`, aligned or not.
template <class T>
NUMFUSE_INLINE T read_at(const T* start, Index bytes) {
    T element;
    std::memcpy(&element, reinterpret_cast<const char*>(start) + bytes, sizeof(T));
    return element;
}

template <class T>
NUMFUSE_INLINE void write_at(T* start, Index bytes, T element) {
    std::memcpy(reinterpret_cast<char*>(start) + bytes, &element, sizeof(T));
}

/// For a position that may count from the end.
NUMFUSE_INLINE Index from_start(Index position, Index extent) { return position < 0 ? position + extent : position; }

/// Running totals that do not depend on each other, so that a fold is vectorised without -ffast-math.
template <class T, Index Count>
class Lanes {
  public:
    explicit Lanes(T identity) {
        for (Index lane = 0; lane < Count; ++lane) set(lane, identity);
    }

    T operator[](Index lane) const { return totals_[lane]; }
    void set(Index lane, T total) { totals_[lane] = total; }

    /// Folds them in halves. Their number must be a power of two.
    template <Index Half = Count / 2, class Combine>
    T fold(Combine combine) {
        for (Index lane = 0; lane < Half; ++lane) set(lane, combine((*this)[lane], (*this)[lane + Half]));
        if constexpr (Half > 1) return fold<Half / 2>(combine);
        return (*this)[0];
    }

  private:
    op::If<op::is_bool<T>, u8, T> totals_[Count];  // GCC vectorises no access to a bool.
};

/// Calls `visit(position, position % Count)` for each position in order.
template <Index Length, Index Count, class Visit>
[[gnu::flatten]] NUMFUSE_INLINE void in_lanes(Visit visit) {
    constexpr Index kWhole = Length / Count * Count;
    for (Index first = 0; first < kWhole; first += Count) {
        NUMFUSE_VECTORS
        for (Index lane = 0; lane < Count; ++lane) visit(first + lane, lane);
    }
    NUMFUSE_VECTORS
    for (Index lane = 0; lane < Length - kWhole; ++lane) visit(kWhole + lane, lane);
}

}  // namespace numfuse::support
