#pragma once

#include "export/support/elements.h"

// A product's right operand is read in panels. A panel is as many columns as fill a cache line, row after row, and the
// last one is filled up with zeros. That is the same on all processors, so weights are packed when they are exported.

namespace numfuse::support {

/// The steps count elements.
template <class T>
struct Matrix {
    T* data;
    Index row_step;
    Index column_step;

    [[nodiscard]] T& operator()(Index row, Index column) const { return data[row * row_step + column * column_step]; }
    [[nodiscard]] Matrix from(Index row, Index column) const { return {&(*this)(row, column), row_step, column_step}; }
};

/// Of an (m, k) matrix times a (k, n) matrix.
struct ProductSize {
    Index m;
    Index n;
    Index k;
};

template <class T>
constexpr Index kPanelWidth = 64 / sizeof(T);

template <class T>
static constexpr Index padded_columns(Index columns) {
    return (columns + kPanelWidth<T> - 1) / kPanelWidth<T> * kPanelWidth<T>;
}

template <class T>
static void pack(Matrix<const T> matrix, Index depth, Index columns, T* __restrict panels) {
    constexpr Index kWidth = kPanelWidth<T>;
    for (Index first = 0; first < columns; first += kWidth) {
        const Index count = std::min(kWidth, columns - first);
        for (Index row = 0; row < depth; ++row, panels += kWidth) {
            if (count < kWidth) {
                for (Index i = 0; i < kWidth; ++i) panels[i] = i < count ? matrix(row, first + i) : 0;
            } else if (matrix.column_step == 1) {
                std::memcpy(panels, &matrix(row, first), kWidth * sizeof(T));
            } else {
                for (Index i = 0; i < kWidth; ++i) panels[i] = matrix(row, first + i);
            }
        }
    }
}

}  // namespace numfuse::support
