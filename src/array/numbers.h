#pragma once

#include <optional>

#include "array/array.h"
#include "runtime/capture.h"

/// Arithmetic on single numbers, as loops over elements do by the million. It makes no array.
namespace numfuse::np {

struct Number {
    Value value;
    DType dtype;
};

/// Never during a capture, which must record what is done with the value.
inline bool is_computed_on_cpu(const View& array) {
    return array.device().is_cpu() && !array.storage->version()->is_pending() && Capture::active() == nullptr;
}

/// What `call_ufunc` would give on the CPU for inputs that are all numbers, to the bit. It declines the rarer cases.
std::optional<Number> calculate(Op op, Inputs numbers);

}  // namespace numfuse::np
