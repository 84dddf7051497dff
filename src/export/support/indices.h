#pragma once

#include <stdexcept>
#include <string>

namespace numfuse::support {

/// Tests the extremes of some indices, which may count from the end. Kernels clip those that do not fit.
static inline void check_indices(long long least, long long greatest, int axis, long long extent, const char* source) {
    if (least >= -extent && greatest < extent) return;
    throw std::out_of_range("index " + std::to_string(least < -extent ? least : greatest) + ", from " + source +
                            ", is out of bounds for axis " + std::to_string(axis) + " with size " +
                            std::to_string(extent));
}

}  // namespace numfuse::support
