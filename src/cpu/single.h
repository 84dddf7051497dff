#pragma once

#include <array>
#include <cstdint>

#include "ops/op.h"

namespace numfuse::cpu {

/// An op on one element, which is the first bytes of a word. One that takes one operand ignores the second.
using SingleFunction = std::uint64_t (*)(std::uint64_t a, std::uint64_t b);

/// Only for the cheap ops on real numbers, whose bits are the same on every instruction set; else null.
extern const std::array<std::array<SingleFunction, kDTypeCount>, kOpCount> kSingleFunctions;

}  // namespace numfuse::cpu
