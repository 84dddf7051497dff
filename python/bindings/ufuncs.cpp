#include "ufuncs.h"

#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "array/accumulation.h"
#include "core/error.h"
#include "function.h"
#include "key.h"
#include "parse.h"

namespace numfuse::np::python {
namespace {

struct UfuncObject {
    PyObject header;
    vectorcallfunc vectorcall;
    const Ufunc* ufunc;
    PyObject* name;
    PyObject* numpy;
    int inputs;
    int outputs;
};

PyObject* ours_by_numpys = nullptr;

UfuncObject& ufunc_of(PyObject* self) { return *reinterpret_cast<UfuncObject*>(self); }

/// Null unless the operands are numbers and the work belongs on the CPU.
nb::object apply_to_numbers(Op op, Objects operands) {
    const bool has_scalar = is_scalar(operands.front()) || is_scalar(operands.back());
    if (!has_scalar && !prefers_numpy_scalars && !settings().device.is_cpu()) return {};
    std::array<Input, 2> numbers;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (!read_number(operands[i], numbers[i])) return {};
    }
    const std::optional<Number> result = calculate(op, {numbers.data(), operands.size()});
    return result.has_value() ? wrap_scalar(result->value, result->dtype) : nb::object();
}

std::array<PyObject*, 2> parse_outputs(const Ufunc& ufunc, Objects positional, PyObject* out) {
    Objects given = positional;
    if (out != nullptr) {
        given = PyTuple_CheckExact(out) ? Objects(PySequence_Fast_ITEMS(out), PyTuple_GET_SIZE(out)) : Objects(&out, 1);
        if (!positional.empty() || std::ssize(given) != ufunc.outputs) throw NotNative();
    }
    if (std::ssize(given) > ufunc.outputs) throw NotNative();
    std::array<PyObject*, 2> outputs{};
    std::ranges::replace_copy(given, outputs.begin(), Py_None, nullptr);
    for (PyObject* output : outputs) {
        if (output != nullptr && !is_array(output)) throw NotNative();
    }
    return outputs;
}

nb::object call_with_options(const Ufunc& ufunc, const Call& call) {
    static const Signature keywords("*, out=None, where=True, casting='same_kind', order='K', dtype=None, subok=True");
    if (std::ssize(call.positional) < ufunc.inputs()) throw NotNative();
    const auto [out, where, casting, order, dtype] = keywords.bind({call.positional.last(0), call.keywords}).first<5>();
    UfuncOptions options;
    options.dtype = parse_dtype(dtype);
    options.casting = parse_casting(casting, Casting::SameKind);
    options.order = parse_order(order, Order::K);
    const auto outputs = parse_outputs(ufunc, call.positional.subspan(ufunc.inputs()), out);
    return apply_with(ufunc, call.positional.first(ufunc.inputs()), outputs, where, options);
}

PyObject* invoke(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* keywords) {
    const UfuncObject& object = ufunc_of(self);
    const Call call{Objects(arguments, PyVectorcall_NARGS(count)), keywords};
    const auto natively = [&] {
        if (float_check != nullptr) check_floats(object.numpy, call);
        const bool is_plain = keywords == nullptr && std::ssize(call.positional) == object.inputs;
        if (is_plain && object.outputs == 1) return apply_plainly(object.ufunc->ops[0], call.positional);
        return call_with_options(*object.ufunc, call);
    };
    return guarded(natively, [&] { return fall_back(object.numpy, call); });
}

/// `ndarray.__array_ufunc__`, through which NumPy's ufuncs and operators reach ours.
PyObject* redirect(PyObject* /*self*/, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
        if (count < 2) throw NotNative();
        const nb::handle theirs = arguments[0];
        const nb::handle method = arguments[1];
        const bool is_call =
            PyUnicode_Check(method.ptr()) && PyUnicode_CompareWithASCIIString(method.ptr(), "__call__") == 0;
        nb::object ours = nb::borrow(PyDict_GetItem(ours_by_numpys, theirs.ptr()));
        if (ours.is_valid() && !is_call) ours = nb::getattr(ours, method, nb::handle());
        if (ours.is_valid()) return own(PyObject_Vectorcall(ours.ptr(), arguments + 2, count - 2, keywords));
        const nb::object function = is_call ? nb::borrow(theirs) : nb::getattr(theirs, method);
        return fall_back(function, {Objects(arguments + 2, count - 2), keywords});
    });
}

PyObject* apply_at(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
    const UfuncObject& object = ufunc_of(self);
    const Call call{Objects(arguments, count)};
    const auto numpys = [&] { return nb::handle(object.numpy).attr("at"); };
    const auto natively = [&]() -> nb::object {
        if (count != object.inputs + 1 || object.outputs > 1 || is_scalar(arguments[0])) throw NotNative();
        if (float_check != nullptr) check_floats(nb::object(numpys()), call);
        const Array& array = own_array(arguments[0]);
        const Argument given(count == 3 ? arguments[2] : Py_False, array.device());
        const Input operand = strong(given.input());
        const Op op = object.ufunc->ops[0];
        if (!update_at(op, selected(array, items_of(arguments[1])), count == 3 ? &operand : nullptr)) throw NotNative();
        return nb::none();
    };
    return guarded(natively, [&] { return fall_back(nb::object(numpys()), call); });
}

PyObject* describe(PyObject* self) { return PyUnicode_FromFormat("<ufunc '%U'>", ufunc_of(self).name); }

PyObject* documentation(PyObject* self, void* /*closure*/) {
    return PyObject_GetAttrString(ufunc_of(self).numpy, "__doc__");
}

PyObject* pickle_by_name(PyObject* self, PyObject* /*unused*/) { return Py_NewRef(ufunc_of(self).name); }

PyTypeObject* add_ufunc_type(Module& module) {
    static std::array<PyMemberDef, 6> members{{
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(UfuncObject, vectorcall), READONLY, nullptr},
        {"__name__", T_OBJECT, offsetof(UfuncObject, name), READONLY, nullptr},
        {"_numpy", T_OBJECT, offsetof(UfuncObject, numpy), READONLY, nullptr},
        {"nin", T_INT, offsetof(UfuncObject, inputs), READONLY, nullptr},
        {"nout", T_INT, offsetof(UfuncObject, outputs), READONLY, nullptr},
    }};
    static std::array<PyGetSetDef, 2> properties{{{"__doc__", documentation, nullptr, nullptr, nullptr}}};
    static std::array<PyMethodDef, 3> methods{{
        {"__reduce__", pickle_by_name, METH_NOARGS, nullptr},
        {"at", _PyCFunction_CAST(apply_at), METH_FASTCALL,
         "at($self, a, indices, b=None, /)\n--\n\n"
         "Updates `a[indices]` in place, once for each time that an index occurs."},
    }};
    return add_type(
        module, "numfuse.ufunc", sizeof(UfuncObject), Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        {slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_repr, describe), slot(Py_tp_members, members.data()),
         slot(Py_tp_getset, properties.data()), slot(Py_tp_methods, methods.data())});
}

nb::object apply_by_name(const char* name, const nb::args& operands) {
    const auto* row = std::ranges::find(kOps, name, &OpInfo::name);
    const int count = static_cast<int>(operands.size());
    if (row == kOps.end() || row->op == Op::cast || row->arity != count || count > 2) {
        fail(ErrorKind::Value, "there is no op '", name, "' of ", count, " operands");
    }
    return apply_plainly(row->op, Objects(PySequence_Fast_ITEMS(operands.ptr()), count));
}

}  // namespace

nb::object apply_plainly(Op op, Objects operands) {
    const bool has_array = Py_IS_TYPE(operands.front(), array_type) || Py_IS_TYPE(operands.back(), array_type);
    if (!has_array) {
        if (nb::object result = apply_to_numbers(op, operands); result.is_valid()) return result;
    }
    const Device device = device_for(operands);
    std::array<nb::object, 2> uploaded;
    const auto input = [&](int i) {
        return has_array ? read_operand(op, operands[i], device, uploaded[i])
                         : read_input(operands[i], device, std::nullopt, uploaded[i]);
    };
    if (operands.size() == 1) return wrap_result(call_ufunc(op, std::array{input(0)}));
    return wrap_result(call_ufunc(op, std::array{input(0), input(1)}));
}

nb::object apply_with(const Ufunc& ufunc, Objects operands, std::array<PyObject*, 2> outputs, PyObject* where,
                      UfuncOptions options) {
    const Device device = device_for(std::array{operands.front(), operands.back(), outputs[0], outputs[1], where});
    const Argument first(operands[0], device);
    const Argument second(operands.size() == 2 ? operands[1] : Py_False, device);
    const OptionalArgument mask = OptionalArgument::mask(where, device);
    options.out = {parse_out(outputs[0]), parse_out(outputs[1])};
    options.where = mask.input();
    const std::array inputs{first.input(), second.input()};
    std::array<View, 2> results = call_ufunc(ufunc, {inputs.data(), operands.size()}, options);
    const auto result = [&](int i) {
        return outputs[i] != nullptr ? nb::borrow(outputs[i]) : wrap_result(std::move(results[i]));
    };
    if (ufunc.outputs == 1) return result(0);
    return nb::make_tuple(result(0), result(1));
}

void bind_ufuncs(Module& module) {
    PyTypeObject* type = add_ufunc_type(module);
    nb::dict by_name;
    nb::dict by_numpys;
    for (const Ufunc& ufunc : all_ufuncs()) {
        const nb::object self = own(type->tp_alloc(type, 0));
        UfuncObject& object = ufunc_of(self.ptr());
        object.vectorcall = invoke;
        object.ufunc = &ufunc;
        object.name = nb::str(ufunc.name.data(), ufunc.name.size()).release().ptr();
        object.numpy = from_numpy(ufunc.name).release().ptr();
        object.inputs = ufunc.inputs();
        object.outputs = ufunc.outputs;
        by_name[nb::handle(object.name)] = self;
        by_numpys[nb::handle(object.numpy)] = self;
    }
    module.attr("ufuncs") = by_name;
    module.def("apply_op", apply_by_name, "Applies any op of the table as if it were a ufunc.");
    module.attr("stand_ins") = by_numpys;
    ours_by_numpys = by_numpys.release().ptr();

    static PyMethodDef protocol{"__array_ufunc__", _PyCFunction_CAST(redirect), METH_FASTCALL | METH_KEYWORDS, nullptr};
    module.attr("ndarray").attr(protocol.ml_name) = own(PyDescr_NewMethod(array_type, &protocol));
}

}  // namespace numfuse::np::python
