#pragma once

#include "numfuse/array.h"

#pragma GCC visibility push(default)

/// Matrix products. On the CPU they load OpenBLAS.
namespace numfuse::v1 {

/// Python's `a @ b`: the last two axes are multiplied, and the others broadcast.
Array matmul(const Array& a, const Array& b);

Array dot(const Array& a, const Array& b);

}  // namespace numfuse::v1

#pragma GCC visibility pop
