#pragma once

#include <memory>
#include <string>

#include "cuda/gpu.h"
#include "ir/backend.h"

namespace numfuse::cuda {

/// Runs a nest that has a `Scatter`: its indices are sorted, once for each version of them, and each row's updates are
/// then folded in chunks of equal length, so that a row with many updates is shared by many threads.
std::shared_ptr<Executable> make_scatter(Gpu& gpu, const Nest& nest);

std::string print_scatter(const Nest& nest, const Arguments& arguments);

}  // namespace numfuse::cuda
