#pragma once

#include "array/array.h"

namespace numfuse::np {

/// Throws if a power of integers has a negative exponent.
void check_exponent(const Input& exponent, DType loop);

/// Whether NumPy may answer this call otherwise than by the op's loop.
bool is_special(Op op, DType loop, Inputs inputs);

/// `map`, but for those calls, and for those that a cheaper op answers as well.
View compute(Op op, DType loop, Inputs inputs, Device device, LayoutRef layout);

}  // namespace numfuse::np
