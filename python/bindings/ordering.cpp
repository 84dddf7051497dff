#include "array/ordering.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "array/reshape.h"
#include "array/strides.h"
#include "array/ufunc.h"
#include "function.h"
#include "operand.h"
#include "parse.h"

namespace numfuse::np::python {
namespace {

/// An array and the axis to go along.
struct Along {
    Array array;
    std::int64_t axis;
};

/// With None for an axis, the array is flattened.
Along along(const Array& array, PyObject* axis) {
    if (axis == Py_None) return {reshape(array, {array.size()}), 0};
    return {array, axis != nullptr ? parse_integer(axis) : -1};
}

Array at_least_a_vector(const Array& array) { return array.rank() == 0 ? reshape(array, {1}) : array; }

nb::object accumulated(Op op, const Along& source, PyObject* dtype, PyObject* out) {
    const Array* target = parse_out(out);
    const std::optional<DType> loop = accumulation_dtype(op, source.array.dtype, parse_dtype(dtype), target);
    if (!loop.has_value()) throw NotNative();
    View result = accumulate(op, source.array, source.axis, *loop, target);
    return target != nullptr ? out_object(out) : wrap(std::move(result));
}

template <Op op>
nb::object running_total(const Arguments& arguments) {
    const auto [object, axis, dtype, out] = arguments.first<4>();
    const nb::object source = as_array(object, device_for(std::array{out}));
    return accumulated(op, along(at_least_a_vector(array_of(source)), axis != nullptr ? axis : Py_None), dtype, out);
}

/// An axis may come in a tuple, or as None for the only one.
std::int64_t lone_axis(PyObject* axis, int rank) {
    if (axis == nullptr || (axis == Py_None && rank <= 1)) return 0;
    if (axis == Py_None || (PyTuple_Check(axis) && PyTuple_GET_SIZE(axis) != 1)) throw NotNative();
    return parse_integer(PyTuple_Check(axis) ? PyTuple_GET_ITEM(axis, 0) : axis);
}

PyObject* accumulate_method(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    const Call call{Objects(arguments, count), keywords};
    const auto numpys = [self] { return nb::getattr(nb::getattr(self, "_numpy"), "accumulate"); };
    const auto natively = [&] {
        static const Signature signature("array, axis=0, dtype=None, out=None");
        const auto [object, axis, dtype, out] = signature.bind(call).first<4>();
        const nb::str name(nb::getattr(self, "__name__"));
        const Ufunc& ufunc = *std::ranges::find(all_ufuncs(), std::string_view(name.c_str()), &Ufunc::name);
        if (ufunc.outputs != 1) throw NotNative();
        if (float_check != nullptr) check_floats(numpys(), call);
        const nb::object source = as_array(object, device_for(std::array{out}));
        return accumulated(ufunc.ops[0], {array_of(source), lone_axis(axis, array_of(source).rank())}, dtype, out);
    };
    return guarded(natively, [&] { return fall_back(numpys(), call); });
}

/// A stable sort serves for every `kind`.
void check_sort_options(const Arguments& arguments) {
    const auto [object, axis, kind, order, stable, descending] = arguments.first<6>();
    if (is_given(order) || parse_flag(descending).value_or(false)) throw NotNative();
    if (!is_given(kind)) return;
    if (is_given(stable)) throw NotNative();
    NPY_SORTKIND parsed = NPY_QUICKSORT;
    if (PyArray_SortkindConverter(kind, &parsed) == NPY_FAIL) throw nb::python_error();
}

nb::object sorted(const Arguments& arguments) {
    check_sort_options(arguments);
    const auto [object, axis] = arguments.first<2>();
    const Along source = along(array_of(as_array(object)), axis);
    return wrap(sort(source.array, source.axis));
}

nb::object sorting_positions(const Arguments& arguments) {
    check_sort_options(arguments);
    const auto [object, axis] = arguments.first<2>();
    const Along source = along(at_least_a_vector(array_of(as_array(object))), axis);
    return wrap(argsort(source.array, source.axis));
}

nb::object true_positions(const Arguments& arguments) {
    return wrap(flat_nonzero(array_of(as_array(arguments.all[0]))));
}

constexpr const char* kRunning = "a, axis=None, dtype=None, out=None";
constexpr const char* kSorting = "a, axis=-1, kind=None, order=None, *, stable=None, descending=None";
constexpr int kRounds = Function::kIsAlsoMethod | Function::kChecksFloats;

constexpr std::array kFunctions{
    Function{"cumsum", kRunning, running_total<Op::add>, kRounds},
    Function{"cumprod", kRunning, running_total<Op::multiply>, kRounds},
    Function{"sort", kSorting, sorted},
    Function{"argsort", kSorting, sorting_positions, Function::kIsAlsoMethod},
    Function{"flatnonzero", "a", true_positions},
};

}  // namespace

void bind_ordering(Module& module) {
    for (const Function& function : kFunctions) add_function(module, function);
    module.def("order_statistics", [](nb::handle rows, nb::handle ranks) {
        return wrap(order_statistics(array_of(rows), array_of(ranks)));
    });

    static PyMethodDef method{"accumulate", _PyCFunction_CAST(accumulate_method), METH_FASTCALL | METH_KEYWORDS,
                              "accumulate($self, array, axis=0, dtype=None, out=None)\n--\n\n"
                              "The running fold of the ufunc along an axis."};
    const nb::object type = module.attr("ufunc");
    type.attr(method.ml_name) = own(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &method));
}

}  // namespace numfuse::np::python
