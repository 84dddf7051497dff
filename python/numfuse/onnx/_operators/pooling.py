"""Pools over windows and over whole images."""

import functools
import math
from typing import Any

import numpy as np

from ... import _core
from ..._core import max_of_taps, min_of_taps, sum_of_taps, windows
from .._limits import MOST_ON_HOST, checked_shape
from .._registry import Ints, Tensor, operator, require
from .._values import on_device
from ._common import flat_index, like, lowest, widened
from ._windows import Window, per_axis, slide
from .indexing import scatter_elements


def _space(x: Tensor) -> tuple[int, ...]:
    require(x.ndim >= 2, f"the input must have shape (N, C, ...), not {x.shape}")
    return tuple(range(2, x.ndim))


def _pool(fold: Any, x: Tensor, window: Window, fill: Any) -> Tensor:
    return fold(windows(x, window.axes, fill), len(window.axes))


def _winners(x: Tensor, y: Tensor, window: Window, is_column_major: bool) -> Tensor:
    """The place in all of `x` of each window's first greatest element."""
    places = windows(_core.arange(x.size).reshape(x.shape), window.axes, x.size)
    taps = windows(x, window.axes, lowest(x.dtype))
    first = min_of_taps(_core.where((taps == y) | (taps != taps), places, x.size), len(window.axes))
    if not is_column_major:
        return first
    extents = x.shape[2:]
    coordinates = [first // math.prod(extents[axis + 1 :]) % extent for axis, extent in enumerate(extents)]
    return first - first % math.prod(extents) + flat_index(coordinates[::-1], extents[::-1])


@operator("MaxPool")
def max_pool(x: Tensor, *, outputs: int, storage_order: int = 0, **steps: Any) -> Tensor:
    window = slide(x.shape[2:], **steps)
    y = _pool(max_of_taps, x, window, lowest(x.dtype))
    return (y, _winners(x, y, window, bool(storage_order))) if outputs > 1 else y


@operator("AveragePool")
def average_pool(x: Tensor, *, count_include_pad: int, **steps: Any) -> Tensor:
    window = slide(x.shape[2:], **steps)
    counts = []
    for axis, (before, after) in zip(window.axes, window.padding, strict=True):
        checked_shape([axis.windows, axis.taps], "the table of taps", MOST_ON_HOST)
        places = np.arange(axis.windows)[:, None] * axis.stride + np.arange(axis.taps) * axis.dilation - before
        low, high = (-before, axis.extent + after) if count_include_pad else (0, axis.extent)
        count = ((places >= low) & (places < high)).sum(axis=1)
        counts.append(count[:1] if (count == count[0]).all() else count)
    total = _pool(sum_of_taps, widened(x), window, 0)
    return like(x, total / on_device(like(total, functools.reduce(np.multiply, np.ix_(*counts)))))


@operator("LpPool")
def norm_pool(x: Tensor, *, p: int, **steps: Any) -> Tensor:
    require(p > 0, f"p must be positive, not {p}")
    return like(x, _pool(sum_of_taps, np.abs(widened(x)) ** p, slide(x.shape[2:], **steps), 0) ** (1 / p))


@operator("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return x.mean(_space(x), keepdims=True)


@operator("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return x.max(_space(x), keepdims=True)


@operator("GlobalLpPool")
def global_norm_pool(x: Tensor, *, p: int) -> Tensor:
    require(p > 0, f"p must be positive, not {p}")
    return like(x, (np.abs(widened(x)) ** p).sum(_space(x), keepdims=True) ** (1 / p))


@operator("MaxUnpool")
def max_unpool(
    x: Tensor,
    indices: Tensor,
    output_shape: Ints | None = None,
    *,
    kernel_shape: Ints,
    strides: Ints | None = None,
    pads: Ints | None = None,
) -> Tensor:
    rank = len(_space(x))
    pads = per_axis("pads", pads, 2 * rank, 0)
    steps = per_axis("strides", strides, rank, 1), per_axis("kernel_shape", kernel_shape, rank, 1)
    extents = [
        (extent - 1) * stride + taps - before - after
        for extent, stride, taps, before, after in zip(x.shape[2:], *steps, pads[:rank], pads[rank:], strict=True)
    ]
    shape = checked_shape(output_shape or [*x.shape[:2], *extents])
    zeros = _core.zeros(math.prod(shape), x.dtype)
    return scatter_elements(zeros, indices.reshape(-1), x.reshape(-1), axis=0).reshape(shape)
