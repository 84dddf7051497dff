"""Interpolation, polynomials, sliding products and the cross product."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed, deliver, in_c_order, operand, operands, prefer_numpy, require
from .._core import concatenate, ndarray
from .._joining import stack
from .._views import as_1d, moveaxis
from .strides import sliding_window_view

__all__ = ["convolve", "correlate", "cross", "interp", "polyval"]

_Mode = Literal["full", "same", "valid"]

_conjugate, _isnan = _core.ufuncs["conjugate"], _core.ufuncs["isnan"]
_MOST_UNROLLED = 32


def _one_period(knots: ndarray, heights: ndarray, period: float) -> tuple[ndarray, ndarray]:
    """The knots in order, with the neighbour from the period on either side."""
    order = (knots % period).argsort()
    knots, heights = (knots % period).take(order, mode="clip"), heights.take(order, mode="clip")
    return concatenate([knots[-1:] - period, knots, knots[:1] + period]), concatenate(
        [heights[-1:], heights, heights[:1]]
    )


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
    prefer_numpy(given[0])  # Its search starts from its last answer.
    points, knots, heights = (array.astype(float, casting="safe", copy=False) for array in given)
    require(knots.ndim == 1 and knots.shape == heights.shape and len(knots) > 1 and period != 0)
    if period is not None:
        points, left, right = points % abs(period), None, None
        knots, heights = _one_period(knots, heights, abs(period))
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
    prefer_numpy(first)
    dtype = np.promote_types(first.dtype, second.dtype)
    return [as_1d(vector).astype(dtype, copy=False) for vector in (first, second)]


def _slide(signal: ndarray, taps: ndarray, mode: _Mode) -> ndarray:
    """The products of the taps with each window of the signal, which is no shorter."""
    require(mode in ("full", "same", "valid"))
    dtype, reach = signal.dtype, len(taps) - 1
    if dtype == np.float16:
        signal, taps = signal.astype(np.float32), taps.astype(np.float32)
    margins = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}[mode]
    before, after = (_core.zeros_like(signal, shape=margin) for margin in margins)
    padded = concatenate([before, signal, after]) if any(margins) else signal
    products = sliding_window_view(padded, len(taps)) * taps
    if any(margins) and dtype.kind in "fc":
        # A tap must meet nothing beyond the ends, not even a zero: it may be infinite.
        places = _core.arange(-len(before), len(signal) + len(after), device=signal.device)
        products = _core.where(sliding_window_view((places >= 0) & (places < len(signal)), len(taps)), products, 0)
    if len(taps) > _MOST_UNROLLED:
        return products.sum(1, products.dtype).astype(dtype, copy=False)
    return sum(products.T[1:], products.T[0]).astype(dtype)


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
