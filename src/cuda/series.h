#pragma once

#include <functional>
#include <memory>

#include "cuda/gpu.h"
#include "ir/backend.h"

namespace numfuse::cuda {

/// `Backend::record_series`, as a CUDA graph.
std::unique_ptr<LaunchSeries> record_series(Gpu& gpu, const std::function<void()>& launch);

}  // namespace numfuse::cuda
