#pragma once

#include <optional>

#include "array/array.h"

/// Arithmetic on single numbers, as loops over elements do by the million. It makes no array.
namespace numfuse::np {

struct Number {
    Value value;
    DType dtype;
};

/// The value of a 0-d array, if it is on the CPU and takes no work to get.
std::optional<Value> value_at_hand(const View& array);

/// What `call_ufunc` would give on the CPU for inputs that are all numbers, to the bit. It declines the rarer cases.
std::optional<Number> calculate(Op op, Inputs numbers);

}  // namespace numfuse::np
