"""The products that are `matmul`, `dot` or `multiply` of rearranged arrays."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._composing import composed, deliver, operands, require, unbroadcast
from .._core import ndarray
from .._namespace import describe_as
from .._views import moveaxis, swapaxes

__all__ = ["inner", "kron", "matvec", "outer", "tensordot", "vdot", "vecdot", "vecmat"]

_Out = ndarray | tuple[ndarray] | None


def _summed_axes(axes: Any) -> tuple[Any, Any]:
    if isinstance(axes, Iterable) and getattr(axes, "shape", None) != ():
        left, right = axes
        return left, right
    count = operator.index(axes)
    return range(-count, 0), range(count)


@composed
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> ndarray:
    left, right = operands(a, b)
    summed_left, summed_right = map(normalize_axis_tuple, _summed_axes(axes), (left.ndim, right.ndim))
    depth = [left.shape[axis] for axis in summed_left]
    require(depth == [right.shape[axis] for axis in summed_right])
    rows = [axis for axis in range(left.ndim) if axis not in summed_left]
    columns = [axis for axis in range(right.ndim) if axis not in summed_right]
    heights, widths = [left.shape[axis] for axis in rows], [right.shape[axis] for axis in columns]
    left = left.transpose([*rows, *summed_left]).reshape(math.prod(heights), math.prod(depth))
    right = right.transpose([*summed_right, *columns]).reshape(math.prod(depth), math.prod(widths))
    return (left @ right).reshape([*heights, *widths])


@composed
def outer(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> Any:
    left, right = operands(a, b)
    return _core.ufuncs["multiply"](left.ravel()[:, None], right.ravel(), out)


@composed
def inner(a: ArrayLike, b: ArrayLike, /) -> Any:
    left, right = operands(a, b)
    return _core.dot(left, swapaxes(right, -1, -2) if left.ndim and right.ndim > 1 else right)


@composed
def vdot(a: ArrayLike, b: ArrayLike, /) -> Any:
    left, right = operands(a, b)
    return _core.dot(left.reshape(-1).conj(), right.reshape(left.size))


@composed
def kron(a: ArrayLike, b: ArrayLike) -> Any:
    left, right = operands(a, b)
    if not left.ndim or not right.ndim:
        return left * right
    ndim = max(left.ndim, right.ndim)
    blocks, within = ((1,) * (ndim - each.ndim) + each.shape for each in (left, right))
    left = left.reshape([size for extent in blocks for size in (extent, 1)])
    right = right.reshape([size for extent in within for size in (1, extent)])
    return _core.ufuncs["multiply"](left, right).reshape(list(map(operator.mul, blocks, within)))


def _conjugated(array: ndarray) -> ndarray:
    """Its broadcast axes stay so, and its strides in their order, as a product's layout follows those."""
    if array.dtype.kind != "c" or not array.size:
        return array
    return _core.broadcast_to(unbroadcast(array).conj(), array.shape)


def _deliver(result: ndarray, out: _Out) -> Any:
    """NumPy's ufuncs pass `out` on in a tuple."""
    return deliver(result, out[0] if isinstance(out, tuple) else out)


@composed
def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: _Out = None, *, axis: int = -1, dtype: DTypeLike | None = None) -> Any:
    left, right = (moveaxis(each, axis, -1) for each in operands(x1, x2))
    return _deliver(_core.matmul(_conjugated(left)[..., None, :], right[..., None], dtype=dtype)[..., 0, 0], out)


@composed
def matvec(x1: ArrayLike, x2: ArrayLike, /, out: _Out = None, *, dtype: DTypeLike | None = None) -> Any:
    matrix, vector = operands(x1, x2)
    require(matrix.ndim > 1 and vector.ndim > 0)
    return _deliver(_core.matmul(matrix, vector[..., None], dtype=dtype)[..., 0], out)


@composed
def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: _Out = None, *, dtype: DTypeLike | None = None) -> Any:
    vector, matrix = operands(x1, x2)
    require(matrix.ndim > 1 and vector.ndim > 0)
    return _deliver(_core.matmul(_conjugated(vector)[..., None, :], matrix, dtype=dtype)[..., 0, :], out)


_core.stand_ins.update({np.matmul: _core.matmul, np.matvec: matvec, np.vecdot: vecdot, np.vecmat: vecmat})
for _function in (matvec, vecdot, vecmat):
    describe_as(getattr(np, _function.__name__), _function)
