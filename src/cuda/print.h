#pragma once

#include <string>

#include "cuda/schedule.h"

namespace numfuse::cuda {

/// The source of a function named `kernel`, to follow the headers in ops/scalar and cuda/device.
std::string print_kernel(const Nest& nest, const Schedule& schedule);

}  // namespace numfuse::cuda
