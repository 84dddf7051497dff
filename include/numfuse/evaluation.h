#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "numfuse/array.h"

#pragma GCC visibility push(default)

namespace numfuse::v1 {

/// Starts computing the arrays. Those that are asked for together may share kernels.
void eval(const Array& array);
void eval(const Arrays& arrays);

/// One pass over memory.
struct Kernel {
    std::string kind;              ///< "map", "reduce", "scatter" or "library".
    std::vector<std::string> ops;  ///< The names of those that it computes.
    std::int64_t bytes = 0;        ///< Read and written.
    std::string source;            ///< C++ or CUDA.
    std::string reason;            ///< Why it is not part of a later kernel.
};

/// The kernels that `eval` would run now.
std::vector<Kernel> explain(const Array& array);
std::vector<Kernel> explain(const Arrays& arrays);

}  // namespace numfuse::v1

#pragma GCC visibility pop
