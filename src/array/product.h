#pragma once

#include <optional>

#include "array/array.h"

/// NumPy's matrix products. Where there is an `out`, they write to it and give an empty view.
namespace numfuse::np {

View matmul(const View& a, const View& b, const Array* out = nullptr, std::optional<DType> dtype = std::nullopt);

/// `target @= other`.
void multiply_in_place(const Array& target, const View& other);

View dot(const View& a, const View& b, const Array* out = nullptr);

}  // namespace numfuse::np
