#pragma once

#include <initializer_list>
#include <string_view>

#include "array/array.h"

/// The steps between a function's inputs and the primitives, which take exact dtypes only.
namespace numfuse::np {

/// Dispatches a primitive that makes an array. As in NumPy, an empty one has strides of 0.
inline View create(const Primitive& primitive) {
    View result = dispatch(primitive);
    if (result.size() == 0) [[unlikely]] {
        result.layout = make_layout(0, result.shape(), Dims(result.rank()));
    }
    return result;
}

/// The device of the arrays among the inputs, or the default one. `action` words the error if they are on two.
Device common_device(std::string_view action, Inputs inputs);

/// The input's values as `dtype`, broadcast into a new array with the dense `layout`.
View convert(const Input& input, DType dtype, Device device, LayoutRef layout);

/// The array itself if it has that dtype, else a converted copy.
View as_dtype(const View& array, DType dtype);

/// The array itself if it lies in C order, else a copy that does.
View in_c_order(const View& array);

/// A new array's values with the dense `layout`: the same memory, unless the axes lie in another order.
View laid_out(View values, LayoutRef layout);

/// Converts the inputs as the op needs them when it works in `dtype`, and applies it.
View map(Op op, DType dtype, Inputs inputs, Device device, LayoutRef layout);

/// The same, with the device and the layout that follow from the inputs.
View map(Op op, DType dtype, std::initializer_list<Input> inputs);

}  // namespace numfuse::np
