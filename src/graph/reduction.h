#pragma once

#include "graph/view.h"
#include "ir/nest.h"

namespace numfuse {

/// How an array is folded. It follows from the array's layout and device alone, never from what will be fused.
struct Reduction {
    Op op = Op::add;  ///< The one asked for, or its twin that is free of order.
    LayoutRef input;  ///< The array's layout with the kept axes first. Both sets of axes are in the order of memory.
    int kept_rank = 0;
    LayoutRef result;  ///< Dense, with the folded axes left at extent 1.
    Direction direction = Direction::Along;
    bool plain = false;  ///< See `Node::plain`.
};

Reduction arrange_reduction(Op op, const View& array, AxisMask axes);

}  // namespace numfuse
