#pragma once

#include "array/array.h"
#include "ir/window.h"

/// The cross-correlation of `x`, of shape (N, C, ...), with filters `w`, of shape (K, C / groups, ...), and its two
/// backward passes. Each is linear in both operands, and its axes lie in memory as those of the first one do.
namespace numfuse::np {

View conv(const View& x, const View& w, const Window& window);

/// `dy` has the shape of `conv`'s result.
View conv_input_grad(const View& dy, const View& w, const Dims& x_shape, const Window& window);
View conv_weight_grad(const View& x, const View& dy, const Dims& w_shape, const Window& window);

}  // namespace numfuse::np
