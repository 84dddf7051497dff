#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/compare.h"
#include "cpu/loops/vector/half.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {
namespace {

/// The common ops whose float16 definition is their float32 one, rounded.
constexpr bool rounds_once(Op op) {
    return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::divide || op == Op::square ||
           op == Op::sqrt || op == Op::exp || op == Op::log || op == Op::tanh || op == Op::erf;
}

}  // namespace

constexpr ByOp<ByDType<MapLoop>> kMaps = tabulate<Op, kOpCount>([]<Op Which>() {
    return for_each_dtype([]<DType Of>() -> MapLoop {
        constexpr bool kCheap = info(Which).cost <= 2 && kind(Of) == Kind::Float;
        if constexpr (Of == DType::Float16 && rounds_once(Which) && info(Which).arity == 2) {
            return &map_and_round<Definition<Which>, Pace::Unrolled, float, float>;
        } else if constexpr (Of == DType::Float16 && rounds_once(Which)) {
            return &map_and_round<Definition<Which>, Pace::Unrolled, float>;
        } else if constexpr (info(Which).arity == 2 && info(Which).result == ResultRule::Bool && itemsize(Of) == 8 &&
                             kind(Of) != Kind::Complex) {
            return &compare_wide<Definition<Which>, ScalarType<shared_dtype(Which, Of)>>;
        } else if constexpr (Which != Op::cast && takes(Which, Of) && info(Which).vectorised.has(Of)) {
            return map_loop<Which, Of, kCheap ? Pace::Unrolled : Pace::Vectorised>();
        } else {
            return nullptr;
        }
    });
});

}  // namespace numfuse::cpu::NUMFUSE_ISA
