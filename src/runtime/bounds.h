#pragma once

#include <cstdint>

#include "graph/view.h"

namespace numfuse {

struct Bounds {
    std::int64_t least;
    std::int64_t greatest;
};

/// The extremes of an integer array that is not empty, as cast to int64. This computes the array and waits for it,
/// once: the answer is kept with its version.
Bounds bounds_of(const View& indices);

/// Says what they are, for an array that has just been made from the host's data.
void set_bounds(const View& indices, Bounds bounds);

}  // namespace numfuse
