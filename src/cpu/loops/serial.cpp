#include "cpu/loops/build.h"
#include "cpu/loops/elementwise.h"

namespace numfuse::cpu {

constexpr ByOp<ByDType<MapLoop>> kSerialMaps = tabulate<Op, kOpCount>([]<Op Which>() {
    return for_each_dtype([]<DType Of>() -> MapLoop {
        if constexpr (takes(Which, Of) && !info(Which).vectorised.has(Of)) {
            return map_loop<Which, Of, Pace::Serial>();
        } else {
            return nullptr;
        }
    });
});

}  // namespace numfuse::cpu
