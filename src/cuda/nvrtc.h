#pragma once

#include <string>

namespace numfuse::cuda {

/// Throws a `Device` error that says how to install NVRTC, if it cannot be loaded.
void require_nvrtc();

/// The cubin of a printed kernel, for a compute capability such as 90: from the disk cache, or else from NVRTC.
std::string compile(const std::string& kernel_source, int capability, bool fast_math);

}  // namespace numfuse::cuda
