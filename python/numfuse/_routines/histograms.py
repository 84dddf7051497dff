"""Counts of the values in bins. The edges are few, so NumPy works them out on the host."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._composing import FEW, along, composed, operand, operands, prefer_numpy, require
from .._core import ndarray
from .._host import map_nested, snapshot
from .._queries import result_type

__all__ = ["digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

_fmax, _fmin, _rint = (_core.ufuncs[name] for name in ("fmax", "fmin", "rint"))


def _is_sequence(bins: Any) -> bool:
    return np.iterable(bins)


def _edges(values: ndarray, bins: Any, span: Any) -> NDArray[Any]:
    """NumPy's edges, which depend on the values only through their dtype and their extremes."""
    require(values.dtype.kind in "iuf" and not isinstance(bins, str))
    bins, span = map_nested(snapshot, (bins, span))
    extremes = np.empty(0, values.dtype)
    if span is None and not _is_sequence(bins) and values.size:
        extremes = snapshot(_core.concatenate([values.min(keepdims=True), values.max(keepdims=True)]))
    edges = np.histogram_bin_edges(extremes, bins, span)
    require(edges.size > 1 and edges.dtype.kind in "iuf")
    return edges


def _slots_by_search(values: ndarray, edges: NDArray[Any]) -> ndarray:
    """Each value's bin, counted from 1. Slot 0 and the slot after the last bin get what is outside."""
    is_beyond: ndarray = ~(values <= edges[-1])
    return _core.searchsorted(operand(edges[:-1], values.device), values, "right") + is_beyond


def _slots_among_even_edges(values: ndarray, edges: NDArray[Any]) -> ndarray:
    """The same, by arithmetic that finds the nearest edge and one comparison with that edge."""
    count, working = len(edges) - 1, np.promote_types(edges.dtype, np.float32)
    with np.errstate(all="ignore"):
        first = edges[0].astype(working)
        scale = count / (edges[-1].astype(working) - first)
        # The arithmetic is monotonic: if each edge finds itself, a value finds one of the two around it.
        is_exact = count < 2**24 and np.array_equal(np.rint((edges - first) * scale), np.arange(count + 1))
        thresholds = np.append(edges[:-1], np.nextafter(edges[-1], np.inf))
    if not is_exact:
        return _slots_by_search(values, edges)
    values = values.astype(edges.dtype, copy=False)
    nearest = _fmin(_fmax(_rint((values - first) * scale), 0), count).astype(np.int32)
    slots: ndarray = nearest + (values >= _core.take(operand(thresholds, values.device), nearest, mode="clip"))
    return slots


def _slots(values: ndarray, bins: Any, edges: NDArray[Any]) -> ndarray:
    are_even = not _is_sequence(bins) and np.can_cast(values.dtype, edges.dtype)
    return _slots_among_even_edges(values, edges) if are_even else _slots_by_search(values, edges)


def _totals(slots: ndarray, count: int, weights: ndarray | None) -> ndarray:
    require(weights is None or weights.dtype.kind in "iuf")
    return _core.bincount(slots, weights, count)


@composed
def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: tuple[float, float] | None = None, weights: ArrayLike | None = None
) -> ndarray:
    array = operand(a)
    require(weights is None or operand(weights).shape == array.shape)
    return operand(_edges(array.ravel(), bins, range), array.device)


@composed
def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray]:
    array = operand(a)
    prefer_numpy(array, array.size <= FEW)
    amounts = None if weights is None else operand(weights, array.device)
    require(amounts is None or amounts.shape == array.shape)
    values = array.ravel()
    edges = _edges(values, bins, range)
    totals = _totals(_slots(values, bins, edges), len(edges) + 1, None if amounts is None else amounts.ravel())
    totals = totals[1:-1].astype(np.intp if amounts is None else amounts.dtype)
    if density:
        totals = totals / np.diff(edges).astype(float) / totals.sum()
    return totals, operand(edges, array.device)


def _joint_histogram(
    columns: Sequence[ndarray], bins: Any, spans: Any, density: bool | None, weights: ArrayLike | None
) -> tuple[ndarray, list[ndarray]]:
    device = columns[0].device
    require(all(column.shape == (columns[0].size,) for column in columns))
    slots: Any = np.int64(0)
    all_edges = []
    for column, own_bins, span in zip(columns, bins, [None] * len(columns) if spans is None else spans, strict=True):
        # A given range sets the dtype of the edges by itself here, without the values'.
        model = column if span is None else column[:0].astype(result_type(*span, 1.0))
        all_edges.append(_edges(model, own_bins, span))
        slots = slots * (len(all_edges[-1]) + 1) + _slots(column, own_bins, all_edges[-1])
    shape = [len(edges) + 1 for edges in all_edges]
    totals = _totals(slots, math.prod(shape), None if weights is None else operand(weights, device))
    totals = totals.astype(float, copy=False).reshape(shape)[(slice(1, -1),) * len(shape)]
    if density:
        whole = totals.sum()
        for axis, edges in enumerate(all_edges):
            totals = totals / along(operand(np.diff(edges), device), axis, len(shape))
        totals = totals / whole
    return totals, [operand(edges, device) for edges in all_edges]


@composed
def histogramdd(
    sample: ArrayLike, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike | None = None
) -> tuple[ndarray, list[ndarray]]:
    table = operand(sample)
    is_by_rows = table.ndim == 2 and hasattr(sample, "shape")
    columns = list(table.T if is_by_rows else _core.array(table, copy=None, ndmin=2))
    return _joint_histogram(columns, bins if _is_sequence(bins) else [bins] * len(columns), range, density, weights)


@composed
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    first, second = operands(x, y)
    dtype = np.promote_types(first.dtype, second.dtype)
    columns = [first.astype(dtype, copy=False), second.astype(dtype, copy=False)]
    each = bins if _is_sequence(bins) and len(bins) <= 2 else [bins, bins]
    totals, (x_edges, y_edges) = _joint_histogram(columns, each, range, density, weights)
    return totals, x_edges, y_edges


@composed
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Any:
    values, edges = operands(x, bins)
    require(values.dtype.kind != "c" and edges.dtype.kind != "c" and edges.ndim == 1)
    side: Any = "left" if right else "right"
    on_host = np.asarray(snapshot(bins))
    if (on_host[:-1] <= on_host[1:]).all():
        return _core.searchsorted(edges, values, side)
    require((on_host[:-1] >= on_host[1:]).all())
    return len(edges) - _core.searchsorted(edges[::-1], values, side)
