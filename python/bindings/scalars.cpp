#include <array>

#include "array/compose.h"
#include "array/index.h"
#include "core/error.h"
#include "exchange.h"
#include "function.h"
#include "operand.h"
#include "parse.h"
#include "runtime/host.h"

/// Python's numbers from arrays, and the type that stands for NumPy's scalars.
namespace numfuse::np::python {
namespace {

nb::object value_of(PyObject* self) { return python_scalar(only_element(self), peek(self).dtype); }

/// What `int`, `float` and `complex` convert. NumPy's complex scalars convert to reals with a warning.
nb::object convertible(PyObject* self) {
    const Array& array = peek(self);
    if (array.rank() != 0) fail(ErrorKind::Type, "only 0-dimensional arrays can be converted to Python scalars");
    return is_scalar(self) && kind(array.dtype) == Kind::Complex ? numpy_scalar(self) : value_of(self);
}

PyObject* to_int(PyObject* self) {
    return guarded([&] {
        const nb::object value = convertible(self);
        return PyBool_Check(value.ptr()) ? nb::int_(value.is(Py_True) ? 1 : 0) : own(PyNumber_Long(value.ptr()));
    });
}

PyObject* to_float(PyObject* self) {
    return guarded([&] { return own(PyNumber_Float(convertible(self).ptr())); });
}

PyObject* to_complex(PyObject* self, PyObject* /*unused*/) {
    return guarded([&] { return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(convertible(self)); });
}

PyObject* to_index(PyObject* self) {
    const Array& array = peek(self);
    if (array.rank() == 0 && is_integer(array.dtype)) return guarded([&] { return value_of(self); });
    return PyErr_Format(PyExc_TypeError, "only integer scalar arrays can be converted to a scalar index");
}

int to_bool(PyObject* self) {
    if (peek(self).dtype == DType::Bool && !peek(self).storage)
        return int{scalar_of(self).value.bytes[0] != std::byte{0}};
    return guarded([&] {
        const Array& array = peek(self);
        if (array.size() == 0) {
            fail(ErrorKind::Value,
                 "The truth value of an empty array is ambiguous. Use `array.size > 0` to check that an array is not "
                 "empty.");
        }
        if (array.size() > 1) {
            fail(ErrorKind::Value,
                 "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()");
        }
        return cast(only_element(self), array.dtype, DType::Bool).as<std::uint8_t>() != 0 ? 1 : 0;
    });
}

PyObject* format(PyObject* self, PyObject* specification) {
    return guarded([&] {
        if (peek(self).rank() == 0) return own(PyObject_Format(numpy_scalar(self).ptr(), specification));
        return nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type))
            .attr("__format__")(nb::handle(self), nb::handle(specification));
    });
}

PyObject* get(PyObject* self, PyObject* /*unused*/) {
    return guarded([&] { return copy_out(array_of(self)); });
}

PyObject* to_list(PyObject* self, PyObject* /*unused*/) {
    return guarded([&] { return copy_out(array_of(self)).attr("tolist")(); });
}

std::int64_t item_offset(const Layout& layout, PyObject* key) {
    const Dims position = key == nullptr ? Dims() : parse_dims(key);
    if (position.empty()) {
        if (layout.size != 1) fail(ErrorKind::Value, "can only convert an array of size 1 to a Python scalar");
        return layout.offset;
    }
    if (position.size() == 1) return flat_offset(layout, position[0]);
    if (position.size() != layout.rank()) fail(ErrorKind::Value, "incorrect number of indices for array");
    std::int64_t offset = layout.offset;
    for (int axis = 0; axis < layout.rank(); ++axis) offset += offset_along(layout, axis, position[axis]);
    return offset;
}

nb::object item(const Arguments& arguments) {
    const auto [self, key] = arguments.first<2>();
    const Array& array = own_array(self);
    return python_scalar(read_element(array, item_offset(*array.layout, key)), array.dtype);
}

Py_hash_t hash(PyObject* self) {
    return guarded([&] {
        const nb::object value = value_of(self);
        const bool is_nan = own(PyObject_RichCompare(value.ptr(), value.ptr(), Py_NE)).is(Py_True);
        return is_nan ? PyBaseObject_Type.tp_hash(self) : PyObject_Hash(value.ptr());
    });
}

PyObject* round(PyObject* self, PyObject* arguments) {
    return guarded([&] {
        const Array& array = array_of(self);
        const nb::object rounded =
            nb::module_::import_("builtins").attr("round")(numpy_scalar(self), *nb::handle(arguments));
        if (PyLong_CheckExact(rounded.ptr())) return nb::borrow(rounded);
        return wrap_scalar(
            convert(Argument(rounded.ptr(), kCpu).input(), array.dtype, array.device(), scalar_layout()));
    });
}

}  // namespace

void add_conversion_slots(Slots& slots) {
    static std::array<PyMethodDef, 5> methods{{
        {"get", get, METH_NOARGS, "get($self, /)\n--\n\nA NumPy copy of the array."},
        {"tolist", to_list, METH_NOARGS, "tolist($self, /)\n--\n\nThe array as nested lists of Python's numbers."},
        {"__complex__", to_complex, METH_NOARGS, nullptr},
        {"__format__", format, METH_O, nullptr},
    }};
    slots.insert(slots.end(), {slot(Py_nb_int, to_int), slot(Py_nb_float, to_float), slot(Py_nb_index, to_index),
                               slot(Py_nb_bool, to_bool), slot(Py_tp_methods, methods.data())});
}

void bind_scalar_type(Module& module) {
    static std::array<PyMethodDef, 2> methods{{{"__round__", round, METH_VARARGS, nullptr}}};
    // A type with a hash of its own inherits no comparison, and one with no deallocator gets a slow one.
    scalar_type = add_type(module, "numfuse._core.scalar", sizeof(ScalarObject), Py_TPFLAGS_DISALLOW_INSTANTIATION,
                           {slot(Py_tp_hash, hash), slot(Py_tp_richcompare, array_type->tp_richcompare),
                            slot(Py_tp_dealloc, array_type->tp_dealloc), slot(Py_tp_methods, methods.data())},
                           array_type);
    module.attr("scalar").attr("__iter__") = nb::none();
    add_function(module, {"ndarray.item", "self, /, *args", item});
}

}  // namespace numfuse::np::python
