#pragma once

#include <optional>

#include "array/array.h"

/// Arithmetic on single numbers, as loops over elements do by the million. It makes no array.
namespace numfuse::np {

struct Number {
    Value value;
    DType dtype;
};

inline bool is_computed_on_cpu(const View& array) {
    return array.device().is_cpu() && !array.storage->version()->is_pending();
}

/// What `call_ufunc` would give on the CPU for inputs that are all numbers, to the bit. It declines the rarer cases.
std::optional<Number> calculate(Op op, Inputs numbers);

}  // namespace numfuse::np
