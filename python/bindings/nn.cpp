#include <algorithm>
#include <array>

#include "array/convolution.h"
#include "array/reduction.h"
#include "nn/pooling.h"
#include "nn/softmax.h"
#include "nn/windows.h"
#include "operand.h"
#include "parse.h"

namespace numfuse::np::python {
namespace {

/// Each of `axes` is a stride, a dilation, and the padding before and after.
Window parse_window(const nb::list& axes, std::int64_t groups) {
    Window window{{}, groups};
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
        return Gradient(a, b, parse_dims(shape.ptr()), parse_window(axes, parse_integer(groups.ptr())));
    });
}

/// As for a sum, a lone axis 0 or -1 passes for an array that has none.
AxisMask parse_axes(nb::handle axis, const View& x) {
    if (axis.is_none()) return kAllAxes;
    return axis_mask(parse_dims(axis.ptr()), nb::isinstance<nb::tuple>(axis) ? x.rank() : std::max(x.rank(), 1));
}

nn::Pool parse_pool(nb::handle size, const nb::list& axes, bool ceil_mode) {
    return {parse_dims(size.ptr()), parse_window(axes, 1), ceil_mode};
}

nb::object windows(nb::handle object, const nb::list& axes, nb::handle fill) {
    nn::Slides slides;
    for (const nb::handle axis : axes) {
        const Dims numbers = parse_dims(axis.ptr());
        if (numbers.size() != 6) throw nb::value_error("an axis of the windows has six numbers");
        slides.push_back({numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]});
    }
    const View x = array_of(as_array(object.ptr()));
    return wrap(nn::windows(x, slides, {pack(fill.ptr(), x.dtype), x.dtype}));
}

template <Op op>
nb::object fold_taps(nb::handle object, int rank) {
    const View values = array_of(as_array(object.ptr()));
    if (rank < 0 || rank >= values.rank()) throw nb::value_error("the taps are some of an array's axes");
    return wrap(nn::fold_taps(op, values, rank));
}

void bind_pools(Module& module) {
    module.def("max_pool", [](nb::handle x, nb::handle size, const nb::list& axes, bool ceil_mode) {
        return wrap(nn::max_pool(array_of(as_array(x.ptr())), parse_pool(size, axes, ceil_mode)));
    });
    module.def(
        "avg_pool", [](nb::handle x, nb::handle size, const nb::list& axes, bool ceil_mode, bool counts_padding) {
            return wrap(nn::avg_pool(array_of(as_array(x.ptr())), parse_pool(size, axes, ceil_mode), counts_padding));
        });
    module.def("windows", windows);
    module.def("sum_of_taps", fold_taps<Op::add>);
    module.def("max_of_taps", fold_taps<Op::maximum>);
    module.def("min_of_taps", fold_taps<Op::minimum>);
}

void bind_softmax(Module& module) {
    const auto softmax = [](nb::handle object, nb::handle axis, bool allows_no_choice) {
        const View x = array_of(as_array(object.ptr()));
        return wrap_result(nn::softmax(x, parse_axes(axis, x), allows_no_choice));
    };
    const auto log_softmax = [](nb::handle object, nb::handle axis) {
        const View x = array_of(as_array(object.ptr()));
        return wrap_result(nn::log_softmax(x, parse_axes(axis, x)));
    };
    module.def("softmax", softmax, nb::arg(), nb::arg().none(), nb::arg());
    module.def("log_softmax", log_softmax, nb::arg(), nb::arg().none());
}

}  // namespace

void bind_nn(Module& module) {
    module.def("conv", [](nb::handle x, nb::handle w, const nb::list& axes, nb::handle groups) {
        return apply(x, w, [&](const View& a, const View& b) {
            return conv(a, b, parse_window(axes, parse_integer(groups.ptr())));
        });
    });
    module.def("conv_input_grad", backward<conv_input_grad>);
    module.def("conv_weight_grad", backward<conv_weight_grad>);
    bind_pools(module);
    bind_softmax(module);
}

}  // namespace numfuse::np::python
