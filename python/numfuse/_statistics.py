"""Reductions that are composed of others. Each step rounds to the dtype that it has in NumPy."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._core import ndarray
from ._creation import asanyarray
from ._fallback import run_in_numpy
from ._host import is_native
from ._views import as_arrays


def _count(array: ndarray, axis: int | tuple[int, ...] | None, keepdims: bool, where: ArrayLike) -> Any:
    """How many elements each result is taken over, as an int64."""
    if where is not True:
        return _core.broadcast_to(as_arrays([array, where])[1], array.shape).sum(axis, keepdims=keepdims)
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim, allow_duplicate=True)
    return np.int64(math.prod(array.shape[position] for position in axes))


def _apply_in_dtype(name: str, first: ndarray, *others: Any, out: ndarray | None = None) -> Any:
    """Applies a ufunc and casts the result to the dtype of its first operand."""
    ufunc = _core.ufuncs[name]
    if out is not None:
        return ufunc(first, *others, out=out, casting="unsafe")
    result = ufunc(first, *others)
    return result if result.dtype == first.dtype else result.astype(first.dtype)


def var(
    a: ArrayLike,
    axis: int | tuple[int, ...] | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    ddof = correction or ddof
    array = asanyarray(a)
    if not isinstance(array, ndarray) or (dtype is not None and not is_native(np.dtype(dtype))):
        options = ({} if where is True else {"where": where}) | ({} if mean is None else {"mean": mean})
        return run_in_numpy(np.var, (array, axis, dtype, out, ddof, keepdims), options)

    count = _count(array, axis, keepdims, where)
    if (count <= ddof).any():
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=2)
    if dtype is None and array.dtype.kind in "biu":
        dtype = np.float64
    if mean is None:
        total = array.sum(axis, dtype, keepdims=True, where=where)
        mean = _apply_in_dtype("divide", total, count.reshape(total.shape) if count.ndim else count)
    offsets = array - mean
    squares = offsets.real**2 + offsets.imag**2 if offsets.dtype.kind == "c" else offsets * offsets
    total = squares.sum(axis, dtype, out, keepdims, where=where)
    return _apply_in_dtype("divide", total, np.maximum(count - ddof, 0), out=out)


def std(
    a: ArrayLike,
    axis: int | tuple[int, ...] | None = None,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    variance = var(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    return _apply_in_dtype("sqrt", variance, out=out)
