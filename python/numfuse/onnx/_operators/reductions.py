"""Reductions, scans and softmax."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ... import _core, nn
from .._registry import Ints, Tensor, operator
from ._common import along, as_matrix, highest, like, lowest, sliced, widened
from .elementwise import divide

_Axes = tuple[int, ...]


def _sum(x: Tensor, axes: _Axes) -> Tensor:
    return x.sum(axes, keepdims=True)


def _max(x: Tensor, axes: _Axes) -> Tensor:
    return x.max(axes, keepdims=True, **({} if x.size else {"initial": lowest(x.dtype)}))


def _min(x: Tensor, axes: _Axes) -> Tensor:
    return x.min(axes, keepdims=True, **({} if x.size else {"initial": highest(x.dtype)}))


def _mean(x: Tensor, axes: _Axes) -> Tensor:
    total, count = _sum(x, axes), math.prod(x.shape[axis] for axis in axes)
    return divide(total, total.dtype.type(count))


def _real(x: Tensor) -> Tensor:
    return x if x.dtype.kind == "f" else x.astype(np.float64)


def _log_sum_exp(x: Tensor, axes: _Axes) -> Tensor:
    peak = _max(_real(x), axes)
    peak = np.where(np.isfinite(peak), peak, 0)
    return np.log(_sum(np.exp(x - peak), axes)) + peak


_REDUCTIONS: dict[str, Callable[[Tensor, _Axes], Tensor]] = {
    "L1": lambda x, axes: _sum(np.abs(x), axes),
    "L2": lambda x, axes: np.sqrt(_sum(np.square(_real(x)), axes)),
    "LogSum": lambda x, axes: np.log(_sum(x, axes)),
    "LogSumExp": _log_sum_exp,
    "Max": _max,
    "Mean": _mean,
    "Min": _min,
    "Prod": lambda x, axes: x.prod(axes, keepdims=True),
    "Sum": _sum,
    "SumSquare": lambda x, axes: _sum(x * x, axes),
}


def _register_reduction(name: str, reduce: Callable[[Tensor, _Axes], Tensor]) -> None:
    @operator(f"Reduce{name}", host=True)
    def reduction(x: Tensor, axes: Ints | None = None, *, keepdims: int, noop_with_empty_axes: int = 0) -> Tensor:
        chosen = normalize_axis_tuple(axes or (() if noop_with_empty_axes else range(x.ndim)), x.ndim)
        result = like(x, reduce(widened(x), chosen))
        return result if keepdims else result.squeeze(chosen)


def _register_search(name: str, find: Callable[..., Tensor]) -> None:
    @operator(name, host=True)
    def search(x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0) -> Tensor:
        if select_last_index:
            return -1 - find(np.flip(x, axis), axis, keepdims=bool(keepdims)) + x.shape[axis]
        return find(x, axis, keepdims=bool(keepdims))


def _register_scan(name: str, scan: Callable[..., Tensor], identity: int) -> None:
    @operator(name, host=True)
    def cumulative(x: Tensor, axis: int, *, exclusive: int, reverse: int) -> Tensor:
        axis = normalize_axis_index(axis, x.ndim)
        terms = np.flip(x, axis) if reverse else x
        if exclusive:
            first = np.full_like(sliced(terms, axis, slice(1)), identity)
            terms = np.concatenate([first, sliced(terms, axis, slice(-1))], axis)
        totals = like(x, scan(widened(terms), axis))
        return np.flip(totals, axis) if reverse else totals


def _log_softmax(x: Tensor, axis: int) -> Tensor:
    """The peak's own 1 stays out of the sum, so that a probability near 1 keeps its digits."""
    shifted = widened(x) - _max(x, (axis,))
    is_peak = shifted == 0
    others = _sum(np.where(is_peak, 0, np.exp(shifted)), (axis,)) + (_sum(like(shifted, is_peak), (axis,)) - 1)
    return like(x, shifted - np.log1p(others))


def _hardmax(x: Tensor, axis: int) -> Tensor:
    return like(x, along(axis, _core.arange(x.shape[axis]), x.ndim) == x.argmax(axis, keepdims=True))


def _register_softmax(name: str, function: Callable[[Tensor, int], Any]) -> None:
    @operator(name)
    def softmax(x: Tensor, *, axis: int, opset: int) -> Tensor:
        axis = normalize_axis_index(axis, x.ndim)
        if opset >= 13 or axis == x.ndim - 1:
            return function(x, axis)
        return function(as_matrix(x, axis), 1).reshape(x.shape)


for _name, _reduce in _REDUCTIONS.items():
    _register_reduction(_name, _reduce)
_register_search("ArgMax", np.argmax)
_register_search("ArgMin", np.argmin)
_register_scan("CumSum", np.cumsum, 0)
_register_scan("CumProd", np.cumprod, 1)
_register_softmax("Softmax", nn.softmax)
_register_softmax("LogSoftmax", _log_softmax)
_register_softmax("Hardmax", _hardmax)
