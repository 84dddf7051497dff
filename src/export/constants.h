#pragma once

#include <span>

#include "graph/node.h"

namespace numfuse::aot {

/// Computes the work behind `outputs` that depends on none of the `arguments`, unless storing it would take more than
/// computing it each time does: zeros and ranges stay as they are, and so does what is much larger than its sources.
void fold_constants(std::span<Node* const> outputs, std::span<const Ref<Node>> arguments);

}  // namespace numfuse::aot
