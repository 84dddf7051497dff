#include <cstring>
#include <utility>

#include "cpu/loops/vector/tables.h"
#include "ops/scalar/compare.h"
#include "ops/scalar_types.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

template <class T, bool Greatest, bool IsBool>
class Extremes {
  public:
    static void run(int rows, int count, const std::byte* values, std::int64_t* positions) {
        const T* row = reinterpret_cast<const T*>(values);
        for (int i = 0; i < rows; ++i, row += count)
            positions[i] = count < kLanes ? one_by_one(row, count) : in_lanes(row, count);
    }

  private:
    static constexpr int kLanes = kVectorBytes / sizeof(T);
    using Position = scalar::Bits<T>;
    using Values = Vector<T>;
    using Positions = Vector<Position>;

    template <class U>
    NUMFUSE_INLINE U normalised(U x) {
        if constexpr (IsBool) return x != 0 ? U{} + 1 : U{};
        return x;
    }

    template <class U>
    NUMFUSE_INLINE auto beats(U a, U b) {
        return Greatest ? a > b : a < b;
    }

    static int one_by_one(const T* row, int count) {
        int found = 0;
        for (int i = 0; i < count; ++i) {
            if (scalar::isnan(row[i])) return i;
            if (beats(normalised(row[i]), normalised(row[found]))) found = i;
        }
        return found;
    }

    NUMFUSE_INLINE Values read(const T* first) {
        Values values;
        std::memcpy(&values, first, sizeof values);
        return normalised(values);
    }

    NUMFUSE_INLINE auto are_nan(Values values) { return values != values; }  // NOLINT(misc-redundant-expression)

    static int in_lanes(const T* row, int count) {
        const Positions first = []<int... Lane>(std::integer_sequence<int, Lane...>) {
            return Positions{Lane...};
        }(std::make_integer_sequence<int, kLanes>());
        Values best = read(row);
        Positions found = first;
        auto unordered = are_nan(best);
        const auto visit = [&](int start, Positions here) {
            const Values next = read(row + start);
            found = beats(next, best) ? here : found;
            best = beats(next, best) ? next : best;
            unordered |= are_nan(next);
        };
        Positions here = first;
#pragma GCC unroll 2
        for (int start = kLanes; start < count - kLanes; start += kLanes) visit(start, here += kLanes);
        visit(count - kLanes, first + static_cast<Position>(count - kLanes));

        T extreme = best[0];
        for (int lane = 1; lane < kLanes; ++lane) extreme = beats<T>(best[lane], extreme) ? best[lane] : extreme;
        found = best == extreme ? found : ~Positions{};
        Position position = found[0];
        bool has_nan = false;
        for (int lane = 0; lane < kLanes; ++lane) {
            position = scalar::minimum<Position>(position, found[lane]);
            has_nan |= unordered[lane] != 0;
        }
        return has_nan ? one_by_one(row, count) : static_cast<int>(position);
    }
};

template <bool Greatest>
constexpr auto kLoops = for_each_dtype([]<DType Of>() -> ExtremeLoop {
    if constexpr (Of == DType::Float16 || kind(Of) == Kind::Complex) {
        return nullptr;
    } else {
        return &Extremes<ScalarType<Of == DType::Bool ? DType::UInt8 : Of>, Greatest, Of == DType::Bool>::run;
    }
});

}  // namespace

constexpr std::array<ByDType<ExtremeLoop>, 2> kExtremes{kLoops<false>, kLoops<true>};

}  // namespace numfuse::cpu::NUMFUSE_ISA
