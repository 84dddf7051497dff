#pragma once

#include <bit>

#include "call.h"
#include "object.h"

/// The shortest way through an operator on two real numbers, on which nothing leaves the processor's registers.
namespace numfuse::np::python {

/// False unless the object is a real number whose value is at hand, of one of the commonest types.
inline bool read_word(PyObject* object, Word& word) {
    if (is_scalar(object)) {
        const Array& array = peek(object);
        if (array.storage && !is_computed_on_cpu(array)) return false;
        word = {(array.storage ? only_element(object) : scalar_of(object).value).as<std::uint64_t>(), array.dtype};
    } else if (PyFloat_CheckExact(object) || Py_IS_TYPE(object, &PyDoubleArrType_Type)) {
        word = {std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(object)), DType::Float64,
                PyFloat_CheckExact(object) ? Weak::Float : Weak::No};
    } else if (PyLong_CheckExact(object)) {
        int overflow = 0;
        word = {static_cast<std::uint64_t>(PyLong_AsLongLongAndOverflow(object, &overflow)), DType::Int64, Weak::Int};
        return overflow == 0;
    } else {
        return false;
    }
    return true;
}

/// Null where the general way is needed.
inline nb::object apply_to_words(Op op, PyObject* left, PyObject* right) {
    Word a{};
    Word b{};
    if (float_check != nullptr || !read_word(left, a) || !read_word(right, b) || !calculate(op, a, b)) return {};
    return wrap_scalar(Value::of(a.bits), a.dtype);
}

}  // namespace numfuse::np::python
