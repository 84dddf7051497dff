#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/loops.h"

namespace numfuse::cpu {

/// Loads a patch into a register, each element moved by its own offset. `offsets` may be that register.
/// If they are `uniform`, the first stands for all.
void gather_indirectly(std::byte* to, const std::byte* from, const Patch& patch, const std::int64_t* offsets,
                       bool uniform, DType dtype);

}  // namespace numfuse::cpu
