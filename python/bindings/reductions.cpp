#include <array>
#include <optional>

#include "array/reduction.h"
#include "array/strides.h"
#include "function.h"
#include "operand.h"
#include "parse.h"

namespace numfuse::np::python {
namespace {

/// The arguments that any reduction has, or null.
struct Given {
    PyObject* array = nullptr;
    PyObject* axis = nullptr;
    PyObject* dtype = nullptr;
    PyObject* out = nullptr;
    PyObject* keepdims = nullptr;
    PyObject* initial = nullptr;
    PyObject* where = nullptr;
};

/// NumPy lets a lone axis 0 or -1 pass for an array that has none, except in `mean`.
AxisMask parse_axes(PyObject* argument, int rank, bool is_lenient) {
    if (!is_given(argument)) return kAllAxes;
    if (PyTuple_Check(argument)) return axis_mask(parse_dims(argument), rank);
    const std::int64_t axis = parse_integer(argument);
    if (is_lenient && rank == 0 && (axis == 0 || axis == -1)) return kAllAxes;
    return axis_bit(normalise_axis(axis, rank));
}

template <class Body>
nb::object run(const Given& given, bool is_lenient, Body body) {
    const nb::object source = as_array(given.array, device_for(std::array{given.out, given.where}));
    const Array& array = array_of(source);
    const OptionalArgument mask = OptionalArgument::mask(given.where, array.device());
    const ReductionOptions options{parse_axes(given.axis, array.rank(), is_lenient),
                                   parse_flag(given.keepdims).value_or(false), parse_dtype(given.dtype),
                                   parse_out(given.out), mask.input()};
    View result = body(array, options);
    return options.out != nullptr ? out_object(given.out) : wrap_result(std::move(result));
}

nb::object reduced(Op op, const Given& given) {
    return run(given, true, [&](const View& array, const ReductionOptions& options) {
        std::optional<Value> initial;
        if (is_given(given.initial)) initial = pack(given.initial, reduction_dtype(op, array.dtype, options));
        return reduce(op, array, options, initial);
    });
}

template <Op op>
nb::object total(const Arguments& arguments) {
    const auto [array, axis, dtype, out, keepdims, initial, where] = arguments.first<7>();
    return reduced(op, {array, axis, dtype, out, keepdims, initial, where});
}

template <Op op>
nb::object extreme(const Arguments& arguments) {
    const auto [array, axis, out, keepdims, initial, where] = arguments.first<6>();
    return reduced(op, {array, axis, nullptr, out, keepdims, initial, where});
}

template <Op op>
nb::object truth(const Arguments& arguments) {
    const auto [array, axis, out, keepdims, where] = arguments.first<5>();
    return reduced(op, {array, axis, nullptr, out, keepdims, nullptr, where});
}

nb::object average(const Arguments& arguments) {
    const auto [object, axis, dtype, out, keepdims, where] = arguments.first<6>();
    return run({object, axis, dtype, out, keepdims, nullptr, where}, false,
               [](const View& array, const ReductionOptions& options) {
                   if (reduced_count(array, options.axes) == 0) {
                       check_status(PyErr_WarnEx(PyExc_RuntimeWarning, "Mean of empty slice", 1));
                   }
                   return mean(array, options);
               });
}

template <Op op>
nb::object position(const Arguments& arguments) {
    const auto [object, axis, out, keepdims] = arguments.first<4>();
    if (is_given(axis)) parse_integer(axis);  // Refuses a tuple.
    return run({object, axis, nullptr, out, keepdims}, true,
               [](const View& array, const ReductionOptions& options) { return find_extreme(op, array, options); });
}

constexpr const char* kTotal = "a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=True";
constexpr const char* kExtreme = "a, axis=None, out=None, keepdims=False, initial=None, where=True";
constexpr const char* kTruth = "a, axis=None, out=None, keepdims=False, *, where=True";
constexpr const char* kPosition = "a, axis=None, out=None, *, keepdims=False";
constexpr int kExact = Function::kIsAlsoMethod;
constexpr int kRounds = Function::kIsAlsoMethod | Function::kChecksFloats;

constexpr std::array kFunctions{
    Function{"sum", kTotal, total<Op::add>, kRounds},
    Function{"prod", kTotal, total<Op::multiply>, kRounds},
    Function{"mean", "a, axis=None, dtype=None, out=None, keepdims=False, *, where=True", average, kRounds},
    Function{"min", kExtreme, extreme<Op::minimum>, kExact},
    Function{"max", kExtreme, extreme<Op::maximum>, kExact},
    Function{"any", kTruth, truth<Op::logical_or>, kExact},
    Function{"all", kTruth, truth<Op::logical_and>, kExact},
    Function{"argmin", kPosition, position<Op::minimum>, kExact},
    Function{"argmax", kPosition, position<Op::maximum>, kExact},
};

}  // namespace

void bind_reductions(Module& module) {
    for (const Function& function : kFunctions) add_function(module, function);
}

}  // namespace numfuse::np::python
