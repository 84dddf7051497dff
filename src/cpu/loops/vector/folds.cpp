#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

// Lanes are logical, not the machine's: a sum must not depend on the vector width.
constexpr int kLanes = 2 * kSequentialFold;

template <Op Which, class T>
struct Fold {
    NUMFUSE_INLINE T combine(T a, T b) { return Definition<Which>::apply(a, b); }

    /// `identity op x`, which is not always `x`: a sum of negative zeros is positive.
    NUMFUSE_INLINE T start(T x) {
        if constexpr (Which == Op::add || Which == Op::multiply) {
            return combine(scalar::cast<T>(Which == Op::multiply), x);
        } else {
            return x;
        }
    }

    /// With the count known, the compiler vectorises across rows by shuffling whole vectors.
    template <int Count>
    static void tiny_rows(int rows, std::byte* out, const std::byte* values) {
        NUMFUSE_INDEPENDENT
        for (std::ptrdiff_t row = 0; row < rows; ++row) {
            T total = combine(start(load<T>(values, Count * row)), load<T>(values, Count * row + 1));
            if constexpr (Count > 2) total = combine(total, load<T>(values, Count * row + 2));
            if constexpr (Count > 3) total = combine(total, load<T>(values, Count * row + 3));
            store(out, row, total);
        }
    }

    /// Several rows at a time, so that their chains of dependent instructions overlap.
    template <int Rows>
    NUMFUSE_INLINE void short_rows(std::ptrdiff_t count, std::byte* out, const std::byte* values) {
        T totals[Rows];
        for (int row = 0; row < Rows; ++row) totals[row] = start(load<T>(values, row * count));
        for (int i = 1; i < count; ++i) {
            for (int row = 0; row < Rows; ++row) totals[row] = combine(totals[row], load<T>(values, row * count + i));
        }
        for (int row = 0; row < Rows; ++row) store(out, row, totals[row]);
    }

    template <int Width>
    NUMFUSE_INLINE T tree(const T* lanes) {
        if constexpr (Width == 1) {
            return lanes[0];
        } else {
            T halved[Width / 2];
            NUMFUSE_INDEPENDENT_ROLLED
            for (int i = 0; i < Width / 2; ++i) halved[i] = combine(lanes[i], lanes[i + Width / 2]);
            return tree<Width / 2>(halved);
        }
    }

    template <int Lanes>
    static T long_row(int count, const std::byte* values) {
        T lanes[Lanes];
        NUMFUSE_INDEPENDENT_UNROLLED
        for (int i = 0; i < Lanes; ++i) lanes[i] = load<T>(values, i);
        std::ptrdiff_t done = Lanes;
        for (; done + Lanes <= count; done += Lanes) {
            NUMFUSE_INDEPENDENT_UNROLLED
            for (int i = 0; i < Lanes; ++i) lanes[i] = combine(lanes[i], load<T>(values, done + i));
        }
        if (done < count) {
            // The last block ends with the row, and leaves out what it shares with the one before.
            const int shared = Lanes - static_cast<int>(count - done);
            NUMFUSE_INDEPENDENT_UNROLLED
            for (int i = 0; i < Lanes; ++i) {
                lanes[i] = scalar::where(i < shared, lanes[i], combine(lanes[i], load<T>(values, count - Lanes + i)));
            }
        }
        return start(tree<Lanes>(lanes));
    }

    static void run(int rows, int count, std::byte* out, const std::byte* values) {
        constexpr int kRowsAtOnce = 8;
        if constexpr (scalar::is_any_of<T, float, double, scalar::u8>) {
            if (count == 2) return tiny_rows<2>(rows, out, values);
            if (count == 3) return tiny_rows<3>(rows, out, values);
            if (count == 4) return tiny_rows<4>(rows, out, values);
        }
        const std::ptrdiff_t pitch = count * sizeof(T);
        std::ptrdiff_t row = 0;
        if (count > kSequentialFold) {
            const auto fold_row = count < kLanes ? long_row<kLanes / 2> : long_row<kLanes>;
            for (; row < rows; ++row) store(out, row, fold_row(count, values + row * pitch));
            return;
        }
        if constexpr (scalar::is_any_of<T, float, double>) {
            for (; row + kRowsAtOnce <= rows; row += kRowsAtOnce) {
                short_rows<kRowsAtOnce>(count, out + row * sizeof(T), values + row * pitch);
            }
        }
        for (; row < rows; ++row) short_rows<1>(count, out + row * sizeof(T), values + row * pitch);
    }
};

/// Every fold of bools is the maximum or the minimum of their bytes.
constexpr Op as_bytes(Op op) {
    return op == Op::add || op == Op::maximum || op == Op::logical_or ? Op::maximum : Op::minimum;
}

}  // namespace

constexpr ByOp<ByDType<FoldLoop>> kFolds = tabulate<Op, kOpCount>([]<Op Which>() {
    return for_each_dtype([]<DType Of>() -> FoldLoop {
        if constexpr (has_identity(Which) && Of == DType::Bool && takes(Which, Of)) {
            return &Fold<as_bytes(Which), scalar::u8>::run;
        } else if constexpr (has_identity(Which) && takes(Which, Of)) {
            return &Fold<Which, ScalarType<shared_dtype(Which, Of)>>::run;
        } else {
            return nullptr;
        }
    });
});

}  // namespace numfuse::cpu::NUMFUSE_ISA
