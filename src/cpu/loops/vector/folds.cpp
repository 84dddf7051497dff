#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/search.h"
#include "cpu/loops/vector/transpose.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

// Lanes are logical, not the machine's: a sum must not depend on the vector width.
constexpr int kLanes = 2 * kSequentialFold;

template <Op Which, class T>
struct Fold {
    static constexpr bool kGreatest = Which == Op::maximum || Which == Op::highest;
    static constexpr int kTurnedRows = 32;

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

    /// The same for `kTurnedRows`, which are turned round so that each has a lane. For float64 that does not pay.
    static void turned_rows(std::ptrdiff_t count, std::byte* out, const std::byte* values) {
        alignas(kVectorBytes) T columns[kSequentialFold][kTurnedRows];
        Transposer<scalar::Bits<T>>::run(reinterpret_cast<std::byte*>(columns), sizeof columns[0], values,
                                         count * sizeof(T), kTurnedRows, count);
        T totals[kTurnedRows];
        NUMFUSE_INDEPENDENT_IN_REGISTERS
        for (int row = 0; row < kTurnedRows; ++row) totals[row] = start(columns[0][row]);
        for (int i = 1; i < count; ++i) {
            NUMFUSE_INDEPENDENT_IN_REGISTERS
            for (int row = 0; row < kTurnedRows; ++row) totals[row] = combine(totals[row], columns[i][row]);
        }
        std::memcpy(out, totals, sizeof totals);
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

    /// `term(i)` is element `i` of the row.
    template <int Lanes, class Term>
    NUMFUSE_INLINE T in_lanes(int count, Term term) {
        T lanes[Lanes];
        NUMFUSE_INDEPENDENT_IN_REGISTERS
        for (int i = 0; i < Lanes; ++i) lanes[i] = term(i);
        return finish<Lanes>(lanes, Lanes, count, term);
    }

    /// Goes on from lanes that have taken `done` terms.
    template <int Lanes, class Term>
    NUMFUSE_INLINE T finish(T* lanes, std::ptrdiff_t done, int count, Term term) {
        for (; done + Lanes <= count; done += Lanes) {
            NUMFUSE_INDEPENDENT_IN_REGISTERS
            for (int i = 0; i < Lanes; ++i) lanes[i] = combine(lanes[i], term(done + i));
        }
        if (done < count) {
            // The last block ends with the row, and leaves out what it shares with the one before.
            const int shared = Lanes - static_cast<int>(count - done);
            NUMFUSE_INDEPENDENT_IN_REGISTERS
            for (int i = 0; i < Lanes; ++i) {
                lanes[i] = scalar::where(i < shared, lanes[i], combine(lanes[i], term(count - Lanes + i)));
            }
        }
        return start(tree<Lanes>(lanes));
    }

    /// Right but for zeros, and a NaN if there may be one. To take an element twice changes nothing, so the ends of the
    /// row overlap its middle, which is read in aligned vectors.
    NUMFUSE_INLINE T plain_extreme(int count, const T* row) {
        constexpr std::ptrdiff_t kStep = kLanesOf<T>;
        constexpr auto kBetter = kPick<kGreatest>;
        const T* const last = row + count - kStep;
        Vector<T> lanes[] = {read_vector(row), read_vector(last)};
        Vector<T> sums{};
        if constexpr (scalar::is_float<T>) sums = lanes[0] + lanes[1];
        const std::size_t past_boundary = reinterpret_cast<std::uintptr_t>(row) % kVectorBytes / sizeof(T);
        const T* next = row + kStep - past_boundary;
        for (; last - next > 3 * kStep; next += 4 * kStep) {
            const Vector<T> at[] = {read_vector(next), read_vector(next + kStep), read_vector(next + 2 * kStep),
                                    read_vector(next + 3 * kStep)};
            lanes[0] = kBetter(lanes[0], kBetter(at[0], at[1]));
            lanes[1] = kBetter(lanes[1], kBetter(at[2], at[3]));
            if constexpr (scalar::is_float<T>) sums += (at[0] + at[1]) + (at[2] + at[3]);
        }
        for (; next < last; next += kStep) {
            const Vector<T> one = read_vector(next);
            lanes[0] = kBetter(lanes[0], one);
            if constexpr (scalar::is_float<T>) sums += one;
        }
        if constexpr (scalar::is_float<T>) {
            if (may_have_nan<T>(sums)) return static_cast<T>(__builtin_nan(""));
        }
        return fold_lanes<T>(kBetter(lanes[0], lanes[1]), kBetter);
    }

    /// For a row whose extreme is a zero, so that the other elements all have one sign.
    NUMFUSE_INLINE T signed_zero(int count, const std::byte* values) {
        constexpr scalar::Bits<T> kFlip = Which == Op::lowest ? 0 : scalar::kSignBit<T>;
        scalar::Bits<T> any = 0;
        for (int i = 0; i < count; ++i) any |= scalar::to_bits(load<T>(values, i)) ^ kFlip;
        return scalar::from_bits<T>((any ^ kFlip) & scalar::kSignBit<T>);
    }

    template <int Lanes>
    static T long_row(int count, const std::byte* values) {
        const auto* const row = reinterpret_cast<const T*>(values);
        if constexpr ((Which == Op::lowest || Which == Op::highest) && !scalar::is_half<T>) {
            const T extreme = plain_extreme(count, row);
            if (!scalar::isnan(extreme)) return extreme == 0 ? signed_zero(count, values) : extreme;
        } else if constexpr ((Which == Op::minimum || Which == Op::maximum) && scalar::is_integer<T>) {
            if (count >= kLanesOf<T>) return plain_extreme(count, row);
        } else if constexpr ((Which == Op::minimum || Which == Op::maximum) && scalar::is_complex<T>) {
            return row[Search<T, kGreatest>::run(row, count)];
        }
        return in_lanes<Lanes>(count, [values](std::ptrdiff_t i) { return load<T>(values, i); });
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
        if constexpr (scalar::is_any_of<T, float>) {
            for (; count > 4 && row + kTurnedRows <= rows; row += kTurnedRows)
                turned_rows(count, out + row * sizeof(T), values + row * pitch);
        }
        if constexpr (scalar::is_any_of<T, float, double>) {
            for (; row + kRowsAtOnce <= rows; row += kRowsAtOnce) {
                short_rows<kRowsAtOnce>(count, out + row * sizeof(T), values + row * pitch);
            }
        }
        for (; row < rows; ++row) short_rows<1>(count, out + row * sizeof(T), values + row * pitch);
    }
};

template <class T>
struct Products {
    using Sum = Fold<Op::add, T>;

    static constexpr int kStreams = 4;

    NUMFUSE_INLINE auto terms_of(const std::byte* a, const std::byte* b) {
        return [a, b](std::ptrdiff_t i) { return load<T>(a, i) * load<T>(b, i); };
    }

    /// Several runs in step, as memory delivers half as much again to several streams as to one.
    static void in_step(int count, std::byte* out, std::int64_t spacing, const std::byte* a, std::int64_t a_pitch,
                        const std::byte* b, std::int64_t b_pitch) {
        T lanes[kStreams][kLanes] = {};
        std::ptrdiff_t done = 0;
        for (; done + 2 * std::ptrdiff_t{kLanes} <= count; done += 2 * std::ptrdiff_t{kLanes}) {
            NUMFUSE_INDEPENDENT_ROLLED
            for (int i = 0; i < kLanes; ++i) {
#pragma GCC unroll 4
                for (int run = 0; run < kStreams; ++run) {
                    const auto term = terms_of(a + run * a_pitch, b + run * b_pitch);
                    lanes[run][i] = (lanes[run][i] + term(done + i)) + term(done + kLanes + i);
                }
            }
        }
        for (int run = 0; run < kStreams; ++run) {
            const auto term = terms_of(a + run * a_pitch, b + run * b_pitch);
            store(out, run * spacing, Sum::template finish<kLanes>(lanes[run], done, count, term));
        }
    }

    static void along(int rows, int count, std::byte* out, const std::byte* a, std::int64_t a_pitch, const std::byte* b,
                      std::int64_t b_pitch) {
        const bool is_one_stream = b_pitch == 0 || a == b;
        const int share = is_one_stream && count >= 8 * kLanes ? rows / kStreams : 0;
        for (int row = 0; row < share; ++row) {
            in_step(count, out + row * sizeof(T), share, a + row * a_pitch, share * a_pitch, b + row * b_pitch,
                    share * b_pitch);
        }
        for (int row = kStreams * share; row < rows; ++row) {
            const auto term = terms_of(a + row * a_pitch, b + row * b_pitch);
            T total = 0;
            if (count >= kLanes) {
                total = Sum::template in_lanes<kLanes>(count, term);
            } else if (count > kSequentialFold) {
                total = Sum::template in_lanes<kLanes / 2>(count, term);
            } else {
                for (int i = 0; i < count; ++i) total += term(i);
            }
            store(out, row, total);
        }
    }

    /// Several rows at a time pass over the totals less often, and keep more of memory's streams going.
    template <int Rows>
    NUMFUSE_INLINE void add_rows(std::byte* totals, const std::byte* from, const Patch& patch, const std::byte* factors,
                                 std::int64_t factor_pitch) {
        T factor[Rows];
        for (int row = 0; row < Rows; ++row) factor[row] = load<T>(factors + row * factor_pitch, 0);
        const std::int64_t columns = patch.columns;
        const std::int64_t pitch = patch.row_stride;
        NUMFUSE_INDEPENDENT
        for (std::int64_t column = 0; column < columns; ++column) {
            T total = load<T>(totals, column);
#pragma GCC unroll 8
            for (int row = 0; row < Rows; ++row) total += load<T>(from + row * pitch, column) * factor[row];
            store(totals, column, total);
        }
    }

    static void across(std::byte* totals, const std::byte* from, const Patch& patch, const std::byte* factors,
                       std::int64_t factor_pitch) {
        constexpr int kRowsAtOnce = 8;
        constexpr int kPage = 4096;
        std::int64_t row = 0;
        for (; row + kRowsAtOnce <= patch.rows; row += kRowsAtOnce) {
            // Several streams within a page mislead the processor's prefetcher.
            if (patch.row_stride < kPage && patch.row_stride < 2 * patch.columns * std::int64_t{sizeof(T)}) {
                const std::byte* const next = from + (row + kRowsAtOnce) * patch.row_stride + kPage;
                for (std::int64_t at = 0; at < kRowsAtOnce * patch.row_stride; at += kCacheLine)
                    __builtin_prefetch(next + at, 0, 2);
            }
            add_rows<kRowsAtOnce>(totals, from + row * patch.row_stride, patch, factors + row * factor_pitch,
                                  factor_pitch);
        }
        for (; row < patch.rows; ++row)
            add_rows<1>(totals, from + row * patch.row_stride, patch, factors + row * factor_pitch, factor_pitch);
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

constexpr std::array<ProductLoops, 2> kProducts{
    {{Products<float>::along, Products<float>::across}, {Products<double>::along, Products<double>::across}}};

}  // namespace numfuse::cpu::NUMFUSE_ISA
