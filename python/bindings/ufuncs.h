#pragma once

#include <array>

#include "array/ufunc.h"
#include "operand.h"

namespace numfuse::np::python {

/// The call of a ufunc with one output and no options: the path that nearly every operation takes.
nb::object apply_plainly(Op op, Objects operands);

/// Any other call. `outputs` are as the caller gave them, or null.
nb::object apply_with(const Ufunc& ufunc, Objects operands, std::array<PyObject*, 2> outputs, PyObject* where = nullptr,
                      UfuncOptions options = {});

}  // namespace numfuse::np::python
