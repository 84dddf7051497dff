"""Inverses of what is not a regular matrix, and measures of how nearly it is one. On the CPU they are NumPy's."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._composing import operand, require
from .._core import ufuncs
from .._views import moveaxis
from ._factorisations import identity_like, inv, solution, solve, svd, svdvals
from ._gpu import by_device, finished, real_dtype, result_dtype, suitable
from ._norms import matrix_norm

_UNSET: Any = np._NoValue


@by_device
def pinv(a: ArrayLike, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _UNSET) -> Any:
    (matrices,) = suitable(a)
    require(rcond is None or rtol is _UNSET)
    if rcond is None:
        rcond = 1e-15 if rtol is _UNSET else rtol
    if rcond is None:
        rcond = max(matrices.shape[-2:]) * np.finfo(matrices.dtype).eps
    u, s, vh = svd(matrices, full_matrices=False, hermitian=hermitian)
    inverted = _core.where(s > operand(rcond, matrices.device)[..., None] * s[..., :1], 1 / s, 0)
    return (vh.mT.conj() * inverted[..., None, :]) @ u.mT.conj()


@by_device
def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> Any:
    matrix, given = suitable(a, b)
    rows, columns = matrix.shape
    require(given.ndim in (1, 2) and len(given) == rows)
    dtype, real = result_dtype(matrix, given), real_dtype(matrix, given)
    wide = np.promote_types(dtype, np.float64)
    matrix, sides = matrix.astype(wide), given.reshape(rows, -1).astype(wide)
    precision = float(np.finfo(wide).eps)
    rcond = precision * max(rows, columns) if rcond is None else rcond
    u, s, vh = svd(matrix, full_matrices=False)
    counts = s > (rcond if 0 < rcond < 1 else precision / 2) * s[0]  # As LAPACK treats a limit that is out of range.
    x = vh.mT.conj() @ (_core.where(counts, 1 / s, 0)[:, None] * (u.mT.conj() @ sides))
    rank = counts.sum(dtype=np.int32)
    squares = (abs(sides - matrix @ x) ** 2).sum(axis=0)
    residuals = squares if rows > columns and rank == columns else squares[:0]
    return finished(x.reshape(columns, *given.shape[1:]), dtype), finished(residuals, real), rank, finished(s, real)


@by_device
def matrix_rank(A: ArrayLike, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    (matrices,) = suitable(A)
    require(tol is None or rtol is None)
    if matrices.ndim < 2:
        return int(matrices.any())
    s = svd(matrices, compute_uv=False, hermitian=hermitian)
    if tol is None:
        usual = max(matrices.shape[-2:]) * np.finfo(s.dtype).eps
        tol = s[..., 0] * operand(usual if rtol is None else rtol, matrices.device)
    return (s > operand(tol, matrices.device)[..., None]).sum(axis=-1)


@by_device
def cond(x: ArrayLike, p: Any = None) -> Any:
    (matrices,) = suitable(x)
    if p in (None, 2, -2):
        s = svdvals(matrices)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        inverse, singular = solution(matrices, identity_like(matrices))
        inverse = _core.where(singular[..., None, None], np.nan, inverse)
        ratio = matrix_norm(matrices, ord=p) * matrix_norm(inverse, ord=p)
    is_singular = ufuncs["isnan"](ratio) & ~ufuncs["isnan"](matrices).any(axis=(-2, -1))
    return finished(_core.where(is_singular, np.inf, ratio), real_dtype(matrices))


@by_device
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Any:
    tensor, sides = suitable(a, b)
    if axes is not None:
        tensor = moveaxis(tensor, tuple(axes), tuple(range(-len(axes), 0)))
    unknowns = tensor.shape[sides.ndim :]
    return solve(tensor.reshape(math.prod(unknowns), math.prod(unknowns)), sides.ravel()).reshape(unknowns)


@by_device
def tensorinv(a: ArrayLike, ind: int = 2) -> Any:
    (tensor,) = suitable(a)
    require(ind > 0)
    first, rest = tensor.shape[:ind], tensor.shape[ind:]
    return inv(tensor.reshape(math.prod(rest), -1)).reshape(rest + first)
