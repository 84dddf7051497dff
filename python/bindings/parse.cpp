#include "parse.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>

#include "call.h"
#include "core/error.h"
#include "object.h"
#include "runtime/devices.h"

namespace numfuse::np::python {
namespace {

constexpr std::array<int, kDTypeCount> kTypeNumbers{NPY_BOOL,    NPY_INT8,    NPY_INT16,     NPY_INT32,     NPY_INT64,
                                                    NPY_UINT8,   NPY_UINT16,  NPY_UINT32,    NPY_UINT64,    NPY_FLOAT16,
                                                    NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

std::int64_t parse_extent(PyObject* argument) {
    if (PyBool_Check(argument)) fail(ErrorKind::Type, "an integer is required");
    int overflow = 0;
    const std::int64_t extent = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (overflow != 0) fail(ErrorKind::Value, "Maximum allowed dimension exceeded");
    if (extent == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return extent;
}

bool has_items(PyObject* object) {
    if (is_array(object)) return peek(object).rank() > 0;
    return PySequence_Check(object) != 0 && !PyArray_IsZeroDim(object);
}

}  // namespace

PyArray_Descr* descriptor(DType dtype) {
    static const auto descriptors = [] {
        std::array<PyArray_Descr*, kDTypeCount> all{};
        std::ranges::transform(kTypeNumbers, all.begin(), PyArray_DescrFromType);
        return all;
    }();
    return descriptors[static_cast<std::size_t>(dtype)];
}

DType dtype_of(const PyArray_Descr* descriptor) {
    int number = descriptor->type_num;
    if (number == NPY_LONGLONG) number = NPY_INT64;
    if (number == NPY_ULONGLONG) number = NPY_UINT64;
    const auto* found = std::ranges::find(kTypeNumbers, number);
    if (found == kTypeNumbers.end()) throw NotNative();
    return static_cast<DType>(found - kTypeNumbers.begin());
}

std::optional<DType> parse_dtype(PyObject* argument) {
    if (!is_given(argument)) return std::nullopt;
    PyArray_Descr* parsed = nullptr;
    if (PyArray_DescrConverter(argument, &parsed) == NPY_FAIL) throw nb::python_error();
    const nb::object kept = own(parsed);
    if (!PyArray_ISNBO(parsed->byteorder) || PyDataType_HASFIELDS(parsed)) throw NotNative();
    return dtype_of(parsed);
}

Order parse_order(PyObject* argument, Order otherwise) {
    if (!is_given(argument)) return otherwise;
    NPY_ORDER order = NPY_CORDER;
    if (PyArray_OrderConverter(argument, &order) == NPY_FAIL) throw nb::python_error();
    if (order == NPY_KEEPORDER) return Order::K;
    if (order == NPY_ANYORDER) return Order::A;
    return order == NPY_CORDER ? Order::C : Order::F;
}

Casting parse_casting(PyObject* argument, Casting otherwise) {
    if (argument == nullptr) return otherwise;
    std::string_view given;
    const auto* found =
        nb::try_cast(nb::handle(argument), given) ? std::ranges::find(kCastingNames, given) : kCastingNames.end();
    if (found == kCastingNames.end()) throw NotNative();
    return static_cast<Casting>(found - kCastingNames.begin());
}

std::optional<bool> parse_flag(PyObject* argument) {
    if (!is_given(argument)) return std::nullopt;
    if (PyUnicode_Check(argument)) throw NotNative();
    const int truth = PyObject_IsTrue(argument);
    check_status(truth);
    return truth != 0;
}

std::int64_t parse_integer(PyObject* argument) {
    if (PyBool_Check(argument)) fail(ErrorKind::Type, "an integer is required");
    const std::int64_t value = PyLong_AsLongLong(argument);
    if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return value;
}

Dims parse_dims(PyObject* argument) {
    if (!has_items(argument)) {
        if (PyIndex_Check(argument) == 0) throw NotNative();
        return {parse_extent(argument)};
    }
    Dims dims;
    for (const nb::handle item : nb::tuple(nb::handle(argument))) dims.push_back(parse_extent(item.ptr()));
    return dims;
}

nb::object tuple_of(const Dims& dims) {
    nb::object tuple = own(PyTuple_New(dims.size()));
    for (int i = 0; i < dims.size(); ++i) {
        PyTuple_SET_ITEM(tuple.ptr(), i, own(PyLong_FromLongLong(dims[i])).release().ptr());
    }
    return tuple;
}

std::optional<Device> parse_device(PyObject* argument) {
    if (!is_given(argument)) return std::nullopt;
    if (nb::isinstance<Device>(argument)) return nb::cast<Device>(nb::handle(argument));
    std::string_view name;
    if (!nb::try_cast(nb::handle(argument), name)) {
        fail(ErrorKind::Type, "a device is a name such as 'cpu' or 'cuda', not ", Py_TYPE(argument)->tp_name);
    }
    const Device device = Device::parse(name);
    backend(device);
    return device;
}

nb::object out_object(PyObject* argument) {
    const bool is_wrapped = PyTuple_CheckExact(argument) && PyTuple_GET_SIZE(argument) == 1;
    return nb::borrow(is_wrapped ? PyTuple_GET_ITEM(argument, 0) : argument);
}

const Array* parse_out(PyObject* argument) {
    if (argument != nullptr) argument = out_object(argument).ptr();
    if (!is_given(argument)) return nullptr;
    if (is_scalar(argument)) fail(ErrorKind::Type, "return arrays must be of ArrayType");
    if (!is_array(argument)) throw NotNative();
    return &array_of(argument);
}

}  // namespace numfuse::np::python
