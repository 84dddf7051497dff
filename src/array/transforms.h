#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "array/array.h"
#include "ir/factorisation.h"

/// The steps of `fft` and `linalg` that NVIDIA's libraries take. On the CPU, NumPy's own libraries take them.
namespace numfuse::np {

/// The unscaled transform over the last `rank` axes, of an array that is not empty. With a `real_length` the array is
/// half a spectrum, and the result is real and has that length.
View fourier(const View& array, int rank, bool backward, std::int64_t real_length);

/// The parts that ir/factorisation.h describes, for arrays of any layout.
std::vector<View> factorise(Factorisation factorisation, std::span<const View> arrays, std::int64_t width);

}  // namespace numfuse::np
