"""Padding, as a join of each axis with what goes before and after it."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed, cut, in_order_of, operand, require, with_extent
from .._core import ndarray
from .._creation import linspace
from .._host import map_nested, snapshot
from .quantiles import median

__all__ = ["pad"]

# Each border is made as if it came before the array. The one after it is that of the reversed array, reversed.
_Border = Callable[[ndarray, int, int, Any], ndarray]


def _spread(array: ndarray, axis: int, width: int) -> ndarray:
    return _core.broadcast_to(array, with_extent(array.shape, axis, width))


def _constant(array: ndarray, axis: int, width: int, value: Any) -> ndarray:
    border = _core.empty(with_extent(array.shape, axis, width), array.dtype, device=array.device)
    border.fill(value)
    return border


def _edge(array: ndarray, axis: int, width: int, _: Any) -> ndarray:
    return _spread(cut(array, axis, 0, 1), axis, width)


def _ramp(array: ndarray, axis: int, width: int, end: Any) -> ndarray:
    return operand(linspace(end, array[*[slice(None)] * axis, 0], width, False, dtype=array.dtype, axis=axis))


def _statistic(reduce: Callable[..., Any]) -> _Border:
    def border(array: ndarray, axis: int, width: int, length: int | None) -> ndarray:
        require(length is None or length > 0)
        value = reduce(cut(array, axis, 0, length), axis, keepdims=True)
        is_rounded = value.dtype.kind == "f" and array.dtype.kind in "iu"
        return _spread((_core.ufuncs["rint"](value) if is_rounded else value).astype(array.dtype), axis, width)

    return border


def _copied(mode: Any) -> _Border:
    """A slice of the array, or a gather if the border is so wide that it repeats."""

    def border(array: ndarray, axis: int, width: int, kind: str) -> ndarray:
        extent, skipped = array.shape[axis], int(mode == "reflect")
        if width + skipped > extent:
            require(kind != "odd")
            return _core.take(array, np.pad(np.arange(extent), (width, 0), mode)[:width], axis)
        if mode == "wrap":
            return cut(array, axis, extent - width, None)
        mirrored = _reversed(cut(array, axis, skipped, width + skipped), axis)
        return (2 * cut(array, axis, 0, 1) - mirrored).astype(array.dtype) if kind == "odd" else mirrored

    return border


# For each mode: its border, its one option, and that option's default.
_MODES: dict[Any, tuple[_Border, str | None, Any]] = {
    "constant": (_constant, "constant_values", 0),
    "empty": (_constant, None, 0),
    "edge": (_edge, None, None),
    "linear_ramp": (_ramp, "end_values", 0),
    "maximum": (_statistic(_core.max), "stat_length", None),
    "minimum": (_statistic(_core.min), "stat_length", None),
    "mean": (_statistic(_core.mean), "stat_length", None),
    "median": (_statistic(median), "stat_length", None),
    "reflect": (_copied("reflect"), "reflect_type", "even"),
    "symmetric": (_copied("symmetric"), "reflect_type", "even"),
    "wrap": (_copied("wrap"), None, None),
}


def _reversed(array: ndarray, axis: int) -> ndarray:
    return cut(array, axis, None, None, -1)


def _pairs(value: Any, ndim: int) -> Any:
    """For each axis, what holds before and after it."""
    if not np.iterable(value) or isinstance(value, str):
        return [(value, value)] * ndim
    return np.broadcast_to(np.asarray(map_nested(snapshot, value)), (ndim, 2)).tolist()


def _ends_of_ramps(value: Any, ndim: int) -> Any:
    """Where all axes have the same ones, NumPy makes its own scalars of them, and so works in their precision."""
    ends = np.asarray(map_nested(snapshot, value))
    if ends.ndim < 3 and ends.size in (1, 2) and ends.shape != (2, 1):
        return [(ends.flat[0], ends.flat[-1])] * ndim
    return _pairs(value, ndim)


def _widths(pad_width: Any, ndim: int) -> Any:
    if not isinstance(pad_width, dict):
        return _pairs(pad_width, ndim)
    widths = [(0, 0)] * ndim
    for axis, width in pad_width.items():
        (widths[axis],) = _pairs(width, 1)
    return widths


@composed
def pad(array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any) -> ndarray:
    source = result = operand(array)
    require(mode in _MODES)
    border, name, default = _MODES[mode]
    require(kwargs.keys() <= {name} and (source.size or border is _constant))
    options = (_ends_of_ramps if border is _ramp else _pairs)(next(iter(kwargs.values()), default), source.ndim)
    for axis, widths in enumerate(_widths(pad_width, source.ndim)):
        before, after = map(operator.index, widths)
        require(before >= 0 and after >= 0)
        pieces = [result]
        if before:
            pieces.insert(0, border(result, axis, before, options[axis][0]))
        if after:
            pieces.append(_reversed(border(_reversed(result, axis), axis, after, options[axis][1]), axis))
        if before or after:
            result = _core.concatenate(pieces, axis)
    return in_order_of(source, source.copy("K") if result is source else result)
