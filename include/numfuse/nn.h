#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "numfuse/array.h"
#include "numfuse/reductions.h"

#pragma GCC visibility push(default)

/// Layers of neural networks. Images have shape (N, C, ...), with 1 to 3 spatial axes, in any order in memory.
namespace numfuse::v1::nn {

/// One number for all the spatial axes, or one for each. `{}` leaves the option at its default.
class PerAxis {
  public:
    PerAxis() = default;
    PerAxis(std::int64_t number) : numbers_{number} {}
    PerAxis(std::initializer_list<std::int64_t> numbers) : numbers_(numbers) {}
    PerAxis(std::vector<std::int64_t> numbers) : numbers_(std::move(numbers)) {}

  private:
    friend detail::Access;

    std::vector<std::int64_t> numbers_;
};

struct ConvOptions {
    PerAxis stride = {};         ///< 1.
    PerAxis padding = {};        ///< 0.
    PerAxis padding_after = {};  ///< The same as `padding`.
    PerAxis dilation = {};       ///< 1.
    std::int64_t groups = 1;
};

/// Slides the filters `w`, of shape (K, C / groups, ...), over `x`, without flipping them.
Array conv(const Array& x, const Array& w, const ConvOptions& options = {});

/// The gradients of `sum(conv(x, w) * dy)`. The first is also known as a transposed convolution.
Array conv_input_grad(const Array& dy, const Array& w, const Shape& x_shape, const ConvOptions& options = {});
Array conv_weight_grad(const Array& x, const Array& dy, const Shape& w_shape, const ConvOptions& options = {});

struct PoolOptions {
    PerAxis stride = {};         ///< The window's size.
    PerAxis padding = {};        ///< 0.
    PerAxis padding_after = {};  ///< The same as `padding`.
    PerAxis dilation = {};       ///< 1.
    bool ceil_mode = false;      ///< A last window may hang over the end, so long as it does not start there.
};

/// Padding never wins. Of the elements that tie, the first gets the gradient.
Array max_pool(const Array& x, const PerAxis& size, const PoolOptions& options = {});

/// Padding counts as zeros, or else not at all.
Array avg_pool(const Array& x, const PerAxis& size, const PoolOptions& options = {}, bool count_padding = true);

Array softmax(const Array& x, const Axes& axis = -1);
Array log_softmax(const Array& x, const Axes& axis = -1);

}  // namespace numfuse::v1::nn

#pragma GCC visibility pop
