#pragma once

#include <deque>
#include <vector>

#include "plan/cut.h"
#include "plan/part.h"

namespace numfuse {

/// A graph, cut into kernels. They are numbered from the one that runs last.
struct Fusion {
    struct Kernel {
        Cut reason;
        std::vector<int> parts;   ///< Several if it fills an array piece by piece.
        std::vector<int> stored;  ///< Vertices.
    };

    std::vector<Kernel> kernels;
    std::deque<Part> parts;
    std::vector<int> homes;      ///< For each vertex, the kernel that stores it, or -1.
    std::vector<int> survivors;  ///< Vertices that are computed inside kernels, and yet stay pending.
};

Fusion fuse(const Graph& graph);

}  // namespace numfuse
