#include "numfuse/nn.h"

#include "api/bridge.h"
#include "array/convolution.h"
#include "nn/pooling.h"
#include "nn/softmax.h"

namespace numfuse::v1::nn {
namespace {

int spatial_rank(const Array& image) { return std::max(image.ndim() - 2, 0); }

Dims spelt_out(const char* name, const PerAxis& option, const Dims& defaults) {
    const std::vector<std::int64_t>& numbers = Access::numbers(option);
    if (numbers.empty() || defaults.empty()) return defaults;
    if (numbers.size() == 1) return Dims(defaults.size(), numbers[0]);
    if (std::ssize(numbers) != defaults.size()) {
        fail(ErrorKind::Value, name, " must be one integer, or one for each of the ", defaults.size(),
             " spatial axes, not ", numbers.size());
    }
    return unwrap(numbers);
}

template <class Options>
Window window_of(const Options& options, const Dims& default_strides, std::int64_t groups) {
    const int rank = default_strides.size();
    const Dims strides = spelt_out("stride", options.stride, default_strides);
    const Dims dilations = spelt_out("dilation", options.dilation, Dims(rank, 1));
    const Dims before = spelt_out("padding", options.padding, Dims(rank, 0));
    const Dims after = spelt_out("padding_after", options.padding_after, before);
    Window window{{}, groups};
    for (int i = 0; i < rank; ++i) window.axes.push_back({strides[i], dilations[i], before[i], after[i]});
    return window;
}

Window window_of(const Array& image, const ConvOptions& options) {
    return window_of(options, Dims(spatial_rank(image), 1), options.groups);
}

numfuse::nn::Pool pool_of(const Array& image, const PerAxis& size, const PoolOptions& options) {
    const Dims sizes = spelt_out("size", size, Dims(spatial_rank(image), 0));
    return {sizes, window_of(options, sizes, 1), options.ceil_mode};
}

}  // namespace

Array conv(const Array& x, const Array& w, const ConvOptions& options) {
    return wrapped([&] { return np::conv(unwrap(x), unwrap(w), window_of(x, options)); });
}

Array conv_input_grad(const Array& dy, const Array& w, const Shape& x_shape, const ConvOptions& options) {
    return wrapped([&] { return np::conv_input_grad(unwrap(dy), unwrap(w), unwrap(x_shape), window_of(dy, options)); });
}

Array conv_weight_grad(const Array& x, const Array& dy, const Shape& w_shape, const ConvOptions& options) {
    return wrapped([&] { return np::conv_weight_grad(unwrap(x), unwrap(dy), unwrap(w_shape), window_of(x, options)); });
}

Array max_pool(const Array& x, const PerAxis& size, const PoolOptions& options) {
    return wrapped([&] { return numfuse::nn::max_pool(unwrap(x), pool_of(x, size, options)); });
}

Array avg_pool(const Array& x, const PerAxis& size, const PoolOptions& options, bool count_padding) {
    return wrapped([&] { return numfuse::nn::avg_pool(unwrap(x), pool_of(x, size, options), count_padding); });
}

Array softmax(const Array& x, const Axes& axis) {
    return wrapped([&] { return numfuse::nn::softmax(unwrap(x), api::mask_of(axis, x.ndim())); });
}

Array log_softmax(const Array& x, const Axes& axis) {
    return wrapped([&] { return numfuse::nn::log_softmax(unwrap(x), api::mask_of(axis, x.ndim())); });
}

}  // namespace numfuse::v1::nn
