#pragma once

#include "array/array.h"

namespace numfuse::np {

/// `map`, but for the calls that NumPy answers otherwise than by the op's loop, and those that a cheaper op answers
/// with the same bits.
View compute(Op op, DType loop, Inputs inputs, Device device, LayoutRef layout);

}  // namespace numfuse::np
