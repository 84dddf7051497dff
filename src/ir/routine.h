#pragma once

#include <cstddef>
#include <cstdint>

#include "core/layout.h"
#include "ops/op.h"

namespace numfuse {

/// Work that is no loop nest, and that each back end does with code of its own.
enum class Routine : std::uint8_t {
    Scan,     ///< The running fold of `op` along `axis`, in the input's dtype.
    Sort,     ///< Along `axis`, stably, with NaNs last.
    Argsort,  ///< The int64 positions that `Sort` would take the elements from.
    Nonzero,  ///< The int64 positions of the true elements of a bool vector. The result has room for exactly those.
};

/// An array in a device's memory. The layout's offset counts from `data`.
struct Tensor {
    std::byte* data;
    const Layout* layout;
    DType dtype;
};

/// The input and the result are aligned, C-contiguous, not empty, and apart.
struct RoutineCall {
    Routine routine;
    Op op;
    int axis;
    Tensor input;
    Tensor result;
};

}  // namespace numfuse
