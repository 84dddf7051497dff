"""The functions that are composed of running folds, sorts and `flatnonzero`."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._composing import composed, operand, require
from ._core import ndarray
from ._joining import stack
from ._views import atleast_1d


def _coordinates(array: ndarray) -> list[ndarray]:
    """Of the elements that are not zero, axis by axis."""
    rest = _core.flatnonzero(array)
    coordinates = []
    for extent in array.shape[:0:-1]:
        quotient = rest // extent
        coordinates.append(rest - quotient * extent)
        rest = quotient
    return [rest, *reversed(coordinates)]


@composed
def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    array = operand(a)
    require(array.ndim)
    coordinates = _coordinates(array)
    return tuple(coordinates if array.ndim == 1 else stack(coordinates, axis=1).T)


@composed
def argwhere(a: ArrayLike) -> Any:
    array = operand(a)
    return stack(_coordinates(array)).T[:, : array.ndim]


@composed
def count_nonzero(a: ArrayLike, axis: int | tuple[int, ...] | None = None, *, keepdims: bool = False) -> Any:
    array = operand(a)
    return array.astype(bool, copy=False).sum(axis, np.intp, keepdims=keepdims)


def _cumulative(
    ufunc: _core.ufunc, x: ArrayLike, axis: int | None, dtype: DTypeLike | None, out: Any, include_initial: bool
) -> Any:
    array = atleast_1d(x)
    if axis is None and array.ndim > 1:
        raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
    axis = normalize_axis_index(axis or 0, array.ndim)
    if not include_initial:
        return ufunc.accumulate(array, axis, dtype, out)
    before = (slice(None),) * axis
    if out is not None:
        ufunc.accumulate(array, axis, dtype, out[*before, 1:])
        out[*before, 0] = ufunc.identity
        return out
    totals = ufunc.accumulate(array, axis, dtype)
    initial = _core.full_like(totals, ufunc.identity, shape=(*array.shape[:axis], 1, *array.shape[axis + 1 :]))
    return _core.concatenate([initial, totals], axis)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> Any:
    return _cumulative(_core.ufuncs["add"], x, axis, dtype, out, include_initial)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> Any:
    return _cumulative(_core.ufuncs["multiply"], x, axis, dtype, out, include_initial)
