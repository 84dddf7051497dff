#pragma once

#include "cpu/loops.h"

namespace numfuse::cpu {

/// The loop of a user's op, compiled at its first use. If that fails, the error has the compiler's words.
MapLoop custom_loop(Op op, DType dtype);

/// `Loops::map`, for users' ops too.
inline MapLoop map_loop(Op op, DType input, DType result) {
    return is_custom(op) ? custom_loop(op, input) : loops().map(op, input, result);
}

}  // namespace numfuse::cpu
