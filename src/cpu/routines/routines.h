#pragma once

#include <span>

#include "cpu/routines/finish.h"
#include "ir/routine.h"

namespace numfuse::cpu {

void call(const RoutineCall& call);

/// The same. True if it has used `finish`, which may be empty.
bool call(const RoutineCall& routine, const Finish& finish);

/// How many of the bytes are not zero.
std::int64_t count_nonzero(std::span<const std::byte> mask);

}  // namespace numfuse::cpu
