#pragma once

#include <map>
#include <span>

#include "export/memory.h"
#include "ir/routine.h"

namespace numfuse::aot {

using PanelsByOffset = std::map<std::int64_t, Program::Panels>;

/// A routine as a call into export/support. `blocks` has the block of each input, and then that of the result.
/// Constant operands are packed now, and those of products are listed in `panels`.
Step print_routine(const RoutineCall& call, std::span<const int> blocks, Memory& memory, PanelsByOffset& panels);

}  // namespace numfuse::aot
