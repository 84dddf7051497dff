"""The operators that read an image at positions that are computed."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ... import _core
from .._bounds import positions
from .._limits import checked_shape
from .._registry import Ints, Tensor, one_of, operator, require
from ._common import along, flat_index, like, widened
from ._windows import slide
from .convolution import with_bias
from .resize import cubic

_Taps = list[tuple[Tensor, Tensor]]
"""For one axis, whole positions with their weights."""


def _taps(position: Tensor, mode: str = "linear") -> _Taps:
    if mode == "nearest":
        return [(np.rint(position), np.ones_like(position))]
    low = np.floor(position)
    share = position - low
    if mode == "linear":
        return [(low, 1 - share), (low + 1, share)]
    return [(low + step, cubic(np.abs(share - step), -0.75)) for step in (-1, 0, 1, 2)]


def _terms(x: Tensor, planes: Tensor, axes: Sequence[_Taps]) -> Iterator[Tensor]:
    """The weighted neighbours, which are zero outside the image. `planes` counts along the leading axes of `x`."""
    extents = x.shape[x.ndim - len(axes) :]
    for corner in itertools.product(*axes):
        places, weights = zip(*corner, strict=True)
        tests = ((place >= 0) & (place < extent) for place, extent in zip(places, extents, strict=True))
        offsets = flat_index([planes, *(place.astype(np.int64) for place in places)], (1, *extents))
        term = x.take(offsets, mode="clip") * functools.reduce(np.multiply, weights)
        yield np.where(functools.reduce(np.logical_and, tests), term, 0)


def _reflected(position: Tensor, low: float, high: float) -> Tensor:
    span = high - low
    return high - np.abs((position - low) % (2 * span) - span) if span else np.zeros_like(position)


@operator("GridSample")
def grid_sample(x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: int) -> Tensor:
    fits = x.ndim == grid.ndim > 2 and len(x) == len(grid) and grid.shape[-1] == x.ndim - 2
    require(fits, f"a grid of shape {grid.shape} does not fit X of shape {x.shape}")
    mode = one_of("mode", mode.removeprefix("bi"), "nearest", "linear", "cubic")
    one_of("padding_mode", padding_mode, "zeros", "border", "reflection")

    def confined(position: Tensor, extent: int) -> Tensor:
        if padding_mode == "reflection":
            position = _reflected(position, *((0, extent - 1) if align_corners else (-0.5, extent - 0.5)))
        return position if padding_mode == "zeros" else np.clip(position, 0, extent - 1)

    axes = []
    for number, extent in enumerate(x.shape[2:]):
        share = widened(grid)[:, None, ..., -1 - number] + 1
        position = share / 2 * (extent - 1) if align_corners else (share * extent - 1) / 2
        taps = _taps(position if mode == "cubic" else confined(position, extent), mode)
        axes.append([(confined(place, extent), weight) for place, weight in taps] if mode == "cubic" else taps)
    planes = _core.arange(math.prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * len(axes))
    return like(x, sum(_terms(x, planes, axes)))


@operator("DeformConv")
def deformable_conv(
    x: Tensor,
    w: Tensor,
    offset: Tensor,
    b: Tensor = None,
    mask: Tensor = None,
    *,
    group: int,
    offset_group: int,
    kernel_shape: Ints | None = None,
    **steps: Any,
) -> Tensor:
    window = slide(x.shape[2:], w.shape[2:], **steps)
    (batch, channels), rank, points = x.shape[:2], x.ndim - 2, (*window.taps, *window.counts)
    shape = batch, offset_group * math.prod(window.taps) * rank, *window.counts
    require(offset.shape == shape, f"offset must have shape {shape}, not {offset.shape}")
    require(w.shape[1] * group == channels, f"W of shape {w.shape} in {group} groups does not fit X of {x.shape}")
    shifts = widened(offset).reshape(batch, offset_group, 1, *window.taps, rank, *window.counts)
    axes = []
    for number, axis in enumerate(window.axes):
        taps = along(number, _core.arange(axis.taps) * axis.dilation - axis.before, 2 * rank)
        starts = along(rank + number, _core.arange(axis.windows) * axis.stride, 2 * rank)
        axes.append(_taps(like(shifts, taps + starts) + shifts[..., number, *[slice(None)] * rank]))
    planes = _core.arange(batch * channels).reshape(batch, offset_group, -1, *[1] * 2 * rank)
    columns: Tensor = sum(_terms(x, planes, axes))
    columns = like(x, columns if mask is None else columns * mask.reshape(batch, offset_group, 1, *points))
    y = w.reshape(group, len(w) // group, -1) @ columns.reshape(batch, group, -1, math.prod(window.counts))
    return with_bias(y.reshape(batch, len(w), *window.counts), b)


@operator("RoiAlign")
def roi_align(
    x: Tensor,
    rois: Tensor,
    images: Tensor,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Tensor:
    """The axes are the region, the channel, the two of the bin, and the two of the sample."""
    require(x.ndim == 4 and rois.shape == (images.size, 4), f"rois of shape {rois.shape} do not fit X of {x.shape}")
    centring = one_of(
        "coordinate_transformation_mode", coordinate_transformation_mode, "half_pixel", "output_half_pixel"
    )
    corners = (widened(rois) * spatial_scale - 0.5 * (centring == "half_pixel")).T[..., None, None, None, None, None]
    axes, counts = [], []
    for number, bins in enumerate(checked_shape([output_height, output_width])):
        start, extent = corners[1 - number], x.shape[2 + number]
        length = corners[3 - number] - start
        step = (length if centring == "half_pixel" else np.maximum(length, 1)) / bins
        count = np.full_like(step, sampling_ratio) if sampling_ratio > 0 else np.ceil(step)
        (most,) = checked_shape([sampling_ratio if sampling_ratio > 0 else int(count.max(initial=1))], "a bin")
        sample = along(4 + number, _core.arange(most, dtype=step.dtype), 6)
        bin_start = start + along(2 + number, _core.arange(bins, dtype=step.dtype), 6) * step
        position = bin_start + (sample + 0.5) * step / count
        is_near = (position >= -1) & (position <= extent)
        axes.append(_taps(np.where(is_near, np.clip(position, 0, extent - 1), -2)))
        counts.append((sample < count, np.maximum(count, 1)))
    planes = along(0, positions(images, len(x), 0), 6) * x.shape[1] + along(1, _core.arange(x.shape[1]), 6)
    (in_height, rows), (in_width, columns) = counts
    if one_of("mode", mode, "avg", "max") == "avg":
        total = np.where(in_height & in_width, sum(_terms(x, planes, axes)), 0).sum((4, 5))
        return like(x, total / (rows * columns)[..., 0, 0])
    peaks = np.where(in_height & in_width, functools.reduce(np.maximum, _terms(x, planes, axes)), -math.inf).max((4, 5))
    return like(x, np.where(peaks == -math.inf, 0, peaks))
