#include "nn/softmax.h"

#include <limits>
#include <optional>

#include "array/reduction.h"
#include "nn/layer.h"

namespace numfuse::nn {
namespace {

View total(const View& x, AxisMask axes) { return np::reduce(Op::add, x, {.axes = axes, .keepdims = true}); }

/// No result depends on it, so it needs no gradient.
View peak(const View& x, AxisMask axes) {
    const auto initial = x.size() == 0 ? std::optional(identity(Op::maximum, x.dtype)) : std::nullopt;
    return np::reduce(Op::maximum, untraced(x), {.axes = axes, .keepdims = true}, initial);
}

View probabilities(const View& x, AxisMask axes, bool allows_no_choice) {
    const auto at_least = [&](const View& values, double least) {
        return allows_no_choice ? apply(Op::maximum, {values, Input::weak_float(least)}) : values;
    };
    const double lowest =
        x.dtype == DType::Float32 ? std::numeric_limits<float>::lowest() : std::numeric_limits<double>::lowest();
    const View weights = apply(Op::exp, {apply(Op::subtract, {x, at_least(peak(x, axes), lowest)})});
    return apply(Op::divide, {weights, at_least(total(weights, axes), 1)});  // It is less only if all are 0.
}

}  // namespace

View softmax(const View& x, AxisMask axes, bool allows_no_choice) {
    const View input = floats("softmax", x);
    const View result = np::as_dtype(probabilities(widened(untraced(input)), axes, allows_no_choice), input.dtype);
    return with_gradient(result, input, [axes](const View& cotangent, const View& y, const View& /*x*/) {
        const View g = widened(cotangent);
        return apply(Op::multiply, {y, apply(Op::subtract, {g, total(apply(Op::multiply, {g, y}), axes)})});
    });
}

View log_softmax(const View& x, AxisMask axes) {
    const View input = floats("log_softmax", x);
    const View wide = widened(input);
    const View shifted = apply(Op::subtract, {wide, peak(wide, axes)});
    const View scale = apply(Op::log, {total(apply(Op::exp, {shifted}), axes)});
    return np::as_dtype(apply(Op::subtract, {shifted, scale}), input.dtype);
}

}  // namespace numfuse::nn
