#pragma once

// Device code, compiled by NVRTC after ops/scalar: how a thread reads its arguments and moves its group of elements.

#define NUMFUSE_UNROLL _Pragma("unroll")

namespace numfuse::device {

using scalar::i64;
using scalar::u32;
using scalar::u64;

/// A kernel's one parameter. cuda/parameters.h says what each word is.
template <int Count>
struct Words {
    i64 word[Count];

    template <class T>
    T number(int position) const {
        const i64 bits[2] = {word[position], sizeof(T) > 8 ? word[position + (sizeof(T) > 8)] : 0};
        T value;
        memcpy(&value, bits, sizeof(T));
        return value;
    }
    char* address(int position) const { return reinterpret_cast<char*>(word[position]); }
};

/// Divides `rest` by an extent, and gives the remainder. For 32 bits, `magic` holds a multiplier and a shift.
static __forceinline__ int split_off(int& rest, int extent, i64 magic) {
    const u32 all = rest;
    rest = (__umulhi(all, static_cast<u32>(magic)) + all) >> static_cast<u32>(magic >> 32);
    return all - rest * extent;
}

static __forceinline__ i64 split_off(i64& rest, i64 extent, i64 /*magic*/) {
    const i64 all = rest;
    rest = static_cast<u64>(all) / static_cast<u64>(extent);
    return all - rest * extent;
}

/// How many of `Count` elements, `Pitch` apart, lie within the next `room` indices.
template <int Count, int Pitch, class Index>
__forceinline__ int count_within(Index room) {
    return room >= Count * Pitch ? Count : room <= 0 ? 0 : (static_cast<int>(room) + Pitch - 1) / Pitch;
}

/// How a thread reaches its elements of one place.
enum class Reach {
    Vector,     ///< Side by side and aligned: one wide access.
    Scalar,     ///< One by one.
    Unaligned,  ///< Byte by byte.
};

template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Pack {
    T at[Count];
};

/// Elements from `count` on repeat the first, which must exist. That keeps the loads free of branches.
template <Reach How, class T, int Count, class Index>
__forceinline__ void load(T (&values)[Count], const char* first, Index step, int count) {
    if (How == Reach::Vector && count == Count) {
        const Pack<T, Count> pack = *reinterpret_cast<const Pack<T, Count>*>(first);
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) values[j] = pack.at[j];
        return;
    }
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j) {
        const char* element = first + (j < count ? j * step : 0);
        if (How == Reach::Unaligned) {
            memcpy(&values[j], element, sizeof(T));
        } else {
            values[j] = *reinterpret_cast<const T*>(element);
        }
    }
}

template <Reach How, class T, int Count, class Index>
__forceinline__ void store(const T (&values)[Count], char* first, Index step, int count) {
    if constexpr (How == Reach::Vector) {
        Pack<T, Count> pack;
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) pack.at[j] = values[j];
        if (count == Count) return void(*reinterpret_cast<Pack<T, Count>*>(first) = pack);
    }
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j) {
        if (j >= count) break;
        if (How == Reach::Unaligned) {
            memcpy(first + j * step, &values[j], sizeof(T));
        } else {
            *reinterpret_cast<T*>(first + j * step) = values[j];
        }
    }
}

/// For an address whose alignment is not known until it is used.
template <class T>
__forceinline__ T load_anywhere(const char* address) {
    if (reinterpret_cast<u64>(address) % alignof(T) == 0) return *reinterpret_cast<const T*>(address);
    T value;
    for (int i = 0; i < sizeof(T); ++i)
        reinterpret_cast<char*>(&value)[i] = reinterpret_cast<const volatile char*>(address)[i];
    return value;
}

/// One of several interleaved places. Each loads the whole stretch, and the compiler merges those loads.
template <int Member, int Members, class T, int Count>
__forceinline__ void load_member(T (&values)[Count], const char* stretch, int count) {
    if (count < Count)
        return load<Reach::Scalar>(values, stretch + Member * sizeof(T), int{Members * sizeof(T)}, count);
    Pack<T, Count> packs[Members];
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) packs[i] = reinterpret_cast<const Pack<T, Count>*>(stretch)[i];
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j)
        values[j] = packs[(j * Members + Member) / Count].at[(j * Members + Member) % Count];
}

/// All of several interleaved places, whose elements `values` has in the order of memory.
template <int Members, class T, int Total>
__forceinline__ void store_members(const T (&values)[Total], char* stretch, int count) {
    constexpr int kCount = Total / Members;
    if (count < kCount) return store<Reach::Scalar>(values, stretch, int{sizeof(T)}, count * Members);
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) {
        Pack<T, kCount> pack;
        NUMFUSE_UNROLL
        for (int j = 0; j < kCount; ++j) pack.at[j] = values[i * kCount + j];
        reinterpret_cast<Pack<T, kCount>*>(stretch)[i] = pack;
    }
}

template <class T, int Count>
__forceinline__ void fill(T (&values)[Count], T value) {
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j) values[j] = value;
}

template <int Count>
__forceinline__ void count_from(i64 (&values)[Count], i64 first, i64 step) {
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j) values[j] = first + j * step;
}

/// A square of an operand that is contiguous down the columns of the result, turned round in shared memory.
template <class T, int Side>
struct Square {
    T at[Side][Side + 1];  ///< By column, then row. The padding spreads a row over the banks.

    /// The whole block calls this, and then waits.
    template <int Threads, class Index>
    __forceinline__ void fetch(const char* corner, Index column_stride, Index rows, Index columns) {
        const int row = threadIdx.x % Side;
        NUMFUSE_UNROLL
        for (int first = 0; first < Side; first += Threads / Side) {
            const int column = first + threadIdx.x / Side;
            if (row < rows && column < columns)
                at[column][row] = reinterpret_cast<const T*>(corner + column * column_stride)[row];
        }
    }

    template <int Count>
    __forceinline__ void read(T (&values)[Count], int row, int column) const {
        NUMFUSE_UNROLL
        for (int j = 0; j < Count; ++j) values[j] = at[column + j][row];
    }
};

}  // namespace numfuse::device
