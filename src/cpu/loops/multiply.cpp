#include "cpu/loops/multiply.h"

#include "cpu/loops.h"

namespace numfuse::cpu {
namespace {

const Multipliers& multipliers() {
#if defined(__x86_64__) && !defined(NUMFUSE_BASELINE_ONLY)
    if (loops().isa == "avx512") return avx512::kMultipliers;
    if (loops().isa == "avx2") return avx2::kMultipliers;
#endif
    return baseline::kMultipliers;
}

}  // namespace

const Multiplier& multiplier(DType dtype) {
    return dtype == DType::Float64 ? multipliers().of_float64 : multipliers().of_float32;
}

}  // namespace numfuse::cpu
