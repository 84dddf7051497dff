"""Pooling. Its gradient is one map over the input's elements, each of which looks at the windows that it is in."""

import functools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import ndarray
from .._host import untraced
from ._layer import floats, real_array, rounded_like, widened, with_gradient
from ._options import Padding, Steps, paddings, per_axis
from ._windows import Axis, fold, from_blocks, in_blocks, places, windows

_add, _maximum, _minimum = (_core.ufuncs[name] for name in ("add", "maximum", "minimum"))
_LEADING = 2


def _axes(
    name: str, x: ndarray, size: Steps, stride: Steps | None, padding: Padding, dilation: Steps, ceil_mode: bool
) -> list[Axis]:
    rank = x.ndim - _LEADING
    if not 1 <= rank <= 3:
        raise ValueError(f"{name}: x must have shape (N, C) and then 1 to 3 spatial axes, not {x.shape}")
    options = {"size": size, "stride": size if stride is None else stride, "dilation": dilation}
    steps = [per_axis(option, value, rank) for option, value in options.items()]
    if min(map(min, steps)) < 1:
        raise ValueError(f"{name}: size, stride and dilation must be positive, not {size}, {stride} and {dilation}")
    axes = []
    for extent, taps, step, gap, (before, after) in zip(
        x.shape[_LEADING:], *steps, paddings(padding, rank), strict=True
    ):
        axis = Axis(extent, 0, taps, step, gap, before)
        if min(before, after) < 0 or max(before, after) >= axis.reach:
            raise ValueError(f"{name}: padding {padding} must be from 0 to less than the window's reach, {axis.reach}")
        room = before + extent + after - axis.reach + (step - 1 if ceil_mode else 0)
        if room < 0 or extent == 0:
            raise ValueError(
                f"{name}: a window of size {size} does not fit x of shape {x.shape} with padding {padding}"
            )
        axes.append(axis._replace(windows=min(room, before + extent - 1) // step + 1))
    return axes


def _tap_numbers(axes: list[Axis]) -> NDArray[np.intp]:
    """Which tap each element is of each window that `in_blocks` gives it; if none, the number of taps."""
    numbers: Any = 0
    is_tap: Any = True
    for axis, place in zip(axes, places(axes, _LEADING), strict=True):
        numbers = numbers * axis.taps + place // axis.dilation
        is_tap = is_tap & (place >= 0) & (place < axis.reach) & (place % axis.dilation == 0)
    return np.where(is_tap, numbers, math.prod(axis.taps for axis in axes))


def max_pool(
    x: Any,
    size: Steps,
    *,
    stride: Steps | None = None,
    padding: Padding = 0,
    dilation: Steps = 1,
    ceil_mode: bool = False,
) -> ndarray:
    """The greatest element of each window of `x`, of shape (N, C, ...). Of those that tie, the first gets the gradient.

    The options are `conv`'s, but `stride` is `size` unless it is given. Padding never wins. With `ceil_mode`, a last
    window may hang over the end, so long as it does not start there.
    """
    x = real_array("max_pool", x)
    axes = _axes("max_pool", x, size, stride, padding, dilation, ceil_mode)
    rank = len(axes)
    lowest = -math.inf if x.dtype.kind == "f" else False if x.dtype == bool else np.iinfo(x.dtype).min
    taps = windows(untraced(x), axes, lowest)
    y: ndarray = fold(_maximum, taps, rank)
    if not _core.is_traced(x):
        return y

    count = math.prod(taps.shape[:rank])
    dtype = np.min_scalar_type(count + 1)
    numbers = _core.asarray(np.arange(count, dtype=dtype).reshape(*taps.shape[:rank], *[1] * x.ndim), device=x.device)
    winners = in_blocks(fold(_minimum, _core.where(taps < y, count, numbers), rank), axes, count + 1)

    def backward(g: ndarray, y: ndarray, x: ndarray) -> tuple[ndarray]:
        wins = winners == _core.asarray(_tap_numbers(axes), dtype, device=g.device)
        return (from_blocks(fold(_add, _core.where(wins, in_blocks(g, axes, 0), 0), rank), axes, x),)

    return _core.with_gradient(y, (x,), backward)


def _tap_counts(axis: Axis, after: int, counts_padding: bool) -> NDArray[np.intp]:
    """How many taps of each window are averaged."""
    positions = np.arange(axis.windows)[:, None] * axis.stride + np.arange(axis.taps) * axis.dilation - axis.before
    low, high = (-axis.before, axis.extent + after) if counts_padding else (0, axis.extent)
    return np.asarray(((positions >= low) & (positions < high)).sum(axis=1))


def avg_pool(
    x: Any,
    size: Steps,
    *,
    stride: Steps | None = None,
    padding: Padding = 0,
    dilation: Steps = 1,
    ceil_mode: bool = False,
    count_padding: bool = True,
) -> ndarray:
    """The mean of each window, with the options of `max_pool`. Padding counts as zeros, or else not at all.

    What hangs over the end in `ceil_mode` never counts.
    """
    x = floats("avg_pool", x)
    axes = _axes("avg_pool", x, size, stride, padding, dilation, ceil_mode)
    rank = len(axes)
    ends = paddings(padding, rank)
    counts = [_tap_counts(axis, after, count_padding) for axis, (_, after) in zip(axes, ends, strict=True)]
    divisor: Any = functools.reduce(operator.mul, np.ix_(*counts))
    is_even = divisor.min() == divisor.max()
    divisor = int(divisor.min()) if is_even else _core.asarray(divisor, widened(x).dtype, device=x.device)

    def forward(x: ndarray) -> ndarray:
        return rounded_like(x, fold(_add, windows(widened(x), axes, 0), rank) / divisor)

    def backward(g: ndarray, y: ndarray, x: ndarray) -> tuple[ndarray]:
        shares = in_blocks(widened(g) / divisor, axes, 0)
        is_tap = _tap_numbers(axes) < math.prod(axis.taps for axis in axes)
        if not is_tap.all():
            shares = _core.where(_core.asarray(is_tap, device=g.device), shares, 0)
        return (from_blocks(fold(_add, shares, rank), axes, x),)

    return with_gradient(forward, backward, x)
