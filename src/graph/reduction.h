#pragma once

#include "graph/view.h"
#include "ir/nest.h"

namespace numfuse {

/// How an array is folded. It follows from the array's layout and device alone, never from what will be fused.
struct Reduction {
    LayoutRef input;  ///< The array's layout with the kept axes first. Both sets of axes are in the order of memory.
    int kept_rank = 0;
    LayoutRef result;  ///< Dense, with the folded axes left at extent 1.
    Direction direction = Direction::Along;
    bool plain = false;  ///< See `Node::plain`.
};

Reduction arrange_reduction(const View& array, AxisMask axes);

}  // namespace numfuse
