#pragma once

#include <optional>

#include "ir/nest.h"
#include "ir/routine.h"

/// An epilogue is a map that has one store, with which it replaces a routine's result in place.
namespace numfuse {

/// Whether the map's points are the elements of the result, in the order of memory.
bool walks_in_order(const Nest& nest, const Arguments& arguments, const Tensor& result);

/// An epilogue of the form `maximum(result + bias, floor)`, with either part, which libraries have built in.
struct BiasAndFloor {
    int bias = -1;   ///< A place that moves only along the last axis.
    int floor = -1;  ///< A number.
};

std::optional<BiasAndFloor> as_bias_and_floor(const Nest& nest);

}  // namespace numfuse
