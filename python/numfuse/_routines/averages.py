"""Weighted means, ranges and covariances."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._composing import composed, native_dtype, operand, operands, require
from .._core import ndarray
from .._statistics import Axes
from .._views import as_2d, squeeze
from .matrices import diagonal

__all__ = ["average", "corrcoef", "cov", "ptp"]

_conjugate, _sqrt, _subtract = (_core.ufuncs[name] for name in ("conjugate", "sqrt", "subtract"))


def _spread_over(weights: ndarray, shape: tuple[int, ...], axes: tuple[int, ...] | None) -> ndarray:
    """Weights for just the axes that are averaged, with the others added."""
    if weights.shape == shape:
        return weights
    require(axes is not None and weights.shape == tuple(shape[axis] for axis in axes))
    order = [*(axes or ()), *(axis for axis in range(len(shape)) if axis not in (axes or ()))]
    return weights[..., *[None] * (len(shape) - weights.ndim)].transpose([order.index(axis) for axis in sorted(order)])


@composed
def average(
    a: ArrayLike, axis: Axes = None, weights: ArrayLike | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    if weights is None:
        array = operand(a)
        mean = array.mean(axis, keepdims=keepdims)
        total: Any = array.size / mean.size
    else:
        array, amounts = operands(a, weights)
        axes = None if axis is None else normalize_axis_tuple(axis, array.ndim)
        amounts = _spread_over(amounts, array.shape, axes)
        dtype = np.result_type(array.dtype, amounts.dtype, np.float64 if array.dtype.kind in "biu" else bool)
        total = amounts.sum(axes, dtype, keepdims=keepdims)
        require(total.all())
        mean = (array.astype(dtype, copy=False) * amounts).sum(axes, keepdims=keepdims) / total
    return (mean, _core.full(mean.shape, total, mean.dtype, device=array.device)[()]) if returned else mean


@composed
def ptp(a: ArrayLike, axis: Axes = None, out: ndarray | None = None, keepdims: bool = False) -> Any:
    array = operand(a)
    return _subtract(array.max(axis, keepdims=keepdims), array.min(axis, keepdims=keepdims), out=out)


def _variables(m: ArrayLike, y: ArrayLike | None, rowvar: bool, dtype: DTypeLike | None) -> ndarray:
    """A row for each variable, and a column for each observation."""
    given = operands(m) if y is None else operands(m, y)
    require(all(array.ndim <= 2 and array.size for array in given))
    dtype = np.result_type(*(array.dtype for array in given), np.float64) if dtype is None else native_dtype(dtype)
    require(dtype.kind in "fc")
    first, *others = (as_2d(array).astype(dtype, copy=False) for array in given)
    first = first if rowvar or given[0].ndim == 1 else first.T
    return _core.concatenate([first, others[0] if rowvar or len(others[0]) == 1 else others[0].T]) if others else first


def _checked_weights(weights: ArrayLike, rows: ndarray, are_whole: bool) -> ndarray:
    amounts = operand(weights, rows.device, float)
    require(amounts.shape == rows.shape[1:] and ((amounts >= 0) & (amounts % 1 == 0 if are_whole else True)).all())
    return amounts


@composed
def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> ndarray:
    rows = _variables(m, y, rowvar, dtype)
    ddof = int(not bias) if ddof is None else ddof
    require(ddof == int(ddof))
    if fweights is None and aweights is None:
        freedom: Any = np.float64(rows.shape[1] - ddof)
        offsets = weighted = rows - rows.mean(1, keepdims=True)
    else:
        frequency = 1.0 if fweights is None else _checked_weights(fweights, rows, are_whole=True)
        trust = 1.0 if aweights is None else _checked_weights(aweights, rows, are_whole=False)
        weights = operand(frequency * trust)
        freedom = weights.sum() - ddof * (weights * trust).sum() / weights.sum()
        offsets = (rows - average(rows, 1, weights, keepdims=True)).astype(rows.dtype, copy=False)
        weighted = offsets * weights
    require(freedom > 0)
    products = operator.matmul(offsets, (_conjugate(weighted) if rows.dtype.kind == "c" else weighted).T)
    return squeeze((products * (1 / freedom)).astype(products.dtype, copy=False))


@composed
def corrcoef(x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Any:
    covariance = operand(cov(x, y, rowvar, dtype=dtype))
    if covariance.ndim == 0:
        return covariance / covariance
    deviation = _sqrt(diagonal(covariance).real)
    result = covariance / deviation[:, None] / deviation
    for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
        part.clip(-1, 1, out=part)
    return result
