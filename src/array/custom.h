#pragma once

#include "array/array.h"

namespace numfuse::np {

/// Applies a user's op to inputs that broadcast, in the dtype that NumPy would promote them to. The op's code is
/// compiled now if it is new to that dtype and device, so that its faults are this call's errors.
View call_custom(Op op, Inputs inputs);

}  // namespace numfuse::np
