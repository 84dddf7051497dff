"""Stacking and splitting."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._core import concatenate, ndarray
from ._creation import asanyarray
from ._views import as_1d, as_2d, as_3d, as_arrays, moveaxis

_Cuts: TypeAlias = int | Sequence[int] | ndarray


def _pieces(arrays: Sequence[ArrayLike]) -> list[ndarray]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError('arrays to stack must be passed as a "sequence" type such as list or tuple.')
    return as_arrays(arrays)


def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: "_core._Casting" = "same_kind",
) -> ndarray:
    pieces = _pieces(arrays)
    if not pieces:
        raise ValueError("need at least one array to stack")
    shape = pieces[0].shape
    if any(piece.shape != shape for piece in pieces):
        raise ValueError("all input arrays must have the same shape")
    axis = normalize_axis_index(axis, len(shape) + 1)
    new_axis = (*[slice(None)] * axis, None)
    return concatenate([piece[new_axis] for piece in pieces], axis, out, dtype=dtype, casting=casting)


def hstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: "_core._Casting" = "same_kind"
) -> ndarray:
    pieces = [as_1d(piece) for piece in _pieces(tup)]
    return concatenate(pieces, 0 if pieces and pieces[0].ndim == 1 else 1, dtype=dtype, casting=casting)


def vstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: "_core._Casting" = "same_kind"
) -> ndarray:
    return concatenate([as_2d(piece) for piece in _pieces(tup)], 0, dtype=dtype, casting=casting)


def dstack(tup: Sequence[ArrayLike]) -> ndarray:
    return concatenate([as_3d(piece) for piece in _pieces(tup)], 2)


def column_stack(tup: Sequence[ArrayLike]) -> ndarray:
    return concatenate([piece if piece.ndim >= 2 else piece.reshape(1, -1).T for piece in _pieces(tup)], 1)


def unstack(x: ndarray, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    if x.ndim == 0:
        raise ValueError("Input array must be at least 1-d.")
    return tuple(moveaxis(x, axis, 0))


def _is_count(cuts: Any) -> bool:
    return not hasattr(cuts, "__len__") or getattr(cuts, "ndim", 1) == 0


def _bounds(length: int, cuts: Any) -> list[int]:
    if not _is_count(cuts):
        return [0, *(cuts.tolist() if isinstance(cuts, ndarray) else cuts), length]
    count = int(cuts)
    if count <= 0:
        raise ValueError("number sections must be larger than 0.")
    each, longer = divmod(length, count)
    return [part * each + min(part, longer) for part in range(count + 1)]


def array_split(ary: ArrayLike, indices_or_sections: _Cuts, axis: int = 0) -> list[ndarray]:
    array = asanyarray(ary)
    bounds = _bounds(array.shape[axis], indices_or_sections)
    before = [slice(None)] * (axis % array.ndim)
    return [array[*before, start:stop] for start, stop in itertools.pairwise(bounds)]


def split(ary: ArrayLike, indices_or_sections: _Cuts, axis: int = 0) -> list[ndarray]:
    array = asanyarray(ary)
    count: Any = indices_or_sections
    if _is_count(count) and array.shape[axis] % count:
        raise ValueError("array split does not result in an equal division")
    return array_split(array, indices_or_sections, axis)


def _with_axes(ary: ArrayLike, fewest: int, name: str) -> ndarray:
    array = asanyarray(ary)
    if array.ndim < fewest:
        raise ValueError(f"{name} only works on arrays of {fewest} or more dimensions")
    return array


def hsplit(ary: ArrayLike, indices_or_sections: _Cuts) -> list[ndarray]:
    array = _with_axes(ary, 1, "hsplit")
    return split(array, indices_or_sections, min(1, array.ndim - 1))


def vsplit(ary: ArrayLike, indices_or_sections: _Cuts) -> list[ndarray]:
    return split(_with_axes(ary, 2, "vsplit"), indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: _Cuts) -> list[ndarray]:
    return split(_with_axes(ary, 3, "dsplit"), indices_or_sections, 2)
