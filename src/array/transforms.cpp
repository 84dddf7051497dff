#include "array/transforms.h"

#include <algorithm>
#include <utility>

#include "array/compose.h"
#include "core/error.h"

namespace numfuse::np {

View fourier(const View& array, int rank, bool backward, std::int64_t real_length) {
    Dims shape = array.shape();
    DType dtype = array.dtype;
    if (real_length > 0) {
        shape.back() = real_length;
        dtype = real_dtype(dtype);
    } else if (kind(dtype) != Kind::Complex) {
        shape.back() = shape.back() / 2 + 1;
        dtype = dtype == DType::Float32 ? DType::Complex64 : DType::Complex128;
    }
    const View input = in_c_order(array);
    const Recipe recipe{.routine = Routine::Fourier, .options = {backward ? 1 : -1, rank}};
    return dispatch(primitive::Call{recipe, {&input, 1}, dtype, dense_layout(shape, itemsize(dtype))});
}

std::vector<View> factorise(Factorisation factorisation, std::span<const View> arrays, std::int64_t width) {
    const Recipe recipe{.routine = Routine::Factorisation, .options = {static_cast<int>(factorisation), width}};
    std::vector<View> inputs;
    SmallVector<Tensor, 2> tensors;
    for (const View& array : arrays) {
        if (!std::in_range<int>(std::max(array.shape()[1], array.shape()[2]))) {
            fail(ErrorKind::Value, "a matrix must have fewer than 2**31 rows and columns to be factorised");
        }
        inputs.push_back(in_c_order(array));
        tensors.push_back({nullptr, array.layout.get(), array.dtype});
    }
    const auto parts = factor_parts(recipe, tensors);
    const std::int64_t bytes = byte_span(*parts.back().layout, itemsize(parts.back().dtype)).second;
    const View whole = dispatch(primitive::Call{recipe, inputs, DType::UInt8, dense_layout({bytes}, 1)});
    std::vector<View> views;
    for (const FactorPart& part : parts) views.push_back({whole.storage, part.layout, part.dtype});
    return views;
}

}  // namespace numfuse::np
