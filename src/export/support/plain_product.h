#pragma once

#include "export/support/panels.h"
#include "ops/scalar/arithmetic.h"

namespace numfuse::support {

/// A matrix product of complex numbers, or of f16, which are summed in f32.
template <class T>
static void multiply_plainly(ProductSize size, Matrix<const Stored<T>> a, Matrix<const Stored<T>> b,
                             Matrix<Stored<T>> c) {
    constexpr Index kColumnsAtHand = 64;
    NUMFUSE_THREADS(1)
    for (Index row = 0; row < size.m; ++row) {
        for (Index first = 0; first < size.n; first += kColumnsAtHand) {
            const Index count = std::min(kColumnsAtHand, size.n - first);
            op::Wide<T> sums[kColumnsAtHand] = {};
            for (Index term = 0; term < size.k; ++term) {
                const auto factor = op::widen(decode<T>(a(row, term)));
                for (Index i = 0; i < count; ++i)
                    sums[i] = op::add(sums[i], op::multiply(factor, op::widen(decode<T>(b(term, first + i)))));
            }
            for (Index i = 0; i < count; ++i) c(row, first + i) = encode(op::narrow<T>(sums[i]));
        }
    }
}

}  // namespace numfuse::support
