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

/// Every thread calls this before it touches memory. The next kernel may then be set up while this one runs.
static __forceinline__ void await_last_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

static __forceinline__ u32 block_number(bool backwards) { return backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x; }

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
    if constexpr (How == Reach::Vector) {
        if (count == Count) {
            const Pack<T, Count> pack = *reinterpret_cast<const Pack<T, Count>*>(first);
            NUMFUSE_UNROLL
            for (int j = 0; j < Count; ++j) values[j] = pack.at[j];
            return;
        }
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

/// All of several interleaved places, whose elements `values` gets in the order of memory.
template <int Members, class T, int Total>
__forceinline__ void load_members(T (&values)[Total], const char* stretch, int count) {
    constexpr int kCount = Total / Members;
    if (count < kCount) return load<Reach::Scalar>(values, stretch, int{sizeof(T)}, count * Members);
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) {
        const Pack<T, kCount> pack = reinterpret_cast<const Pack<T, kCount>*>(stretch)[i];
        NUMFUSE_UNROLL
        for (int j = 0; j < kCount; ++j) values[i * kCount + j] = pack.at[j];
    }
}

/// The same for places that make one vector at each point.
template <int Members, class T, int Total, class Index>
__forceinline__ void load_vectors(T (&values)[Total], const char* first, Index step, int count) {
    Pack<T, Members> packs[Total / Members];
    load<Reach::Scalar>(packs, first, step, count);
    NUMFUSE_UNROLL
    for (int i = 0; i < Total; ++i) values[i] = packs[i / Members].at[i % Members];
}

/// One place's elements, of those that either has loaded.
template <int Member, class T, int Count, int Total>
__forceinline__ void unpack(T (&values)[Count], const T (&all)[Total]) {
    NUMFUSE_UNROLL
    for (int j = 0; j < Count; ++j) values[j] = all[j * (Total / Count) + Member];
}

/// Writes a warp's packs, of which each lane has `Members` in a row, so that neighbouring lanes write neighbouring
/// ones. Otherwise each store fills half a sector. False, with nothing written, unless the warp has one whole stretch.
template <class Vector, int Members>
__forceinline__ bool store_in_turns(const Vector (&packs)[Members], Vector* own, uint4* board) {
    const int lane = threadIdx.x % 32;
    Vector* const first = own - lane * Members;
    int is_one_stretch = 0;
    if (__activemask() == ~0U) __match_all_sync(~0U, reinterpret_cast<u64>(first), &is_one_stretch);
    if (!is_one_stretch) return false;
    Vector* const of_warp = reinterpret_cast<Vector*>(board + threadIdx.x / 32 * 32 * Members);
    __syncwarp();
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) of_warp[lane * Members + i] = packs[i];
    __syncwarp();
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) first[i * 32 + lane] = of_warp[i * 32 + lane];
    return true;
}

/// The reverse of `load_members`. A map has a `board` in shared memory, with `Members` for each thread.
template <int Members, class T, int Total>
__forceinline__ void store_members(const T (&values)[Total], char* stretch, int count, uint4* board = nullptr) {
    constexpr int kCount = Total / Members;
    if (count < kCount) return store<Reach::Scalar>(values, stretch, int{sizeof(T)}, count * Members);
    Pack<T, kCount> packs[Members];
    NUMFUSE_UNROLL
    for (int i = 0; i < Total; ++i) packs[i / kCount].at[i % kCount] = values[i];
    auto* const own = reinterpret_cast<Pack<T, kCount>*>(stretch);
    if (sizeof(packs[0]) <= sizeof(uint4) && board != nullptr && store_in_turns(packs, own, board)) return;
    NUMFUSE_UNROLL
    for (int i = 0; i < Members; ++i) own[i] = packs[i];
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
