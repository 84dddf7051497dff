"""Gathers, scatters, and the operators that select by value."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from .._bounds import positions
from .._limits import checked_shape
from .._registry import Known, Tensor, choose, one_of, operator, require
from .._values import on_device
from ._common import along, flat_index, like, sliced, widened


@operator("Gather", host=True)
def gather(x: Tensor, indices: Known, *, axis: int) -> Tensor:
    axis = normalize_axis_index(axis, x.ndim)
    places = positions(indices, x.shape[axis], axis)
    if type(places) is np.ndarray and places.ndim == 0:
        return sliced(x, axis, int(places))
    return x.take(places, axis, mode="clip")


def _element_offsets(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    axis = normalize_axis_index(axis, x.ndim)
    fits = indices.ndim == x.ndim and all(indices.shape[i] <= x.shape[i] for i in range(x.ndim) if i != axis)
    require(fits, f"indices of shape {indices.shape} do not fit data of shape {x.shape}")
    coordinates = [along(other, _core.arange(extent), x.ndim) for other, extent in enumerate(indices.shape)]
    coordinates[axis] = positions(indices, x.shape[axis], axis)
    return flat_index(coordinates, x.shape)


def _rows_and_numbers(x: Tensor, indices: Tensor, batch: int = 0) -> tuple[Tensor, Tensor]:
    """`x` with the indexed axes as one, and the places along that axis."""
    fits = 0 <= batch < indices.ndim and indices.shape[:batch] == x.shape[:batch]
    require(fits and batch + indices.shape[-1] <= x.ndim, f"indices of shape {indices.shape} do not fit {x.shape}")
    used = batch + indices.shape[-1]
    coordinates = [along(axis, _core.arange(x.shape[axis]), indices.ndim - 1) for axis in range(batch)]
    coordinates += [positions(indices[..., axis - batch], x.shape[axis], axis) for axis in range(batch, used)]
    numbers = _core.broadcast_to(flat_index(coordinates, x.shape[:used]), indices.shape[:-1])
    return x.reshape(math.prod(x.shape[:used]), *x.shape[used:]), numbers


@operator("GatherElements")
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    return x.take(_element_offsets(x, indices, axis), mode="clip")


@operator("GatherND")
def gather_slices(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    rows, numbers = _rows_and_numbers(x, indices, batch_dims)
    return rows.take(numbers, 0, mode="clip")


def _scattered(rows: Tensor, numbers: Tensor, updates: Tensor, reduction: str) -> Tensor:
    shape = (*numbers.shape, *rows.shape[1:])
    require(updates.shape == shape, f"the updates must have shape {shape}, not {updates.shape}")
    folds = {"none": None, "add": np.add, "mean": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
    fold = choose("reduction", reduction, folds)
    if fold is None:
        result, width = rows.copy(), math.prod(rows.shape[1:])
        result.put(numbers.reshape(-1, 1) * width + _core.arange(width), updates, mode="clip")
        return result
    numbers = np.clip(numbers, 0, len(rows) - 1)
    result = (widened(rows) if reduction == "mean" else rows).copy()
    if reduction == "mean" and rows.dtype.kind != "f" and rows.itemsize < 8:
        result = result.astype(np.int64)
    fold.at(result, numbers, updates)
    if reduction == "mean":
        counts = like(result, along(0, np.bincount(numbers.reshape(-1), minlength=len(rows)) + 1, rows.ndim))
        result = result / counts if rows.dtype.kind == "f" else result // counts
    return like(rows, result)


@operator("ScatterElements", "Scatter")
def scatter_elements(x: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: str = "none") -> Tensor:
    return _scattered(x.reshape(-1), _element_offsets(x, indices, axis), updates, reduction).reshape(x.shape)


@operator("ScatterND")
def scatter_slices(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    return _scattered(*_rows_and_numbers(x, indices), updates, reduction).reshape(x.shape)


@operator("TensorScatter")
def update_cache(cache: Tensor, update: Tensor, starts: Tensor = None, *, axis: int, mode: str) -> Tensor:
    axis = normalize_axis_index(axis, cache.ndim)
    require(update.ndim == cache.ndim, f"an update of shape {update.shape} does not fit a cache of {cache.shape}")
    extent, places = cache.shape[axis], along(axis, _core.arange(update.shape[axis]), cache.ndim)
    places = places if starts is None else places + along(0, starts, cache.ndim)
    if one_of("mode", mode, "linear", "circular") == "circular":
        places = places % extent
    return scatter_elements(cache, np.broadcast_to(places, update.shape), update, axis=axis)


@operator("ReverseSequence")
def reverse_sequence(x: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int) -> Tensor:
    require({batch_axis, time_axis} == {0, 1} and x.ndim >= 2, "batch_axis and time_axis must be 0 and 1")
    times, lengths = along(time_axis, _core.arange(x.shape[time_axis]), x.ndim), along(batch_axis, lengths, x.ndim)
    sources = np.where(times < lengths, lengths - 1 - times, times)
    return gather_elements(x, np.broadcast_to(sources, x.shape), axis=time_axis)


@operator("OneHot")
def one_hot(indices: Tensor, depth: int, values: Tensor, *, axis: int) -> Tensor:
    require(values.shape == (2,), f"values must have shape (2,), not {values.shape}")
    checked_shape([*indices.shape, depth])
    classes = np.expand_dims(indices.astype(np.int64), axis)
    is_hot = np.where(classes < 0, classes + depth, classes) == along(axis, _core.arange(depth), classes.ndim)
    return np.where(is_hot, values[1:], values[:1])


@operator("Compress", host=True)
def compress(x: Tensor, condition: Known, *, axis: int | None = None) -> Tensor:
    return x.take(np.flatnonzero(condition), axis)


@operator("NonZero", host=True)
def nonzero(x: Tensor) -> Tensor:
    return np.argwhere(x).T


@operator("TopK")
def top(x: Tensor, k: int, *, axis: int, largest: int = 1, sorted: int = 1) -> tuple[Tensor, Tensor]:
    """Of equal elements the first comes first."""
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    require(0 <= k <= extent, f"k is {k}, but the axis has {extent} elements")
    indices = sliced(x.argsort(axis, descending=bool(largest)), axis, slice(k))
    return gather_elements(x, indices, axis=axis), indices


@operator("Unique")
def unique(x: Tensor, *, sorted: int, axis: int | None = None) -> tuple[Any, ...]:
    """Whole slices are told apart on the host."""
    found = np.unique(x if axis is None else x.get(), True, True, True, axis)
    values, firsts, inverse, counts = on_device(list(found))
    if sorted:
        return values, firsts, inverse.reshape(-1), counts
    order = firsts.argsort()
    return values.take(order, axis or 0), firsts[order], order.argsort()[inverse.reshape(-1)], counts[order]
