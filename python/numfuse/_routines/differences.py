"""Differences between neighbours, and the derivatives and integrals that are made of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from .. import _core
from .._composing import along, composed, cut, laid_out_as, operand, require, weak_operands, with_extent
from .._core import concatenate, ndarray

__all__ = ["diff", "ediff1d", "gradient", "trapezoid", "unwrap"]


def _difference(array: ndarray, axis: int) -> ndarray:
    later, earlier = cut(array, axis, 1, None), cut(array, axis, 0, -1)
    return later ^ earlier if array.dtype.kind == "b" else later - earlier


def _end_piece(values: Any, array: ndarray, axis: int) -> list[ndarray]:
    if values is np._NoValue:
        return []
    piece = operand(values, array.device)
    return [piece if piece.ndim else _core.broadcast_to(piece, with_extent(array.shape, axis, 1))]


@composed
def diff(a: ArrayLike, n: int = 1, axis: int = -1, prepend: Any = np._NoValue, append: Any = np._NoValue) -> Any:
    if n == 0:
        return a
    require(n > 0)
    array = operand(a)
    axis = normalize_axis_index(axis, array.ndim)
    if prepend is not np._NoValue or append is not np._NoValue:
        array = concatenate([*_end_piece(prepend, array, axis), array, *_end_piece(append, array, axis)], axis)
    for _ in range(n):
        array = _difference(array, axis)
    return array


@composed
def ediff1d(ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None) -> ndarray:
    array = operand(ary).ravel()
    steps = array[1:] - array[:-1]
    pieces = [operand(piece, array.device) for piece in (to_begin, steps, to_end) if piece is not None]
    return concatenate(pieces, None, dtype=array.dtype) if len(pieces) > 1 else steps


def _weighted(array: ndarray, axis: int, start: int, count: int, weights: Sequence[Any]) -> Any:
    """A weighted sum of three neighbours, for `count` places whose first neighbour is at `start`."""
    first, second, third = (w * cut(array, axis, start + k, start + k + count) for k, w in enumerate(weights))
    return first + second + third


def _slopes_at_even_steps(array: ndarray, axis: int, step: Any, edge_order: int) -> list[ndarray]:
    """At the first point, the inner ones and the last."""
    inner = (cut(array, axis, 2, None) - cut(array, axis, 0, -2)) / (2.0 * step)
    if edge_order == 1:
        first, last = (_difference(cut(array, axis, *ends), axis) / step for ends in ((0, 2), (-2, None)))
    else:
        first = _weighted(array, axis, 0, 1, [weight / step for weight in (-1.5, 2.0, -0.5)])
        last = _weighted(array, axis, array.shape[axis] - 3, 1, [weight / step for weight in (0.5, -2.0, 1.5)])
    return [first, inner, last]


def _slopes_at_uneven_steps(array: ndarray, axis: int, steps: ndarray, edge_order: int) -> list[ndarray]:
    """The same, from the parabola through each three points."""
    count = array.shape[axis] - 2
    steps = along(steps, axis, array.ndim)
    back, ahead = cut(steps, axis, 0, -1), cut(steps, axis, 1, None)
    both = back + ahead
    scales = back * both, back * ahead, ahead * both

    def slopes(start: int, places: int, *numerators: ndarray) -> Any:
        weights = [cut(top / scale, axis, start, start + places) for top, scale in zip(numerators, scales, strict=True)]
        return _weighted(array, axis, start, places, weights)

    if edge_order == 1:
        chords = _difference(array, axis) / steps
        first, last = cut(chords, axis, 0, 1), cut(chords, axis, -1, None)
    else:
        first = slopes(0, 1, -(2.0 * back + ahead), both, -back)
        last = slopes(count - 1, 1, ahead, -both, 2.0 * ahead + back)
    return [first, slopes(0, count, -ahead, ahead - back, back), last]


def _slopes(array: ndarray, axis: int, spacing: Any, edge_order: int) -> list[ndarray]:
    require(edge_order in (1, 2) and array.shape[axis] > edge_order)
    if not getattr(spacing, "ndim", 0):
        return _slopes_at_even_steps(array, axis, spacing, edge_order)
    require(spacing.shape == (array.shape[axis],))
    steps = _difference(spacing.astype(float) if spacing.dtype.kind in "iu" else spacing, 0)
    if (steps == steps[:1]).all():
        return _slopes_at_even_steps(array, axis, steps[0], edge_order)
    return _slopes_at_uneven_steps(array, axis, steps, edge_order)


@composed
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: int | Sequence[int] | None = None, edge_order: int = 1) -> Any:
    array, *spacings = weak_operands(f, *(varargs or [1.0]))
    require(isinstance(array, ndarray) and array.dtype.kind != "b")
    array = array.astype(float) if array.dtype.kind in "iu" else array
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    results = [
        laid_out_as(array, concatenate(_slopes(array, position, spacing, edge_order), position, dtype=array.dtype))
        for position, spacing in zip(axes, spacings, strict=True)
    ]
    return results[0] if len(results) == 1 else tuple(results)


@composed
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Any:
    heights = operand(y)
    position = normalize_axis_index(axis, heights.ndim)
    if x is None:
        widths = weak_operands(heights, dx)[1]
    elif (points := operand(x, heights.device)).ndim == 1:
        widths = along(_difference(points, 0), position, heights.ndim)
    else:
        widths = _difference(points, normalize_axis_index(axis, points.ndim))
    return (widths * (cut(heights, position, 1, None) + cut(heights, position, 0, -1)) / 2.0).sum(axis)


@composed
def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi) -> ndarray:
    phases = operand(p)
    require(phases.dtype.kind in "if")
    axis = normalize_axis_index(axis, phases.ndim)
    jumps = _difference(phases, axis)
    dtype = np.result_type(jumps.dtype, period)
    half = period // 2 if dtype.kind == "i" else period / 2
    wrapped = (jumps + half) % period - half
    if dtype.kind != "i" or period % 2 == 0:
        wrapped = _core.where((wrapped == -half) & (jumps > 0), half, wrapped)
    corrections = _core.where(abs(jumps) < (period / 2 if discont is None else discont), 0, wrapped - jumps)
    pieces = [cut(phases, axis, 0, 1), cut(phases, axis, 1, None) + corrections.cumsum(axis)]
    return laid_out_as(phases, concatenate(pieces, axis, dtype=dtype))
