"""Norms. All but those of singular values are reductions, and fuse."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed_for, operand, require
from .._core import ndarray, ufuncs
from .._views import expand_dims, moveaxis
from ._factorisations import svdvals

_Axis = int | tuple[int, ...] | None


def _inexact(x: ArrayLike) -> ndarray:
    array = operand(x)
    return array if array.dtype.kind in "fc" else array.astype(np.float64)


def _of_vectors(array: ndarray, order: Any, axes: tuple[int, ...], keepdims: bool) -> Any:
    if order is None or order == 2:
        squares = array.real**2 + array.imag**2 if array.dtype.kind == "c" else array * array
        return ufuncs["sqrt"](squares.sum(axes, keepdims=keepdims))
    require(not isinstance(order, str))
    sizes = abs(array)
    if order == np.inf:
        return sizes.max(axes, keepdims=keepdims, initial=0)
    if order == -np.inf:
        return sizes.min(axes, keepdims=keepdims)
    if order == 0:
        return (array != 0).sum(axes, sizes.dtype, keepdims=keepdims)
    if order == 1:
        return sizes.sum(axes, keepdims=keepdims)
    exponent = float(order)
    return (sizes**exponent).sum(axes, keepdims=keepdims) ** (1 / sizes.dtype.type(exponent))


def _of_matrices(array: ndarray, order: Any, axes: tuple[int, ...], keepdims: bool) -> Any:
    if order in (None, "fro", "f"):
        return _of_vectors(array, 2, axes, keepdims)
    require(order in ("nuc", 1, -1, 2, -2, np.inf, -np.inf))
    if order in ("nuc", 2, -2):
        sizes = moveaxis(svdvals(moveaxis(array, axes, (-2, -1)))[..., None], (-2, -1), axes)
    else:
        sizes = abs(array).sum(axes[0 if abs(order) == 1 else 1], keepdims=True)
    if order == "nuc":
        return sizes.sum(axes, keepdims=keepdims)
    return sizes.max(axes, keepdims=keepdims, initial=0) if order > 0 else sizes.min(axes, keepdims=keepdims)


def _axes(array: ndarray, axis: _Axis) -> tuple[int, ...]:
    return tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)


@composed_for(np.linalg.norm)
def norm(x: ArrayLike, ord: Any = None, axis: _Axis = None, keepdims: bool = False) -> Any:
    array = _inexact(x)
    if ord is None and axis is None and array.ndim == 1 and array.dtype.kind == "f" and not keepdims:
        return ufuncs["sqrt"](_core.dot(array, array))
    axes = _axes(array, axis)
    if len(axes) == 1 or (ord is None and axis is None):
        return _of_vectors(array, ord, axes, keepdims)
    require(len(axes) == 2)
    return _of_matrices(array, ord, axes, keepdims)


@composed_for(np.linalg.vector_norm)
def vector_norm(x: ArrayLike, /, *, axis: _Axis = None, keepdims: bool = False, ord: Any = 2) -> Any:
    array = _inexact(x)
    axes = _axes(array, axis)
    if not isinstance(axis, tuple) or array.ndim - len(axes) < 2:
        return _of_vectors(array, ord, axes, keepdims)
    # NumPy makes one axis of them, and whether that takes a copy decides the result's layout.
    moved = moveaxis(array, axes, range(len(axes)))
    lines = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
    norms = _of_vectors(lines, ord, (0,), False)
    return expand_dims(norms, axes) if keepdims else norms


@composed_for(np.linalg.matrix_norm)
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    array = _inexact(x)
    return _of_matrices(array, ord, _axes(array, (-2, -1)), keepdims)
