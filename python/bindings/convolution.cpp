#include "array/convolution.h"

#include <array>

#include "operand.h"
#include "parse.h"

namespace numfuse::np::python {
namespace {

/// Each of `axes` is a stride, a dilation, and the padding before and after.
Window parse_window(const nb::list& axes, nb::handle groups) {
    Window window{{}, parse_integer(groups.ptr())};
    for (const nb::handle axis : axes) {
        const Dims numbers = parse_dims(axis.ptr());
        if (numbers.size() != 4) throw nb::value_error("an axis of a window has four numbers");
        window.axes.push_back({numbers[0], numbers[1], numbers[2], numbers[3]});
    }
    return window;
}

template <class Pass>
nb::object apply(nb::handle first, nb::handle second, Pass pass) {
    const Device device = device_for(std::array{first.ptr(), second.ptr()});
    const std::array arrays{as_array(first.ptr(), device), as_array(second.ptr(), device)};
    return wrap(pass(array_of(arrays[0]), array_of(arrays[1])));
}

template <auto Gradient>
nb::object backward(nb::handle first, nb::handle second, nb::handle shape, const nb::list& axes, nb::handle groups) {
    return apply(first, second, [&](const View& a, const View& b) {
        return Gradient(a, b, parse_dims(shape.ptr()), parse_window(axes, groups));
    });
}

}  // namespace

void bind_convolution(nb::module_& module) {
    module.def("conv", [](nb::handle x, nb::handle w, const nb::list& axes, nb::handle groups) {
        return apply(x, w, [&](const View& a, const View& b) { return conv(a, b, parse_window(axes, groups)); });
    });
    module.def("conv_input_grad", backward<conv_input_grad>);
    module.def("conv_weight_grad", backward<conv_weight_grad>);
}

}  // namespace numfuse::np::python
