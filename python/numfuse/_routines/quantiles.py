"""Medians and quantiles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._composing import composed, deliver, in_c_order, laid_out_as, operand, prefer_numpy, require
from .._core import ndarray
from .._host import map_nested, snapshot
from .._joining import stack
from .._statistics import Axes
from .._views import moveaxis
from .ranks import order_statistics, sorted_by_network

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_ceil, _floor, _isnan, _rint = (_core.ufuncs[name] for name in ("ceil", "floor", "isnan", "rint"))
_ROUNDINGS = {"lower": _floor, "higher": _ceil, "nearest": _rint}
_FEWEST_LOOPED_OVER = 600
_FEWEST_SELECTED = 2**15
_LONGEST_NETWORK = 25
_FEWEST_FOR_NETWORK = 1024


class _Lines:
    """The slices that are reduced. In their order, NaNs come last."""

    def __init__(self, a: ArrayLike, axis: Axes, skips_nan: bool) -> None:
        array = operand(a)
        prefer_numpy(array, array.size < _FEWEST_SELECTED and not (skips_nan and axis is not None and array.ndim > 1))
        require(array.size and array.dtype.kind in "iuf")
        self._shape = array.shape
        self._axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
        require(self._axes or not skips_nan)
        length = math.prod(array.shape[position] for position in self._axes)
        moved = moveaxis(array, sorted(self._axes), range(-len(self._axes), 0))
        self._unsorted = moved.reshape(*moved.shape[: array.ndim - len(self._axes)], length)
        self.rows = self._unsorted.reshape(-1, length)
        self._skips_nan = skips_nan
        self.last = _core.full(1, length - 1, device=array.device)
        if skips_nan:
            self.last = (self.last - _isnan(self.rows).sum(1)).clip(0)

    def at(self, *positions: ndarray) -> ndarray:
        """What the sorted lines hold at each of the positions, which have the lines along their last axis, or
        broadcast there. A NaN that is not skipped spreads to its whole line."""
        stacked = stack(positions).astype(np.intp)
        ranks = stacked.reshape(-1, stacked.shape[-1])
        if self.rows.dtype.kind == "f" and not self._skips_nan:
            found = order_statistics(self.rows, _core.concatenate([ranks, self.last[None]]))
            found = _core.where(_isnan(found[-1]), np.nan, found[:-1])
        else:
            found = order_statistics(self.rows, ranks)
        return found.reshape(*stacked.shape[:-1], len(self.rows))

    def medians(self) -> ndarray:
        lower, upper = self._middles()
        if not self._skips_nan and self.rows.shape[1] % 2:
            return lower.astype(np.result_type(lower.dtype, 1.0))
        mean = _core.concatenate([lower[None], upper[None]]).mean(0)
        return _core.where(self.last % 2, mean, lower) if self._skips_nan else mean

    def _middles(self) -> Sequence[ndarray] | ndarray:
        """The lower and the upper one of each line."""
        count, length = self.rows.shape
        if self._skips_nan or length > _LONGEST_NETWORK or count < _FEWEST_FOR_NETWORK:
            return self.at(self.last // 2, (self.last + 1) // 2)
        ordered = sorted_by_network(list(self.rows.T))
        return ordered[(length - 1) // 2], ordered[length // 2]

    def _laid_out(self, result: ndarray, is_median: bool) -> ndarray:
        """As NumPy's is. That passes over NaN by a loop over the lines, but for the medians of short ones."""
        if is_median and not (self._skips_nan and self.rows.shape[1] >= _FEWEST_LOOPED_OVER):
            model = self._unsorted[..., 0]
            return laid_out_as(model, result.reshape(model.shape))
        return moveaxis(in_c_order(moveaxis(result, -1, 0)), 0, -1) if self._skips_nan else in_c_order(result)

    def finish(self, result: ndarray, out: ndarray | None, keepdims: bool, is_median: bool = False) -> Any:
        if keepdims:
            shape = [1 if axis in self._axes else extent for axis, extent in enumerate(self._shape)]
        else:
            shape = [extent for axis, extent in enumerate(self._shape) if axis not in self._axes]
        result = self._laid_out(result, is_median).reshape([*result.shape[:-1], *shape])
        return result if keepdims and out is None else deliver(result, out)


@composed
def median(
    a: ArrayLike, axis: Axes = None, out: ndarray | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    lines = _Lines(a, axis, skips_nan=False)
    return lines.finish(lines.medians(), out, keepdims, is_median=True)


@composed
def nanmedian(
    a: ArrayLike, axis: Axes = None, out: ndarray | None = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    array = operand(a)
    # For a broadcast array, the strides of NumPy's result are an accident of its masked arrays.
    require(all(stride != 0 or extent == 1 for stride, extent in zip(array.strides, array.shape, strict=True)))
    lines = _Lines(array, axis, skips_nan=True)
    return lines.finish(lines.medians(), out, keepdims, is_median=True)


def _fractions(q: ArrayLike, whole: int) -> NDArray[Any]:
    given = np.asarray(map_nested(snapshot, q))
    fractions = np.asarray(given / whole) if whole > 1 else given
    require(fractions.dtype.kind in "iuf" and fractions.ndim <= 2 and ((fractions >= 0) & (fractions <= 1)).all())
    return fractions


def _quantiles(lines: _Lines, q: ArrayLike, whole: int, method: str, weights: ArrayLike | None) -> ndarray:
    """`q` counts parts of `whole`. If it is a Python number, float values keep their dtype."""
    require(weights is None and method in ("linear", "midpoint", *_ROUNDINGS))
    fractions = operand(_fractions(q, whole), lines.rows.device)[..., None]
    positions = fractions * (lines.last.astype(fractions.dtype) if fractions.dtype.kind == "f" else lines.last)
    if method in _ROUNDINGS or (method == "linear" and fractions.dtype.kind != "f"):
        return lines.at(_ROUNDINGS.get(method, _floor)(positions))[0]
    below = _floor(positions)
    lower, upper = lines.at(below, (below + 1).clip(None, lines.last))
    share = positions - below if method == "linear" else _ceil(positions - below) / 2
    rest, is_nearer_upper = 1 - share, share >= 0.5
    if type(q) in (int, float) and lower.dtype.kind == "f":
        share, rest = share.astype(lower.dtype), rest.astype(lower.dtype)
    return _core.where(is_nearer_upper, upper - (upper - lower) * rest, lower + (upper - lower) * share)


@composed
def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Any:
    lines = _Lines(a, axis, skips_nan=False)
    return lines.finish(_quantiles(lines, q, 1, method, weights), out, keepdims)


@composed
def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Any:
    lines = _Lines(a, axis, skips_nan=False)
    return lines.finish(_quantiles(lines, q, 100, method, weights), out, keepdims)


@composed
def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Any:
    lines = _Lines(a, axis, skips_nan=True)
    return lines.finish(_quantiles(lines, q, 1, method, weights), out, keepdims)


@composed
def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Any:
    lines = _Lines(a, axis, skips_nan=True)
    return lines.finish(_quantiles(lines, q, 100, method, weights), out, keepdims)
