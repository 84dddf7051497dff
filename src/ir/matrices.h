#pragma once

#include <cstdint>
#include <optional>

#include "ir/routine.h"

/// The arrays of `Routine::Product`, as BLAS sees them.
namespace numfuse {

/// How a matrix lies: row after row, or column after column if it is `transposed`.
struct MatrixForm {
    std::int64_t leading;  ///< The elements from one of those to the next.
    bool transposed;
};

/// The form of the last two axes, if BLAS can read them where they are.
std::optional<MatrixForm> matrix_form(const Layout& layout, int itemsize);

/// Where a matrix of a stack starts. They are counted in C order.
std::int64_t matrix_offset(const Layout& layout, std::int64_t matrix);

/// An (m, k) matrix times a (k, n) matrix.
struct ProductShape {
    std::int64_t m;
    std::int64_t n;
    std::int64_t k;
};

/// A call of `Routine::Product`, taken apart. Its inputs have a `matrix_form`, and the result lies row after row. Its
/// options say whether the right input is the transpose of the left, and whether it may round less exactly.
struct Product {
    explicit Product(const RoutineCall& call);

    DType dtype;
    ProductShape shape;
    int batch_rank;
    MatrixForm left;
    MatrixForm right;
    std::int64_t result_leading;
    bool is_symmetric;
    bool fast_math;
};

}  // namespace numfuse
