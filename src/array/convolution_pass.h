#pragma once

#include <array>

#include "array/array.h"
#include "ir/window.h"

namespace numfuse::np {

/// A pass of a convolution that has been checked. No array is empty, and all have one dtype.
struct ConvolutionPass {
    Routine routine;
    std::array<View, 2> operands;
    Dims shape;  ///< Of the result.
    Window window;
    Leeway leeway;

    [[nodiscard]] const Dims& x_shape() const {
        return routine == Routine::ConvInputGrad ? shape : operands[0].shape();
    }
    [[nodiscard]] const Dims& w_shape() const {
        return routine == Routine::ConvWeightGrad ? shape : operands[1].shape();
    }

    /// Records the routine, with a result whose axes lie in `order`.
    [[nodiscard]] View call(const Axes& order) const {
        const DType dtype = operands[0].dtype;
        const Recipe recipe{.routine = routine, .options = window.options(leeway)};
        return dispatch(primitive::Call{recipe, operands, dtype, dense_layout(shape, itemsize(dtype), order)});
    }
};

/// The same result, from the routines that are fastest on a GPU. The copies that they call for are recorded, and so
/// fuse with what comes before and after.
View convolve_on_gpu(ConvolutionPass pass, const Axes& order);

}  // namespace numfuse::np
