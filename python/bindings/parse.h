#pragma once

#include <cstdint>
#include <optional>

#include "api.h"
#include "array/promotion.h"

/// Python's forms of dtypes, shapes and options. A null argument is one that was not given.
namespace numfuse::np::python {

inline bool is_given(PyObject* argument) { return argument != nullptr && argument != Py_None; }

/// NumPy's dtype object, borrowed.
PyArray_Descr* descriptor(DType dtype);

/// Our dtype with the same values, whatever the byte order. Throws `NotNative` if there is none.
DType dtype_of(const PyArray_Descr* descriptor);

std::optional<DType> parse_dtype(PyObject* argument);
Order parse_order(PyObject* argument, Order otherwise);
Casting parse_casting(PyObject* argument, Casting otherwise);
std::optional<bool> parse_flag(PyObject* argument);
std::int64_t parse_integer(PyObject* argument);

/// An integer, or a sequence of them.
Dims parse_dims(PyObject* argument);
nb::object tuple_of(const Dims& dims);

/// A `Device` or its name. If it cannot be used, the error says what is missing.
std::optional<Device> parse_device(PyObject* argument);

/// What an `out` names, alone or in a tuple, and its array or null.
nb::object out_object(PyObject* argument);
const Array* parse_out(PyObject* argument);

}  // namespace numfuse::np::python
