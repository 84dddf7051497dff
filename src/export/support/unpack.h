#pragma once

#include <vector>

#include "export/support/panels.h"

namespace numfuse::support {

/// Turns panels into the rows that BLAS reads, which keep their padding.
template <class T>
static void unpack(T* panels, Index depth, Index columns) {
    const Index width = padded_columns<T>(columns);
    const std::vector<T> packed(panels, panels + depth * width);
    for (Index first = 0; first < width; first += kPanelWidth<T>) {
        for (Index row = 0; row < depth; ++row)
            std::copy_n(&packed[first * depth + row * kPanelWidth<T>], kPanelWidth<T>, panels + row * width + first);
    }
}

}  // namespace numfuse::support
