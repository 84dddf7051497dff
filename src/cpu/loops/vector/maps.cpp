#include "cpu/loops/elementwise.h"
#include "cpu/loops/vector/tables.h"

namespace numfuse::cpu::NUMFUSE_ISA {

constexpr ByOp<ByDType<MapLoop>> kMaps = tabulate<Op, kOpCount>([]<Op Which>() {
    return for_each_dtype([]<DType Of>() -> MapLoop {
        if constexpr (Which != Op::cast && takes(Which, Of) && info(Which).vectorised.has(Of)) {
            constexpr bool kCheap = info(Which).cost <= 2 && (Of == DType::Float32 || Of == DType::Float64);
            return map_loop<Which, Of, kCheap ? Pace::Unrolled : Pace::Vectorised>();
        } else {
            return nullptr;
        }
    });
});

}  // namespace numfuse::cpu::NUMFUSE_ISA
