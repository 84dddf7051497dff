"""Interpolation, polynomials, sliding products and the cross product."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed, deliver, in_c_order, may_use_host, operand, operands, prefer_numpy, require
from .._core import concatenate, ndarray
from .._host import snapshot
from .._joining import stack
from .._views import as_1d, moveaxis
from .strides import sliding_window_view

__all__ = ["convolve", "correlate", "cross", "interp", "polyval"]

_Mode = Literal["full", "same", "valid"]

_conjugate, _isnan = _core.ufuncs["conjugate"], _core.ufuncs["isnan"]
_MOST_UNROLLED = 32
_MOST_IN_SEQUENCE = 11
_FEWEST_PRODUCTS = 2**20
_FEWEST_INTERPOLATED = 2**14


def _one_period(knots: ndarray, heights: ndarray, period: float) -> tuple[ndarray, ndarray]:
    """The knots in order, with the neighbour from the period on either side."""
    order = (knots % period).argsort()
    knots, heights = (knots % period).take(order, mode="clip"), heights.take(order, mode="clip")
    return concatenate([knots[-1:] - period, knots, knots[:1] + period]), concatenate(
        [heights[-1:], heights, heights[:1]]
    )


def _pays_to_bisect(points: ndarray, knots: ndarray) -> bool:
    """NumPy's search starts from its last answer. That is quicker unless the points jump about, as a sample of them
    shows, and it finds other intervals if the knots are out of order."""
    middle, table = points.size // 2, snapshot(knots)
    intervals = table.searchsorted(snapshot(points.reshape(-1)[middle : middle + 64]))
    return bool(np.mean(abs(np.diff(intervals)) > 1) > 0.5 and (table[:-1] <= table[1:]).all())


@composed
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: float | None = None,
    right: float | None = None,
    period: float | None = None,
) -> Any:
    given = operands(x, xp, fp)
    prefer_numpy(given[0], given[0].size < _FEWEST_INTERPOLATED)
    points, knots, heights = (array.astype(float, casting="safe", copy=False) for array in given)
    require(knots.ndim == 1 and knots.shape == heights.shape and len(knots) > 1 and period != 0)
    if period is not None:
        points, left, right = points % abs(period), None, None
        knots, heights = _one_period(knots, heights, abs(period))
    prefer_numpy(points, may_use_host(points) and not _pays_to_bisect(points, knots))
    slopes = (heights[1:] - heights[:-1]) / (knots[1:] - knots[:-1])
    interval = knots[1:-1].searchsorted(points, "right")
    x0, x1, y0, y1, slope = (
        table.take(interval, mode="clip") for table in (knots[:-1], knots[1:], heights[:-1], heights[1:], slopes)
    )
    # An infinite knot or height gives NaN from one end, and may not from the other.
    result = slope * (points - x0) + y0
    result = _core.where(_isnan(result), slope * (points - x1) + y1, result)
    result = _core.where((points == x0) | (_isnan(result) & (y0 == y1) & ~_isnan(points)), y0, result)
    result = _core.where(points >= x1, y1, result)
    result = _core.where(points < x0, y0 if left is None else operand(left, points.device, float).reshape(()), result)
    if right is not None:
        result = _core.where(points > x1, operand(right, points.device, float).reshape(()), result)
    return deliver(in_c_order(result), None)


@composed
def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    coefficients, points = operands(p, x)
    result = _core.zeros_like(points)
    for coefficient in coefficients:
        result = result * points + coefficient
    return result


def _vectors(a: ArrayLike, v: ArrayLike) -> list[ndarray]:
    first, second = operands(a, v)
    require(first.ndim <= 1 and second.ndim <= 1 and first.size and second.size)
    prefer_numpy(first, first.size * second.size < _FEWEST_PRODUCTS or min(first.size, second.size) > _MOST_UNROLLED)
    dtype = np.promote_types(first.dtype, second.dtype)
    return [as_1d(vector).astype(dtype, copy=False) for vector in (first, second)]


def _within(signal: ndarray, taps: ndarray) -> ndarray:
    """Few taps are a map, whose products are added pairwise to keep the error as small as NumPy's."""
    if len(taps) > _MOST_UNROLLED:
        return (sliding_window_view(signal, len(taps)) * taps).sum(1, taps.dtype)
    if len(taps) > _MOST_IN_SEQUENCE:
        half = len(taps) // 2
        return _within(signal[: half - len(taps)], taps[:half]) + _within(signal[half:], taps[half:])
    first, *others = (signal[i : len(signal) - len(taps) + 1 + i] * tap for i, tap in enumerate(taps))
    return sum(others, first)


def _overhanging(end: ndarray, taps: ndarray, before: int, after: int) -> ndarray:
    """A tap must meet nothing beyond the signal, not even a zero: it may be infinite."""
    places = _core.arange(-before, len(end) + after, device=end.device)
    products = sliding_window_view(end.take(places, mode="clip"), len(taps)) * taps
    is_inside = sliding_window_view((places >= 0) & (places < len(end)), len(taps))
    return _core.where(is_inside, products, False).sum(1, taps.dtype)


def _slide(signal: ndarray, taps: ndarray, mode: _Mode) -> ndarray:
    """The products of the taps with each window of the signal, which is no shorter."""
    require(mode in ("full", "same", "valid"))
    dtype, reach = signal.dtype, len(taps) - 1
    before, after = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}[mode]
    if dtype == np.float16:
        signal, taps = signal.astype(np.float32), taps.astype(np.float32)
    head = [_overhanging(signal[:reach], taps, before, 0)] if before else []
    tail = [_overhanging(signal[-reach:], taps, 0, after)] if after else []
    return concatenate([*head, _within(signal, taps), *tail], dtype=dtype)


@composed
def convolve(a: ArrayLike, v: ArrayLike, mode: _Mode = "full") -> ndarray:
    signal, taps = sorted(_vectors(a, v), key=len, reverse=True)
    return _slide(signal, taps[::-1], mode)


@composed
def correlate(a: ArrayLike, v: ArrayLike, mode: _Mode = "valid") -> ndarray:
    first, second = operands(a, v)
    require(first.ndim and second.ndim)
    first, second = _vectors(first, second)
    second = _conjugate(second) if second.dtype.kind == "c" else second
    return _slide(first, second, mode) if len(first) >= len(second) else _slide(second, first, mode)[::-1].copy()


@composed
def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> ndarray:
    if axis is not None:
        axisa = axisb = axisc = axis
    first, second = operands(a, b)
    (ax, ay, az), (bx, by, bz) = moveaxis(first, axisa, 0), moveaxis(second, axisb, 0)
    result = in_c_order(stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1))
    return result if axisc == -1 else moveaxis(result, -1, axisc)
