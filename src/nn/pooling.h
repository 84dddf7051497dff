#pragma once

#include "graph/view.h"
#include "ir/window.h"

/// Pools over `x`, of shape (N, C, ...). A gradient is one map over the input's elements, each of which looks at the
/// windows that it is in.
namespace numfuse::nn {

struct Pool {
    Dims size;
    Window window;
    bool ceil_mode = false;  ///< A last window may hang over the end, so long as it does not start there.
};

/// Padding never wins. Of the elements that tie, the first gets the gradient.
View max_pool(const View& x, const Pool& pool);

/// Padding counts as zeros, or else not at all. What hangs over the end never counts.
View avg_pool(const View& x, const Pool& pool, bool counts_padding);

}  // namespace numfuse::nn
