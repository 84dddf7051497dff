#include <array>
#include <vector>

#include "array/assign.h"
#include "array/creation.h"
#include "array/reshape.h"
#include "array/strides.h"
#include "array/ufunc.h"
#include "array/views.h"
#include "core/error.h"
#include "function.h"
#include "operand.h"
#include "parse.h"

/// The functions that view, copy, join and choose.
namespace numfuse::np::python {
namespace {

nb::object astype(const Arguments& arguments) {
    const auto [self, given_dtype, given_order, casting, subok, copies] = arguments.first<6>();
    const Array& array = own_array(self);
    const DType dtype = parse_dtype(given_dtype).value_or(DType::Float64);
    const Order order = parse_order(given_order, Order::K);
    const bool in_c_order = is_c_contiguous(*array.layout, itemsize(array.dtype));
    const bool in_f_order = is_f_contiguous(*array.layout, itemsize(array.dtype));
    const bool is_in_order =
        order == Order::K || (order != Order::F && in_c_order) || (order != Order::C && in_f_order);
    if (dtype == array.dtype && is_in_order && !parse_flag(copies).value_or(copies == nullptr)) return nb::borrow(self);
    check_cast(array, dtype, parse_casting(casting, Casting::Unsafe));
    if (kind(array.dtype) == Kind::Complex && kind(dtype) != Kind::Complex && dtype != DType::Bool) {
        check_status(PyErr_WarnEx(from_numpy("exceptions.ComplexWarning").ptr(),
                                  "Casting complex values to real discards the imaginary part", 1));
    }
    return wrap_like(self, copy(array, dtype, order));
}

nb::object copy_method(const Arguments& arguments) {
    const auto [self, order] = arguments.first<2>();
    return wrap_like(self, copy(own_array(self), array_of(self).dtype, parse_order(order, Order::C)));
}

nb::object copy_function(const Arguments& arguments) {
    const nb::object source = as_array(arguments.all[0]);
    return wrap(copy(array_of(source), array_of(source).dtype, parse_order(arguments.all[1], Order::K)));
}

nb::object copyto(const Arguments& arguments) {
    const auto [target, source, casting, where] = arguments.first<4>();
    if (is_scalar(target)) throw NotNative();
    const Array& array = own_array(target);
    const Argument value(source, array.device());
    check_writeable(array);
    check_cast(value.input(), array.dtype, parse_casting(casting, Casting::SameKind));
    assign(array, value.input(), OptionalArgument::mask(where, array.device()).input());
    return nb::none();
}

nb::object fill(const Arguments& arguments) {
    const auto [self, given] = arguments.first<2>();
    const Array& array = own_array(self);
    const Argument value(given, array.device(), array.dtype);
    if (value.input().layout().rank() > 0) fail(ErrorKind::Value, "setting an array element with a sequence.");
    assign(array, value.input());
    return nb::none();
}

nb::object reshaped(const Arguments& arguments) {
    const auto [object, given_shape, given_order, given_copy] = arguments.first<4>();
    if (given_shape == nullptr) throw NotNative();
    const Dims shape = parse_dims(given_shape);
    const Order order = parse_order(given_order, Order::C);
    const std::optional<bool> copies = parse_flag(given_copy);
    return view_of(as_array(object), [&](const Array& array) { return reshape(array, shape, order, copies); });
}

template <Array (*Flatten)(const Array&, Order)>
nb::object flattened(const Arguments& arguments) {
    const Order order = parse_order(arguments.all[1], Order::C);
    return view_of(as_array(arguments.all[0]), [&](const Array& array) { return Flatten(array, order); });
}

nb::object transposed(const Arguments& arguments) {
    PyObject* axes = arguments.all[1];
    return view_of(as_array(arguments.all[0]), [&](const Array& array) {
        return is_given(axes) ? transpose(array, parse_dims(axes)) : transpose(array);
    });
}

nb::object broadcast(const Arguments& arguments) {
    const nb::object source = unfrozen(as_array(arguments.all[0]));
    return wrap_view(source, broadcast_to(array_of(source), parse_dims(arguments.all[1])));
}

nb::object view(const Arguments& arguments) {
    const auto [self, given] = arguments.first<2>();
    const DType own_dtype = own_array(self).dtype;
    const bool keeps_dtype = given == nullptr || given == reinterpret_cast<PyObject*>(array_type);
    const DType dtype = keeps_dtype ? own_dtype : parse_dtype(given).value_or(DType::Float64);
    return view_of(self, [&](const Array& array) { return reinterpret(array, dtype); });
}

nb::object strided_view(nb::handle array, nb::handle shape, nb::handle strides, std::int64_t offset) {
    own_array(array.ptr());
    const nb::object source = unfrozen(array);
    return wrap_view(source, strided(array_of(source), parse_dims(shape.ptr()), parse_dims(strides.ptr()), offset));
}

nb::object joined(const Arguments& arguments) {
    const auto [arrays, given_axis, given_out, given_dtype, casting] = arguments.first<5>();
    if (PySequence_Check(arrays) == 0 || (is_given(given_out) && is_given(given_dtype))) throw NotNative();
    const nb::tuple sequence{nb::handle(arrays)};
    const Objects items(PySequence_Fast_ITEMS(sequence.ptr()), sequence.size());
    const Device device = device_for(items);
    std::vector<View> pieces;
    for (PyObject* item : items) {
        if (PyArray_IsPythonNumber(item)) throw NotNative();
        pieces.push_back(array_of(as_array(item, device)));
    }
    std::optional<std::int64_t> axis;
    if (given_axis != Py_None) axis = given_axis == nullptr ? 0 : parse_integer(given_axis);
    const Array* out = parse_out(given_out);
    const std::optional<DType> dtype = out != nullptr ? out->dtype : parse_dtype(given_dtype);
    View result = concatenate(pieces, axis, dtype, parse_casting(casting, Casting::SameKind));
    if (out == nullptr) return wrap(std::move(result));
    if (out->rank() != result.rank()) fail(ErrorKind::Value, "Output array has wrong dimensionality");
    if (!(out->shape() == result.shape())) fail(ErrorKind::Value, "Output array is the wrong shape");
    assign(*out, result);
    return out_object(given_out);
}

nb::object chosen(const Arguments& arguments) {
    const auto operands = arguments.first<3>();
    if (operands[1] == nullptr && operands[2] == nullptr) return as_array(operands[0]).attr("nonzero")();
    if (operands[1] == nullptr || operands[2] == nullptr) throw NotNative();
    const Device device = device_for(operands);
    const Argument condition(operands[0], device);
    const Argument x(operands[1], device);
    const Argument y(operands[2], device);
    return wrap(where(condition.input(), x.input(), y.input()));
}

nb::object clipped(const Arguments& arguments) {
    const auto [object, a_min, a_max, given_out, min, max] = arguments.first<6>();
    if ((a_min != nullptr && min != nullptr) || (a_max != nullptr && max != nullptr)) throw NotNative();
    const Device device = device_for(arguments.first<6>());
    const nb::object source = as_array(object, device);
    const OptionalArgument lowest(a_min != nullptr ? a_min : min, device);
    const OptionalArgument highest(a_max != nullptr ? a_max : max, device);
    const Array* out = parse_out(given_out);
    View result = clip(array_of(source), lowest.input(), highest.input(), out);
    return out != nullptr ? out_object(given_out) : wrap_result(std::move(result));
}

constexpr std::array kFunctions{
    Function{"ndarray.astype", "self, /, dtype, order='K', casting='unsafe', subok=True, copy=True", astype,
             Function::kChecksFloats},
    Function{"ndarray.copy", "self, /, order='C'", copy_method},
    Function{"copy", "a, order='K', subok=False", copy_function},
    Function{"copyto", "dst, src, casting='same_kind', where=True", copyto},
    Function{"ndarray.fill", "self, /, value", fill},
    Function{"ndarray.reshape", "self, /, *shape, order='C', copy=None", reshaped},
    Function{"reshape", "a, /, shape, order='C', *, copy=None", reshaped},
    Function{"ravel", "a, order='C'", flattened<ravel>, Function::kIsAlsoMethod},
    Function{"ndarray.flatten", "self, /, order='C'", flattened<flatten>},
    Function{"ndarray.transpose", "self, /, *axes", transposed},
    Function{"transpose", "a, axes=None", transposed},
    Function{"broadcast_to", "array, shape, subok=False", broadcast},
    Function{"ndarray.view", "self, /, dtype=None", view},
    Function{"concatenate", "arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind'", joined},
    Function{"where", "condition, x=None, y=None, /", chosen},
    Function{"clip", "a, a_min=None, a_max=None, out=None, *, min=None, max=None", clipped, Function::kIsAlsoMethod},
};

}  // namespace

void bind_manipulation(Module& module) {
    for (const Function& function : kFunctions) add_function(module, function);
    module.def("strided", strided_view, nb::arg("a"), nb::arg("shape"), nb::arg("strides"), nb::arg("offset") = 0);
}

}  // namespace numfuse::np::python
