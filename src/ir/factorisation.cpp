#include "ir/factorisation.h"

#include <algorithm>

namespace numfuse {

SmallVector<FactorPart, 5> factor_parts(const Recipe& recipe, const SmallVector<Tensor, 2>& inputs) {
    constexpr std::int64_t kAlignment = 256;
    SmallVector<FactorPart, 5> parts;
    std::int64_t end = 0;
    const auto add = [&](DType dtype, const Dims& shape) {
        const LayoutRef dense = dense_layout(shape, itemsize(dtype));
        parts.push_back({dtype, make_layout(end, shape, dense->strides)});
        end = round_up(end + dense->size * itemsize(dtype), kAlignment);
    };

    const DType dtype = inputs[0].dtype;
    const Dims& shape = inputs[0].layout->shape;
    const std::int64_t batch = shape[0];
    const std::int64_t n = shape[1];
    const std::int64_t m = shape[2];
    const std::int64_t least = std::min(m, n);
    const std::int64_t width = recipe.options[1];
    add(dtype, shape);
    switch (static_cast<Factorisation>(recipe.options[0])) {
        case Factorisation::Cholesky: break;
        case Factorisation::Lu: add(DType::Int32, {batch, n}); break;
        case Factorisation::Solve:
            add(DType::Int32, {batch, n});
            add(dtype, inputs[1].layout->shape);
            break;
        case Factorisation::Qr:
            add(dtype, {batch, least});
            add(dtype, {batch, width, m});
            break;
        case Factorisation::Eigh: add(DType::Float64, {batch, n}); break;
        case Factorisation::Svd: {
            // The library wants room for the vectors even when it is not asked for them.
            const bool is_whole = width > least || is_batched_svd(m, n);
            add(DType::Float64, {batch, least});
            add(dtype, {batch, is_whole ? m : least, m});
            add(dtype, {batch, is_whole ? n : least, n});
            break;
        }
    }
    add(DType::Int32, {batch});
    return parts;
}

}  // namespace numfuse
