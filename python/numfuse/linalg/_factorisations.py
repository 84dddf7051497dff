"""The functions that are one factorisation. Those that can fail look at its status, and so wait for it."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.linalg._linalg import EighResult, QRResult, SlogdetResult, SVDResult
from numpy.typing import ArrayLike

from .. import _core
from .._composing import require
from .._core import ndarray, ufuncs
from .._routines.matrices import diagonal, eye, tril, triu
from ._derivatives import differentiable, of_cholesky, of_det, of_det_sign, of_inv, of_log_det, of_solve
from ._gpu import (
    Factorisation,
    by_device,
    factorise,
    finished,
    left_to_numpy,
    real_dtype,
    result_dtype,
    square_matrices,
    suitable,
)


@differentiable(of_cholesky)
@by_device
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Any:
    array = square_matrices(a)
    factor, status = factorise(Factorisation.CHOLESKY, array.mT if upper else array)
    if status.any():
        raise LinAlgError("Matrix is not positive definite")
    return finished(triu(factor.mT) if upper else tril(factor), result_dtype(array))


def solution(matrices: ndarray, sides: ndarray) -> tuple[ndarray, ndarray]:
    """The solutions in double precision, and which of the matrices are singular."""
    require(matrices.shape[-2] == matrices.shape[-1] == sides.shape[-2])
    batch = np.broadcast_shapes(matrices.shape[:-2], sides.shape[:-2])
    stacks = (_core.broadcast_to(each, batch + each.shape[-2:]) for each in (matrices, sides))
    *_, solved, status = factorise(Factorisation.SOLVE, *stacks)
    return solved, status != 0


def identity_like(matrices: ndarray) -> ndarray:
    return eye(matrices.shape[-1], dtype=matrices.dtype, device=matrices.device)


def _checked_solution(matrices: ndarray, sides: ndarray) -> Any:
    solved, singular = solution(matrices, sides)
    if singular.any():
        raise LinAlgError("Singular matrix")
    return finished(solved, result_dtype(matrices, sides))


@differentiable(of_solve)
@by_device
def solve(a: ArrayLike, b: ArrayLike) -> Any:
    matrices, sides = suitable(a, b)
    if sides.ndim == 1:
        return _checked_solution(matrices, sides[:, None])[..., 0]
    return _checked_solution(matrices, sides)


@differentiable(of_inv)
@by_device
def inv(a: ArrayLike) -> Any:
    matrices = square_matrices(a)
    return _checked_solution(matrices, identity_like(matrices))


def _sign_and_logarithm(matrices: ndarray) -> tuple[ndarray, ndarray]:
    factors, pivots, status = factorise(Factorisation.LU, matrices)
    entries = diagonal(factors, 0, -2, -1)
    swapped = pivots != _core.arange(1, matrices.shape[-1] + 1, device=matrices.device)
    sign = ufuncs["sign"](_core.where(swapped, -entries, entries)).prod(-1)
    logarithm = ufuncs["log"](abs(entries)).sum(-1)
    return _core.where(status != 0, 0, sign), _core.where(status != 0, -np.inf, logarithm)


@differentiable(of_det_sign, of_log_det)
@by_device
def slogdet(a: ArrayLike) -> Any:
    matrices = square_matrices(a)
    sign, logarithm = _sign_and_logarithm(matrices)
    return SlogdetResult(finished(sign, result_dtype(matrices)), finished(logarithm, real_dtype(matrices)))


@differentiable(of_det)
@by_device
def det(a: ArrayLike) -> Any:
    matrices = square_matrices(a)
    sign, logarithm = _sign_and_logarithm(matrices)
    return finished(sign * ufuncs["exp"](logarithm), result_dtype(matrices))


@by_device
def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    (matrices,) = suitable(a)
    rows, columns = matrices.shape[-2:]
    widths = {"reduced": min(rows, columns), "complete": rows, "r": 0, "raw": 0}
    require(mode in widths)
    packed, scales, q, _ = factorise(Factorisation.QR, matrices, width=widths[mode])
    dtype = result_dtype(matrices)
    if mode == "raw":
        return finished(packed, dtype).mT, finished(scales, dtype)
    r = finished(triu(packed[..., : widths[mode] or columns, :]), dtype)
    return r if mode == "r" else QRResult(finished(q, dtype), r)


def _require_convergence(values: ndarray, status: ndarray) -> None:
    """LAPACK's methods are others, so NumPy has the last word."""
    require((status == 0).all() & ufuncs["isfinite"](values).all())


def _hermitian_eigenpairs(a: ArrayLike, triangle: str, with_vectors: bool) -> Any:
    matrices = square_matrices(a)
    require(isinstance(triangle, str) and triangle.upper() in ("L", "U"))
    lower = matrices if triangle.upper() == "L" else matrices.mT.conj()
    vectors, values, status = factorise(Factorisation.EIGH, lower, width=with_vectors)
    _require_convergence(values, status)
    values = finished(values, real_dtype(matrices))
    return EighResult(values, finished(vectors, result_dtype(matrices))) if with_vectors else values


@by_device
def eigh(a: ArrayLike, UPLO: str = "L") -> Any:
    return _hermitian_eigenpairs(a, UPLO, with_vectors=True)


@by_device
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Any:
    return _hermitian_eigenpairs(a, UPLO, with_vectors=False)


eig, eigvals = left_to_numpy(np.linalg.eig), left_to_numpy(np.linalg.eigvals)


@by_device
def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    (matrices,) = suitable(a)
    rows, columns = matrices.shape[-2:]
    if hermitian:
        matrices = tril(matrices) + tril(matrices, -1).mT.conj()
    width = (max if full_matrices else min)(rows, columns) if compute_uv else 0
    _, values, u, v, status = factorise(Factorisation.SVD, matrices, width=width)
    _require_convergence(values, status)
    values, dtype = finished(values, real_dtype(matrices)), result_dtype(matrices)
    if not compute_uv:
        return values
    return SVDResult(finished(u[..., :width], dtype), values, finished(v[..., :width].mT.conj(), dtype))


@by_device
def svdvals(x: ArrayLike, /) -> Any:
    return svd(x, compute_uv=False)
