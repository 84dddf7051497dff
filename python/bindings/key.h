#pragma once

#include <cstdint>

#include "array/selection.h"
#include "call.h"

/// Python's forms of indices. What NumPy would refuse as an index is `NotNative`, for NumPy to word the error.
namespace numfuse::np::python {

inline Objects items_of(PyObject* const& key) {
    return PyTuple_Check(key) ? Objects(PySequence_Fast_ITEMS(key), PyTuple_GET_SIZE(key)) : Objects(&key, 1);
}

/// Whether it is an integer, or a scalar of one.
bool is_position(PyObject* item);
std::int64_t position_of(PyObject* item);

/// Whether the key has no arrays, and so gives a view.
bool is_basic(Objects items);

/// The view that a basic key gives.
Array subscripted(const Array& array, Objects items);

Selection selected(const Array& array, Objects items);

/// An array of integers or bools: ours as it is, or a copy on `device` whose bounds are known without asking it.
View index_array(PyObject* object, Device device);

/// The same, with bools taken for 0 and 1.
View integer_array(PyObject* object, Device device);

}  // namespace numfuse::np::python
