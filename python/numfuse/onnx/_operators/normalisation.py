"""Normalisation by a batch's, a layer's, a group's or a neighbourhood's statistics."""

import functools
import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._registry import Tensor, operator, require
from ._common import like, widened


def _moments(x: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    mean = x.mean(axes, keepdims=True)
    return mean, np.square(x - mean).mean(axes, keepdims=True)


def _per_channel(x: Tensor, *parameters: Tensor) -> list[Tensor]:
    """Each has an extent for the channels, and before opset 9 may have them for the axes after."""
    for one in parameters:
        fits = one.ndim and one.shape == x.shape[1 : 1 + one.ndim]
        require(fits, f"a parameter of shape {one.shape} does not fit the channels of {x.shape}")
    return [like(x, one).reshape(*one.shape, *[1] * (x.ndim - 1 - one.ndim)) for one in parameters]


@operator("BatchNormalization")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    var: Tensor,
    *,
    epsilon: float,
    momentum: float,
    outputs: int,
    training_mode: int | None = None,
    spatial: int = 1,
) -> Tensor:
    wide = widened(x)[:, None] if x.ndim == 1 else widened(x)
    gain, shift, centre, spread = _per_channel(wide, scale, bias, mean, var)
    statistics: list[Tensor] = []
    if outputs > 1 if training_mode is None else training_mode:
        centre, spread = _moments(wide, (0, *range(2, wide.ndim)) if spatial else (0,))
        batch = [like(old, new.reshape(old.shape)) for old, new in ((mean, centre), (var, spread))]
        statistics = [
            old * momentum + new * (1 - momentum) for old, new in zip((mean, var), batch, strict=True)
        ] + batch
    return like(x, (wide - centre) * (gain / np.sqrt(spread + epsilon)) + shift).reshape(x.shape), *statistics


@operator("LayerNormalization")
def layer_norm(x: Tensor, scale: Tensor, bias: Tensor = None, *, axis: int, epsilon: float, stash_type: int) -> Tensor:
    wide = widened(x)
    mean, var = _moments(wide, tuple(range(normalize_axis_index(axis, x.ndim), x.ndim)))
    gain = 1 / np.sqrt(var + epsilon)
    y = like(x, (wide - mean) * gain) * np.broadcast_to(scale, x.shape)
    y = y if bias is None else y + np.broadcast_to(bias, x.shape)
    return y, mean.astype(np.float32, copy=False), gain.astype(np.float32, copy=False)


@operator("GroupNormalization")
def group_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int, stash_type: int = 1
) -> Tensor:
    fits = x.ndim >= 2 and num_groups > 0 and x.shape[1] % num_groups == 0
    require(fits, f"the channels of {x.shape} cannot be split into {num_groups} groups")
    channels = x.shape[1] // num_groups
    groups = widened(x).reshape(len(x), num_groups, channels, math.prod(x.shape[2:]))
    mean, var = _moments(groups, (2, 3))
    # Opset 18 has them for each group, and later ones for each channel.
    scale, bias = (one.reshape(num_groups, 1 if one.size == num_groups else channels, 1) for one in (scale, bias))
    return like(x, (groups - mean) * (scale / np.sqrt(var + epsilon)) + bias).reshape(x.shape)


@operator("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    wide = widened(x)
    gain, shift = _per_channel(wide, scale, bias)
    mean, var = _moments(wide, tuple(range(2, x.ndim)))
    return like(x, (wide - mean) * (gain / np.sqrt(var + epsilon)) + shift)


@operator("LpNormalization")
def unit_norm(x: Tensor, *, axis: int, p: int) -> Tensor:
    require(p in (1, 2), f"p must be 1 or 2, not {p}")
    wide = widened(x)
    norm = np.abs(wide).sum(axis, keepdims=True) if p == 1 else np.sqrt(np.square(wide).sum(axis, keepdims=True))
    return like(x, np.where(norm == 0, 0, wide / norm))


@operator("LRN")
def local_response(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    require(size > 0 and x.ndim >= 2, f"size {size} must be positive, and shape {x.shape} must have channels")
    channels = x.shape[1]
    before, after = min((size - 1) // 2, channels), min(size // 2, channels)
    squares = np.pad(np.square(widened(x)), [(0, 0), (before, after), *[(0, 0)] * (x.ndim - 2)])
    total = functools.reduce(np.add, (squares[:, start : start + channels] for start in range(before + after + 1)))
    return like(x, x / (bias + alpha / size * total) ** beta)
