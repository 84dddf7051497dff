#include "array/convolution.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "array/compose.h"
#include "array/convolution_pass.h"
#include "array/creation.h"
#include "array/strides.h"
#include "array/views.h"
#include "core/error.h"
#include "core/settings.h"

namespace numfuse::np {
namespace {

/// It keeps the products of a window's numbers and an array's extents within 64 bits.
constexpr std::int64_t kLargestStep = (1 << 30) - 1;

std::string shapes_text(const Dims& x, const Dims& w) {
    return text("an input of shape ", shape_text(x), " and filters of shape ", shape_text(w));
}

void check_window(const Window& window) {
    const auto check = [](std::string_view name, std::int64_t value, std::int64_t least) {
        if (value < least || value > kLargestStep) {
            fail(ErrorKind::Value, name, " must be from ", least, " to ", kLargestStep, ", not ", value);
        }
    };
    check("groups", window.groups, 1);
    for (const Window::Axis& axis : window.axes) {
        check("stride", axis.stride, 1);
        check("dilation", axis.dilation, 1);
        check("padding", axis.before, 0);
        check("padding", axis.after, 0);
    }
}

/// The shape of the forward pass's result, if there is one.
Dims result_shape(const Dims& x, const Dims& w, const Window& window) {
    const auto refuse = [&](const auto&... reason) {
        fail(ErrorKind::Value, "cannot convolve ", shapes_text(x, w), ": ", reason...);
    };
    if (x.size() != w.size() || x.size() < 3 || x.size() > 2 + Window::kMostAxes) {
        refuse("both need two axes, and then the same number of spatial axes, from 1 to ", Window::kMostAxes);
    }
    if (window.axes.size() != x.size() - 2) refuse("the options are for ", window.axes.size(), " spatial axes");
    check_window(window);
    if (x[1] % window.groups != 0 || w[0] % window.groups != 0) {
        refuse(window.groups, " groups do not divide ", x[1], " input and ", w[0], " output channels");
    }
    if (x[1] / window.groups != w[1]) {
        refuse("the filters take ", w[1], " channels, and the input has ", x[1] / window.groups,
               window.groups > 1 ? text(" in each of ", window.groups, " groups") : "");
    }
    Dims shape{x[0], w[0]};
    for (int i = 2; i < x.size(); ++i) {
        const Window::Axis& axis = window.axes[i - 2];
        const std::int64_t padded = axis.before + x[i] + axis.after;
        if (w[i] == 0) refuse("the filters have no taps along axis ", i);
        if (padded < 1 || w[i] - 1 > (padded - 1) / axis.dilation) {
            refuse("along axis ", i, ", ", w[i], " taps with dilation ", axis.dilation, " do not fit in ", padded,
                   " elements, padding included");
        }
        shape.push_back(axis.positions(x[i], w[i]));
    }
    return shape;
}

void check_gradient(const View& dy, const Dims& x, const Dims& w, const Window& window) {
    const Dims expected = result_shape(x, w, window);
    if (dy.shape() == expected) return;
    fail(ErrorKind::Value, "dy has shape ", shape_text(dy.shape()), ", but ", shapes_text(x, w), " give ",
         shape_text(expected));
}

/// The axes, slowest first. One of extent 1 has the stride of its slower neighbour, which tells where it was meant to
/// be: an image with one channel may have it last. A broadcast array says nothing, and gives C order.
Axes order_of(const View& array) {
    const Layout& layout = *array.layout;
    Axes order = axis_order(layout.rank(), Order::C);
    if (std::ranges::count(layout.strides, 0) > 0) return iteration_order(std::array<Input, 1>{array}, layout.rank());
    std::ranges::stable_sort(order, std::greater(), [&](int axis) {
        return std::pair(std::abs(layout.strides[axis]), layout.shape[axis] > 1);
    });
    return order;
}

View run(ConvolutionPass pass) {
    const std::array<Input, 2> inputs{pass.operands[0], pass.operands[1]};
    const Device device = common_device("convolve", inputs);
    const DType dtype = common_dtype(inputs);
    if (kind(dtype) != Kind::Float) {
        fail(ErrorKind::Type, "cannot convolve ", name(inputs[0].dtype), " and ", name(inputs[1].dtype),
             "; convert one to float16, float32 or float64");
    }
    const Axes order = order_of(pass.operands[0]);
    LayoutRef layout = dense_layout(pass.shape, itemsize(dtype), order);
    if (layout->size == 0 || pass.operands[0].size() == 0 || pass.operands[1].size() == 0) {
        return full(Input::weak_int(0), device, dtype, std::move(layout));
    }
    for (View& operand : pass.operands) operand = as_dtype(operand, dtype);
    pass.leeway = {settings().fast_math, !settings().deterministic};
    return device.is_cpu() ? pass.call(order) : convolve_on_gpu(std::move(pass), order);
}

}  // namespace

View conv(const View& x, const View& w, const Window& window) {
    return run({Routine::Conv, {x, w}, result_shape(x.shape(), w.shape(), window), window});
}

View conv_input_grad(const View& dy, const View& w, const Dims& x_shape, const Window& window) {
    check_shape(x_shape);
    check_gradient(dy, x_shape, w.shape(), window);
    return run({Routine::ConvInputGrad, {dy, w}, x_shape, window});
}

View conv_weight_grad(const View& x, const View& dy, const Dims& w_shape, const Window& window) {
    check_shape(w_shape);
    check_gradient(dy, x.shape(), w_shape, window);
    return run({Routine::ConvWeightGrad, {x, dy}, w_shape, window});
}

}  // namespace numfuse::np
