#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/loops.h"

namespace numfuse::cpu {

/// Loads a patch into a register, each element moved by its own offset.
void gather_indirectly(std::byte* to, const std::byte* from, const Patch& patch, const std::int64_t* offsets,
                       DType dtype);

/// The same with one offset for each row.
void gather_rows(std::byte* to, const std::byte* from, const Patch& patch, const std::int64_t* offsets, DType dtype);

/// Copies a run of `bytes` from each offset, end to end.
void pick_runs(std::byte* to, const std::byte* from, std::span<const std::int64_t> offsets, std::int64_t bytes);

}  // namespace numfuse::cpu
