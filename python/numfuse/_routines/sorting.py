"""Orders that are composed of the stable ascending sort."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed, composed_for, operand, operands, own, prefer_numpy, require
from .._core import ndarray
from .._host import snapshot

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort"]


def _reversing(array: ndarray) -> ndarray:
    """A map that turns the order round, leaves NaN at the end, and is its own inverse."""
    return -array if array.dtype.kind in "fc" else ~array


@composed
def sort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> ndarray:
    require(order is None and (kind is None or descending is None))
    if descending:
        return _reversing(_core.sort(_reversing(operand(a)), axis, stable=stable))
    return _core.sort(a, axis, kind, stable=stable)


@composed
def argsort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool | None = None,
) -> ndarray:
    require(order is None and (kind is None or descending is None))
    return _core.argsort(_reversing(operand(a)) if descending else a, axis, kind, stable=stable)


def sort_in_place(self: ndarray, axis: SupportsIndex = -1, *args: Any, **options: Any) -> None:
    axis = normalize_axis_index(operator.index(axis), self.ndim)
    if not self._writeable:
        raise ValueError("sort array is read-only")
    self[...] = sort(self, axis, *args, **options)


@composed
def lexsort(keys: Any, axis: SupportsIndex = -1) -> ndarray:
    first, *others = operands(*keys)
    require(first.ndim and all(key.shape == first.shape for key in others))
    order = first.argsort(operator.index(axis))
    for key in others:
        order = _core.take_along_axis(order, _core.take_along_axis(key, order, axis).argsort(axis), axis)
    return order


def _to_partition(array: ndarray, kth: Any, axis: SupportsIndex | None, kind: str, order: None) -> ndarray:
    """A sorted line is partitioned at every place. On the CPU, NumPy's selection is faster."""
    prefer_numpy(array)
    places, extent = np.asarray(snapshot(kth)), array.size if axis is None else array.shape[axis]
    require(kind == "introselect" and order is None and places.dtype.kind in "iu" and places.ndim <= 1)
    require(all(-extent <= place < extent for place in places.ravel().tolist()))
    return array


@composed
def partition(
    a: ArrayLike, kth: ArrayLike, axis: SupportsIndex | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    return _core.sort(_to_partition(operand(a), kth, axis, kind, order), axis)


@composed
def argpartition(
    a: ArrayLike, kth: ArrayLike, axis: SupportsIndex | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    return _to_partition(operand(a), kth, axis, kind, order).argsort(axis)


@composed_for(np.ndarray.partition)
def partition_in_place(
    self: ndarray, kth: ArrayLike, /, axis: SupportsIndex = -1, kind: str = "introselect", order: None = None
) -> None:
    sort_in_place(_to_partition(own(self), kth, axis, kind, order), axis)
