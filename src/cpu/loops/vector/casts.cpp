#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/half.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

template <class To>
struct Cast {
    template <class From>
    NUMFUSE_INLINE To apply(From x) {
        return scalar::cast<To>(x);
    }
};

/// Signedness matters to an integer only when it is widened or converted.
consteval DType shared_source(DType from, DType to) {
    if (from == DType::Float16) return DType::Float32;
    const bool truncates = (is_integer(to) || to == DType::Bool) && itemsize(to) <= itemsize(from);
    return truncates ? unsigned_twin(from) : from;
}

consteval DType shared_result(DType from, DType to) {
    if (from == DType::Float16 && to == DType::Float16) return DType::Float32;
    return is_integer(from) || from == DType::Bool || itemsize(to) < 4 ? unsigned_twin(to) : to;
}

}  // namespace

constexpr ByDType<ByDType<MapLoop>> kCasts = for_each_dtype([]<DType From>() {
    return for_each_dtype([]<DType To>() -> MapLoop {
        if constexpr (From == DType::Float32 && To == DType::Float16)
            return &map_and_round<Cast<float>, Pace::Unrolled, float>;
        return &map<Cast<ScalarType<shared_result(From, To)>>, Pace::Vectorised, ScalarType<shared_source(From, To)>>;
    });
});

}  // namespace numfuse::cpu::NUMFUSE_ISA
