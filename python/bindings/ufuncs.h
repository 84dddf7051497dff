#pragma once

#include <array>

#include "array/ufunc.h"
#include "operand.h"

namespace numfuse::np::python {

/// The call of a ufunc with one output and no options: the path that nearly every operation takes.
inline nb::object apply_plainly(Op op, Objects operands) {
    const Device device = device_for(operands);
    const Argument first(operands[0], device);
    if (operands.size() == 1) return wrap_result(call_ufunc(op, {&first.input(), 1}));
    const Argument second(operands[1], device);
    return wrap_result(call_ufunc(op, std::array{first.input(), second.input()}));
}

/// Any other call. `outputs` are as the caller gave them, or null.
nb::object apply_with(const Ufunc& ufunc, Objects operands, std::array<PyObject*, 2> outputs, PyObject* where = nullptr,
                      UfuncOptions options = {});

}  // namespace numfuse::np::python
