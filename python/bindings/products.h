#pragma once

#include "api.h"

namespace numfuse::np::python {

/// `left @ right`, and `self @= other`.
nb::object multiply_matrices(PyObject* left, PyObject* right);
nb::object multiply_matrices_in_place(PyObject* self, PyObject* other);

}  // namespace numfuse::np::python
