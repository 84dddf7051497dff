#pragma once

#include <nanobind/nanobind.h>

// NumPy's C API is a table of pointers that all files share and module.cpp owns.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL numfuse_numpy_api
#ifndef NUMFUSE_OWNS_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <vector>

namespace numfuse::np::python {

namespace nb = nanobind;

/// Takes over the result of a call of CPython's or NumPy's, and throws if it failed.
template <class Object>
nb::object own(Object* result) {
    if (result == nullptr) throw nb::python_error();
    return nb::steal(reinterpret_cast<PyObject*>(result));
}

inline void check_status(int status) {
    if (status < 0) throw nb::python_error();
}

using Slots = std::vector<PyType_Slot>;

template <class Target>
PyType_Slot slot(int id, Target* target) {
    return {id, reinterpret_cast<void*>(target)};
}

/// Makes a type that lasts as long as the process, and adds it to the module.
PyTypeObject* add_type(nb::module_& module, const char* name, int size, unsigned flags, Slots slots,
                       PyTypeObject* base = nullptr);

// What each file adds to the array type and to the module.
void add_operator_slots(Slots& slots);
void add_indexing_slots(Slots& slots);
void add_property_slots(Slots& slots);
void add_conversion_slots(Slots& slots);
void add_buffer_slots(Slots& slots);
void bind_array_type(nb::module_& module);
void bind_scalar_type(nb::module_& module);
void bind_ufuncs(nb::module_& module);
void bind_function_type(nb::module_& module);
void bind_nn(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_manipulation(nb::module_& module);
void bind_picking(nb::module_& module);
void bind_ordering(nb::module_& module);
void bind_products(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_doorway(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_fuse(nb::module_& module);

}  // namespace numfuse::np::python
