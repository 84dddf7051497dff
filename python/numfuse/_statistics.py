"""Variances. Each step rounds to the dtype that it has in NumPy."""

import math
import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._composing import composed, native_dtype, operand, own, require
from ._core import ndarray

Axes: TypeAlias = int | tuple[int, ...] | None

_divide, _sqrt = _core.ufuncs["divide"], _core.ufuncs["sqrt"]


def _count(array: ndarray, axis: Axes, keepdims: bool, where: ArrayLike) -> Any:
    """How many elements each result is taken over."""
    if where is not True:
        return _core.broadcast_to(operand(where, array.device), array.shape).sum(axis, keepdims=keepdims)
    if axis is None:
        return array.size
    if type(axis) is int:
        return array.shape[axis]
    return math.prod(array.shape[position] for position in normalize_axis_tuple(axis, array.ndim))


def apply_in_dtype(ufunc: _core.ufunc, first: ndarray, *others: Any, out: ndarray | None = None) -> Any:
    """Applies a ufunc and casts the result to the dtype of its first operand."""
    if out is not None:
        return ufunc(first, *others, out=out, casting="unsafe")
    result = ufunc(first, *others)
    return result if result.dtype == first.dtype else result.astype(first.dtype)


def divide_by_count(total: ndarray, count: Any, out: ndarray | None = None) -> Any:
    """A count is no weak number: a float16 sum may have more terms than a float16 can count."""
    return apply_in_dtype(_divide, total, np.float64(count) if isinstance(count, int | float) else count, out=out)


def squared_magnitude(array: ndarray) -> ndarray:
    return array.real**2 + array.imag**2 if array.dtype.kind == "c" else array * array


def correction_of(ddof: float, correction: float | None) -> float:
    require(correction is None or ddof == 0)
    return correction or ddof


def _variance(
    a: ArrayLike,
    axis: Axes,
    dtype: DTypeLike | None,
    out: ndarray | None,
    ddof: float,
    keepdims: bool,
    where: ArrayLike,
    mean: ArrayLike | None,
) -> Any:
    array = operand(a)
    if dtype is not None or array.dtype.kind in "biu":
        dtype = native_dtype(dtype)
    count = _count(array, axis, keepdims, where)
    if mean is None:
        total = array.sum(axis, dtype, keepdims=True, where=where)
        mean = divide_by_count(total, count if where is True else count.reshape(total.shape))
    squares = squared_magnitude(array - mean)
    total = squares.sum(axis, dtype, out if out is None else own(out), keepdims, where=where)
    freedom = count - ddof
    is_short = freedom <= 0
    if is_short if where is True else is_short.any():
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=4)
        freedom = 0 if where is True else freedom.clip(0)
    return divide_by_count(total, freedom, out)


@composed
def var(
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
    return _variance(a, axis, dtype, out, correction_of(ddof, correction), keepdims, where, mean)


@composed
def std(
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
    variance = _variance(a, axis, dtype, out, correction_of(ddof, correction), keepdims, where, mean)
    return apply_in_dtype(_sqrt, variance, out=out)
