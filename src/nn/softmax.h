#pragma once

#include "graph/view.h"

namespace numfuse::nn {

/// `exp(x)`, scaled to sum to 1 over the axes. Where all of `x` is minus infinity it gives NaNs, or zeros if it
/// `allows_no_choice`.
View softmax(const View& x, AxisMask axes, bool allows_no_choice = false);

View log_softmax(const View& x, AxisMask axes);

}  // namespace numfuse::nn
