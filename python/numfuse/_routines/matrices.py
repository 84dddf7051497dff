"""Diagonals and triangles. A mask is a comparison of positions, so it takes no memory until it is stored."""

import operator
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._composing import FEW, composed, in_c_order, native_dtype, operand, own, prefer_numpy, require
from .._core import Device, ndarray
from .._creation import count_up, device_like
from .rearranging import cycled

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "diagonal",
    "eye",
    "fill_diagonal",
    "identity",
    "trace",
    "tri",
    "tril",
    "tril_indices",
    "tril_indices_from",
    "triu",
    "triu_indices",
    "triu_indices_from",
    "vander",
]


_equal, _less_equal, _greater_equal = (_core.ufuncs[name] for name in ("equal", "less_equal", "greater_equal"))


def _diagonals(
    compare: _core.ufunc,
    rows: SupportsIndex,
    columns: SupportsIndex | None,
    k: SupportsIndex,
    device: Device | str | None,
) -> ndarray:
    """Compares each element's diagonal with `k`. The result is a view of one answer for each diagonal."""
    rows = operator.index(rows)
    columns = rows if columns is None else operator.index(columns)
    require(rows >= 0 and columns >= 0)
    answers = compare(_core.arange(rows + columns + 1, device=device), rows + operator.index(k))
    return _core.strided(answers, (rows, columns), (-1, 1), rows)


@composed
def eye(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = float,
    order: Literal["C", "F"] = "C",
    *,
    device: Device | str | None = None,
    like: ndarray | None = None,
) -> ndarray:
    require(order in ("C", "F"))
    return _diagonals(_equal, N, M, k, device or device_like(like)).astype(native_dtype(dtype), order)


@composed
def identity(n: SupportsIndex, dtype: DTypeLike | None = None, *, like: ndarray | None = None) -> ndarray:
    return eye(n, dtype=native_dtype(dtype), like=like)


@composed
def tri(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = float,
    *,
    like: ndarray | None = None,
) -> ndarray:
    return _diagonals(_less_equal, N, M, k, device_like(like)).astype(native_dtype(dtype), "C")


def _triangle(compare: _core.ufunc, array: ndarray, k: int) -> ndarray:
    kept = _diagonals(compare, array.shape[-min(2, array.ndim)], array.shape[-1], k, array.device)
    return _core.where(kept.copy(), array, False)


@composed
def tril(m: ArrayLike, k: int = 0) -> ndarray:
    return _triangle(_less_equal, operand(m), k)


@composed
def triu(m: ArrayLike, k: int = 0) -> ndarray:
    return _triangle(_greater_equal, operand(m), k)


def _positions(mask: ndarray) -> tuple[ndarray, ndarray]:
    prefer_numpy(mask, mask.size > FEW)
    return divmod(_core.flatnonzero(mask), mask.shape[1])


@composed
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ndarray]:
    return _positions(_diagonals(_less_equal, n, m, k, None))


@composed
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ndarray]:
    return _positions(_diagonals(_greater_equal, n, m, k, None))


@composed
def tril_indices_from(arr: ndarray, k: int = 0) -> tuple[ndarray, ndarray]:
    rows, columns = own(arr).shape
    return _positions(_diagonals(_less_equal, rows, columns, k, arr.device))


@composed
def triu_indices_from(arr: ndarray, k: int = 0) -> tuple[ndarray, ndarray]:
    rows, columns = own(arr).shape
    return _positions(_diagonals(_greater_equal, rows, columns, k, arr.device))


@composed
def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    return (_core.arange(n),) * ndim


def _side_of_cube(array: ndarray) -> int:
    require(array.ndim >= 2 and len(set(array.shape)) == 1)
    return len(array)


@composed
def diag_indices_from(arr: ndarray) -> tuple[ndarray, ...]:
    return (_core.arange(_side_of_cube(own(arr)), device=arr.device),) * arr.ndim


@composed
def diagonal(a: ArrayLike, offset: SupportsIndex = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    array, offset = operand(a), operator.index(offset)
    shape, strides = array.shape, array.strides
    down, across = normalize_axis_index(axis1, len(shape)), normalize_axis_index(axis2, len(shape))
    require(down != across)
    if offset < 0:
        down, across, offset = across, down, -offset
    length = max(0, min(shape[down], shape[across] - offset))
    others = [axis for axis in range(len(shape)) if axis != down and axis != across]
    view = _core.strided(
        array,
        [shape[axis] for axis in others] + [length],
        [strides[axis] for axis in others] + [strides[down] + strides[across]],
        offset * strides[across] if length else 0,
    )
    view._writeable = False
    return view


@composed
def trace(
    a: ArrayLike,
    offset: SupportsIndex = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: ndarray | None = None,
) -> Any:
    return diagonal(operand(a), offset, axis1, axis2).sum(-1, dtype, out)


@composed
def diag(v: ArrayLike, k: int = 0) -> ndarray:
    array = operand(v)
    if array.ndim == 2:
        return diagonal(array, k)
    require(array.ndim == 1)
    side = len(array) + abs(k)
    result = _core.zeros((side, side), array.dtype, device=array.device)
    result.ravel()[k if k >= 0 else -k * side :: side + 1][: len(array)] = array
    return result


@composed
def diagflat(v: ArrayLike, k: int = 0) -> ndarray:
    return diag(operand(v).ravel(), k)


@composed
def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    array = own(a)
    side = min(array.shape) if array.ndim == 2 else _side_of_cube(array)
    values = operand(val, array.device, array.dtype)
    require(array._writeable and values.size)
    if wrap and len(array) > side:
        _core.put(array, _core.arange(0, array.size, side + 1, device=array.device), values)
    else:
        _core.strided(array, (side,), (sum(array.strides),))[...] = cycled(values, side) if values.ndim else values


@composed
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> ndarray:
    array = operand(x)
    require(array.ndim == 1)
    exponents = count_up(len(array) if N is None else N, np.int64, array.device)
    factors = _core.where(exponents > 0, array[:, None].astype(np.promote_types(array.dtype, int)), 1)
    return in_c_order(factors.cumprod(1)[:, :: 1 if increasing else -1])
