"""Boxes: pooling over them, and choosing among them."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from ... import _core
from .._bounds import positions
from .._limits import checked_shape
from .._registry import Ints, Known, Tensor, operator, require
from ._common import like, widened


@operator("MaxRoiPool")
def max_roi_pool(x: Tensor, rois: Tensor, *, pooled_shape: Ints, spatial_scale: float) -> Tensor:
    """Pools the last axis and puts the result in front of the other, twice. An empty bin gives 0."""
    require(x.ndim == 4 and rois.shape[1:] == (5,), f"rois of shape {rois.shape} do not fit X of shape {x.shape}")
    require(len(pooled_shape) == 2, f"pooled_shape must have 2 entries, not {pooled_shape}")
    scaled = widened(rois)[:, 1:] * spatial_scale
    corners = np.trunc(scaled + np.copysign(0.5, scaled)).T[..., None, None, None, None]
    y = x.take(positions(rois[:, 0], len(x), 0), 0, mode="clip")
    for number, bins in enumerate(checked_shape(pooled_shape)[::-1]):
        start = corners[number]
        step = np.maximum(corners[2 + number] - start + 1, 1) / bins
        at, places = _core.arange(bins, dtype=step.dtype)[:, None, None], _core.arange(y.shape[-1])
        is_inside = (places >= start + np.floor(at * step)) & (places < start + np.ceil((at + 1) * step))
        y = np.where(is_inside, y[:, :, None], -math.inf).max(-1)
    return like(x, np.where(y == -math.inf, 0, y))


def _survivors(low: Tensor, high: Tensor, ranked: Tensor, threshold: float) -> Iterator[int]:
    areas = (high - low).prod(1)
    while len(ranked):
        best, ranked = ranked[0], ranked[1:]
        yield best
        shared = np.maximum(np.minimum(high[best], high[ranked]) - np.maximum(low[best], low[ranked]), 0).prod(1)
        ranked = ranked[~(shared / (areas[best] + areas[ranked] - shared) > threshold)]


@operator("NonMaxSuppression")
def suppress(
    boxes: Known,
    scores: Known,
    most: int | None = None,
    overlap: float | None = None,
    least: float | None = None,
    *,
    center_point_box: int,
) -> Tensor:
    """Each choice depends on the last, so it runs on the host."""
    fits = scores.ndim == 3 and boxes.shape == (len(scores), scores.shape[2], 4)
    require(fits, f"boxes of shape {boxes.shape} do not fit scores of shape {scores.shape}")
    (first, second), scores = np.split(_core.asnumpy(boxes), 2, 2), _core.asnumpy(scores)
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    low, high = np.minimum(first, second), np.maximum(first, second)
    chosen = []
    for image, kind in np.ndindex(scores.shape[:2]):
        ranked = np.argsort(-scores[image, kind], stable=True)
        ranked = ranked if least is None else ranked[scores[image, kind, ranked] > least]
        survivors = _survivors(low[image], high[image], ranked, overlap or 0)
        chosen += [(image, kind, box) for box in itertools.islice(survivors, max(most or 0, 0))]
    return np.array(chosen, np.int64).reshape(-1, 3)
