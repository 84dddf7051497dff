#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>

#include "array/accumulation.h"
#include "array/assign.h"
#include "array/compose.h"
#include "array/gather.h"
#include "array/reshape.h"
#include "array/scatter.h"
#include "array/strides.h"
#include "core/error.h"
#include "function.h"
#include "key.h"
#include "operand.h"
#include "parse.h"
#include "runtime/bounds.h"

/// The functions that take index arrays.
namespace numfuse::np::python {
namespace {

/// The place of an option among its names. One that was not given is the first.
int parse_choice(PyObject* argument, std::initializer_list<const char*> names) {
    if (argument == nullptr) return 0;
    const auto* found = std::ranges::find_if(names, [=](const char* name) {
        return PyUnicode_Check(argument) && PyUnicode_CompareWithASCIIString(argument, name) == 0;
    });
    if (found == names.end()) throw NotNative();
    return static_cast<int>(found - names.begin());
}

IndexMode parse_mode(PyObject* argument) {
    return static_cast<IndexMode>(parse_choice(argument, {"raise", "wrap", "clip"}));
}

const Array& target_array(PyObject* argument) {
    if (is_scalar(argument)) throw NotNative();
    return own_array(argument);
}

nb::object taken(const Arguments& arguments) {
    const auto [object, given_indices, given_axis, given_out, mode] = arguments.first<5>();
    Array array = array_of(as_array(object, device_for(std::array{given_indices, given_out})));
    if (array.rank() == 0) array = reshape(array, {1});
    std::optional<int> axis;
    if (is_given(given_axis)) axis = normalise_axis(parse_integer(given_axis), array.rank());
    const Array* out = parse_out(given_out);
    if (out != nullptr && (out->dtype != array.dtype || !out->writeable)) throw NotNative();
    View result = take(array, integer_array(given_indices, array.device()), axis, parse_mode(mode));
    if (out == nullptr) return wrap_result(std::move(result));
    if (!(out->shape() == result.shape())) fail(ErrorKind::Value, "output array does not match result of ndarray.take");
    assign(*out, result);
    return out_object(given_out);
}

nb::object put_flat(const Arguments& arguments) {
    const auto [object, indices, given_values, mode] = arguments.first<4>();
    const Array& array = target_array(object);
    const Argument given(given_values, array.device(), array.dtype);
    const Input& values = given.input();
    put(array, integer_array(indices, array.device()),
        values.array != nullptr ? *values.array : convert(values, array.dtype, array.device(), scalar_layout()),
        parse_mode(mode));
    return nb::none();
}

Selection along_axis(const Array& array, PyObject* given_indices, PyObject* given_axis) {
    if (!is_array(given_indices) && !PyArray_Check(given_indices)) throw NotNative();
    const View indices = index_array(given_indices, array.device());
    const bool is_flat = given_axis == Py_None;
    if (!is_integer(indices.dtype) || indices.rank() != (is_flat ? 1 : array.rank())) throw NotNative();
    if (is_flat) return select_flat(array, indices);
    const int axis = normalise_axis(given_axis == nullptr ? -1 : parse_integer(given_axis), array.rank());
    return select_along_axis(array, indices, axis);
}

nb::object taken_along_axis(const Arguments& arguments) {
    const auto [object, indices, axis] = arguments.first<3>();
    return wrap(gather(along_axis(array_of(as_array(object, device_for(std::array{indices}))), indices, axis)));
}

nb::object put_along_axis(const Arguments& arguments) {
    const auto [object, indices, values, axis] = arguments.first<4>();
    const Array& array = target_array(object);
    assign(along_axis(array, indices, axis), Argument(values, array.device(), array.dtype).input());
    return nb::none();
}

View in_sorted_order(const View& vector, PyObject* sorter) {
    const View order = index_array(sorter, vector.device());
    if (!(order.shape() == vector.shape()) || !is_integer(order.dtype) || order.size() == 0) throw NotNative();
    if (const Bounds bounds = bounds_of(order); bounds.least < 0 || bounds.greatest >= vector.size()) throw NotNative();
    return take(vector, order, 0, IndexMode::Raise);
}

nb::object searched(const Arguments& arguments) {
    const auto [object, given_values, side, sorter] = arguments.first<4>();
    const Device device = device_for(std::array{object, given_values, sorter});
    const View vector = array_of(as_array(object, device));
    const Argument given(given_values, device);
    const Input values = strong(given.input());
    if (vector.rank() != 1 || kind(vector.dtype) == Kind::Complex || kind(values.dtype) == Kind::Complex) {
        throw NotNative();
    }
    const bool after_equals = parse_choice(side, {"left", "right"}) == 1;
    return wrap_result(
        search_sorted(is_given(sorter) ? in_sorted_order(vector, sorter) : vector, values, after_equals));
}

nb::object counted(const Arguments& arguments) {
    const auto [given_bins, given_weights, minlength] = arguments.first<3>();
    const Device device = device_for(std::array{given_bins, given_weights});
    const View bins = integer_array(given_bins, device);
    if (bins.rank() != 1 || minlength == Py_None) throw NotNative();
    const std::int64_t least_length = minlength == nullptr ? 0 : parse_integer(minlength);
    if (least_length < 0) throw NotNative();
    if (!is_given(given_weights)) return wrap(count_bins(bins, nullptr, least_length));
    const View weights = array_of(as_array(given_weights, device));
    if (!(weights.shape() == bins.shape()) || kind(weights.dtype) == Kind::Complex) throw NotNative();
    return wrap(count_bins(bins, &weights, least_length));
}

constexpr std::array kFunctions{
    Function{"take", "a, indices, axis=None, out=None, mode='raise'", taken, Function::kIsAlsoMethod},
    Function{"put", "a, ind, v, mode='raise'", put_flat},
    Function{"ndarray.put", "self, /, indices, values, mode='raise'", put_flat},
    Function{"take_along_axis", "arr, indices, axis=-1", taken_along_axis},
    Function{"put_along_axis", "arr, indices, values, axis", put_along_axis},
    Function{"searchsorted", "a, v, side='left', sorter=None", searched, Function::kIsAlsoMethod},
    Function{"bincount", "x, /, weights=None, minlength=0", counted},
};

}  // namespace

void bind_picking(Module& module) {
    for (const Function& function : kFunctions) add_function(module, function);
}

}  // namespace numfuse::np::python
