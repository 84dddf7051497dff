#pragma once

#include <span>

#include "plan/plan.h"

namespace numfuse {

/// Plans and runs the work behind pending nodes of one device. Each kernel's results replace their nodes as soon as it
/// has started, so the record is whole if a later kernel cannot get its memory.
void execute(std::span<Node* const> outputs);

/// What a `NodeKind::Call` asks of a back end, with no memory yet.
RoutineCall routine_call(const Node& node);

/// The launch's executable on this back end, which must be that of its plan's device.
Executable& executable_of(Launch& launch, Backend& backend);

}  // namespace numfuse
