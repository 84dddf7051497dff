"""Reductions that pass over NaN. They give no warning for a slice that has nothing else, since that would be a wait."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core, _statistics
from .._composing import composed, deliver, native_dtype, operand, require
from .._core import ndarray
from .._statistics import Axes, apply_in_dtype, correction_of, divide_by_count, squared_magnitude

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]

_isnan, _sqrt = _core.ufuncs["isnan"], _core.ufuncs["sqrt"]


def _as_copied(a: ArrayLike) -> ndarray:
    """NumPy sums a copy, in which broadcast and overlapping axes lie otherwise than in a ufunc's result."""
    array = operand(a)
    return array if array._c_contiguous or array.dtype.kind not in "fc" else array.copy("K")


def _without_nan(a: ArrayLike, value: float) -> ndarray:
    array = operand(a)
    return _core.where(_isnan(array), value, array) if array.dtype.kind in "fc" else array


@composed
def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Any = np._NoValue,
    where: ArrayLike = True,
) -> Any:
    return _without_nan(_as_copied(a), 0).sum(axis, dtype, out, keepdims, initial, where)


@composed
def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Any = np._NoValue,
    where: ArrayLike = True,
) -> Any:
    return _without_nan(_as_copied(a), 1).prod(axis, dtype, out, keepdims, initial, where)


@composed
def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ndarray | None = None) -> Any:
    return _without_nan(_as_copied(a), 0).cumsum(axis, dtype, out)


@composed
def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: ndarray | None = None
) -> Any:
    return _without_nan(_as_copied(a), 1).cumprod(axis, dtype, out)


def _extreme(
    fold: Callable[..., Any],
    worst: float,
    array: ndarray,
    axis: Axes,
    out: ndarray | None,
    keepdims: bool,
    initial: Any,
    where: ArrayLike,
) -> Any:
    require(array.dtype.kind != "c" and initial == initial)
    if array.dtype.kind != "f" or initial is not np._NoValue:
        return fold(_without_nan(array, worst), axis, out, keepdims, initial, where)
    require(where is True)
    best = fold(_without_nan(array, worst), axis, keepdims=keepdims)
    return deliver(_core.where(_isnan(array).all(axis, keepdims=keepdims), np.nan, best), out)


@composed
def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Any = np._NoValue,
    where: ArrayLike = True,
) -> Any:
    return _extreme(_core.min, np.inf, operand(a), axis, out, keepdims, initial, where)


@composed
def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Any = np._NoValue,
    where: ArrayLike = True,
) -> Any:
    return _extreme(_core.max, -np.inf, operand(a), axis, out, keepdims, initial, where)


def _candidates(a: ArrayLike, axis: int | None, worst: float) -> ndarray:
    """With NaN replaced. Each slice must have something else, and the check waits."""
    array = operand(a)
    require(array.dtype.kind not in "fc" or not _isnan(array).all(axis).any())
    return _without_nan(array, worst)


@composed
def nanargmin(a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False) -> Any:
    return _candidates(a, axis, np.inf).argmin(axis, out, keepdims=keepdims)


@composed
def nanargmax(a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False) -> Any:
    return _candidates(a, axis, -np.inf).argmax(axis, out, keepdims=keepdims)


def _count(array: ndarray, axis: Axes, dtype: DTypeLike | None, keepdims: bool, where: ArrayLike) -> ndarray:
    """Of the numbers in each slice, for a mean that must be inexact."""
    require(native_dtype(dtype).kind in "fc")
    present: ndarray = array == array
    return present.sum(axis, keepdims=keepdims, where=where)


@composed
def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    array = _as_copied(a)
    if array.dtype.kind not in "fc":
        return array.mean(axis, dtype, out, keepdims, where=where)
    count = _count(array, axis, dtype, keepdims, where)
    return deliver(divide_by_count(nansum(array, axis, dtype, keepdims=keepdims, where=where), count), out)


@composed
def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    array = _as_copied(a)
    if array.dtype.kind not in "fc":
        return _statistics.var(array, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    count = _count(array, axis, dtype, keepdims, where)
    if mean is None:
        total = nansum(array, axis, dtype, keepdims=True, where=where)
        mean = divide_by_count(total, count.reshape(total.shape))
    offsets = array - mean
    squares = squared_magnitude(_core.where(_isnan(array), 0, offsets.astype(array.dtype, copy=False)))
    freedom = count - correction_of(ddof, correction)
    variance = divide_by_count(squares.sum(axis, dtype, keepdims=keepdims, where=where), freedom)
    return deliver(_core.where(freedom > 0, variance, np.nan), out)


@composed
def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    variance = nanvar(operand(a), axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    return apply_in_dtype(_sqrt, variance, out=out)
