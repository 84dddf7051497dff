#pragma once

#include <cstdint>

#include "array/array.h"

/// How a product is computed. That follows from shapes, strides and the dtype alone, and so do its bits.
namespace numfuse::np {

/// An axis of a product, and each array's stride along it: 0 if the array lacks it.
struct ProductAxis {
    std::int64_t extent = 1;
    std::int64_t left = 0;
    std::int64_t right = 0;
    std::int64_t result = 0;
};
using ProductAxes = SmallVector<ProductAxis, 4>;

/// The sum along `depth` of the products of two arrays of one dtype. The result has the `kept` axes, in any order,
/// and the dense `layout`.
View contract(const View& left, const View& right, ProductAxes kept, const ProductAxis& depth, LayoutRef layout);

/// The same for two vectors of one length.
View multiply_vectors(const View& left, const View& right);

}  // namespace numfuse::np
