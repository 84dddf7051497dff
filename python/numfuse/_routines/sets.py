"""Distinct values, and sets of them. A result whose size depends on the values waits once, for that size."""

import math
from typing import Any

import numpy as np
from numpy.lib._arraysetops_impl import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from numpy.typing import ArrayLike

from .. import _core
from .._composing import FEW, composed, in_c_order, operand, operands, prefer_numpy, require
from .._core import concatenate, ndarray
from .._views import moveaxis
from .sorting import lexsort

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_isnan = _core.ufuncs["isnan"]
_MOST_COMPARED = 32
_MOST_COLUMNS = 32


def _opens_run(ordered: ndarray, equal_nan: bool) -> ndarray:
    """Whether each element, or row, differs from the one before it."""
    differs = ordered[1:] != ordered[:-1]
    if ordered.ndim > 1:
        differs = differs.any(1)
    elif equal_nan and ordered.dtype.kind in "fc":
        differs = differs & ~_isnan(ordered[:-1])
    return concatenate([_core.ones(min(1, len(ordered)), bool, device=ordered.device), differs])


def _ranks(opens: ndarray, order: ndarray) -> ndarray:
    ranks = _core.empty_like(order)
    ranks[order] = opens.cumsum() - 1
    return ranks


@composed
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    array = operand(ar)
    needs_order = return_index or return_inverse or axis is not None
    prefer_numpy(array, array.size <= FEW or (array.dtype.kind == "f" and not needs_order))
    items = array.ravel() if axis is None else moveaxis(array, axis, 0)
    if items.ndim > 1:
        require(0 < math.prod(items.shape[1:]) <= _MOST_COLUMNS)
        rows = items.reshape(len(items), -1)
        order = lexsort(rows.T[::-1])
        ordered = rows.take(order, 0, mode="clip")
    elif needs_order:
        order = items.argsort()
        ordered = items.take(order, mode="clip")
    else:
        ordered = _core.sort(items)
    opens = _opens_run(ordered, equal_nan)
    starts = _core.flatnonzero(opens)
    values = ordered.take(starts, 0, mode="clip")
    results = [moveaxis(values.reshape(len(starts), *items.shape[1:]), 0, axis) if axis is not None else values]
    if return_index:
        results.append(order.take(starts, mode="clip"))
    if return_inverse:
        results.append(_ranks(opens, order).reshape(array.shape if axis is None else -1))
    if return_counts:
        results.append(concatenate([starts, [len(items)]])[1:] - starts)
    return tuple(results) if len(results) > 1 else results[0]


@composed
def unique_values(x: ArrayLike) -> Any:
    return unique(operand(x), equal_nan=False)


@composed
def unique_counts(x: ArrayLike) -> Any:
    return UniqueCountsResult(*unique(operand(x), return_counts=True, equal_nan=False))


@composed
def unique_inverse(x: ArrayLike) -> Any:
    return UniqueInverseResult(*unique(operand(x), return_inverse=True, equal_nan=False))


@composed
def unique_all(x: ArrayLike) -> Any:
    return UniqueAllResult(*unique(operand(x), True, True, True, equal_nan=False))


@composed
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    values, members = operands(element, test_elements)
    are_integers = values.dtype.kind in "biu" and members.dtype.kind in "biu"
    require(kind in (None, "sort") or (kind == "table" and are_integers))
    if members.size <= _MOST_COMPARED:
        found = (members.reshape(members.size, *[1] * values.ndim) == values).any(0)
    else:
        prefer_numpy(values, are_integers or values.size <= FEW)
        require(np.promote_types(values.dtype, members.dtype).kind in ("biu" if are_integers else "f"))
        ordered = _core.sort(members, None)
        found = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return in_c_order(operand(~found if invert else found))


def _as_sets(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool) -> list[ndarray]:
    arrays = operands(ar1, ar2)
    prefer_numpy(arrays[0], arrays[0].size + arrays[1].size <= FEW)
    return [array.ravel() if assume_unique else unique(array) for array in arrays]


@composed
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Any:
    return unique(concatenate(operands(ar1, ar2), None))


@composed
def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    if not return_indices:
        ordered = _core.sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
        return ordered[:-1][ordered[:-1] == ordered[1:]]
    (first, first_places), (second, second_places) = (unique(array, True) for array in operands(ar1, ar2))
    both = concatenate([first, second])
    order = both.argsort()
    ordered = both.take(order, mode="clip")
    pairs = _core.flatnonzero(ordered[:-1] == ordered[1:])
    common, in_first, in_second = (array.take(pairs, mode="clip") for array in (ordered, order, order[1:]))
    # These are checked: two long integers of one array may have become the same float.
    return common, first_places[in_first], second_places[in_second - first.size]


@composed
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    ordered = _core.sort(concatenate(_as_sets(ar1, ar2, assume_unique)))
    opens = _opens_run(ordered, equal_nan=False)
    return ordered[opens & concatenate([opens[1:], opens[:1]])]


@composed
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    first, second = _as_sets(ar1, ar2, assume_unique)
    return first[isin(first, second, invert=True)]
