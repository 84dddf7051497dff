#pragma once

#include <cstdint>

#include "ir/routine.h"

/// `Routine::Factorisation`. An input is float64 or complex128 and has the shape (batch, n, m) in C order: each is an
/// m by n matrix that lies column after column, as LAPACK's do. So do those of the result, which is bytes that hold
/// several parts. The last part is LAPACK's int32 status for each matrix.
namespace numfuse {

/// The first option. The second is the `width` that some take.
enum class Factorisation : std::uint8_t {
    Cholesky,  ///< L, in the lower triangle.
    Lu,        ///< L and U in one matrix, and the pivots, which count from 1.
    Solve,     ///< The same, and then the solution for the second input.
    Qr,        ///< R with the reflectors below it, their factors, and the first `width` columns of Q.
    Eigh,      ///< The eigenvectors of the lower triangle's matrix unless `width` is 0, and its eigenvalues.
    Svd,       ///< Scratch, the singular values, and U and V, each with at least `width` columns if it has that many.
};

struct FactorPart {
    DType dtype = DType::Bool;
    LayoutRef layout;  ///< Within the result.
};

SmallVector<FactorPart, 5> factor_parts(const Recipe& recipe, const SmallVector<Tensor, 2>& inputs);

/// Whether the matrices of an SVD are so small that they are factorised together, which gives the whole of U and V.
constexpr bool is_batched_svd(std::int64_t m, std::int64_t n) { return m <= 32 && n <= 32; }

}  // namespace numfuse
