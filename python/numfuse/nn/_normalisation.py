"""Batch and layer normalisation."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .._core import ndarray
from .._host import untraced
from ._layer import floats, rounded_like, widened, with_gradient

_sqrt = _core.ufuncs["sqrt"]


class _Statistics:
    def __init__(self, x: ndarray, axes: tuple[int, ...], eps: float) -> None:
        x = widened(x)
        self.mean = x.mean(axes, keepdims=True)
        centred = x - self.mean
        self.var = (centred * centred).mean(axes, keepdims=True)
        self.gain: ndarray = 1 / _sqrt(self.var + eps)

    def standardise(self, x: ndarray) -> ndarray:
        return (x - self.mean) * self.gain


def _normalise(
    x: ndarray, scale: ndarray, bias: ndarray, axes: tuple[int, ...], eps: float
) -> tuple[ndarray, _Statistics]:
    """The backward pass keeps only `x` and the statistics, and needs two sums before it can start."""
    constant = _Statistics(untraced(x), axes, eps)
    count = math.prod(x.shape[axis] for axis in axes) or 1

    def forward(x: ndarray, scale: ndarray, bias: ndarray) -> ndarray:
        return rounded_like(x, constant.standardise(x) * scale + bias)

    def backward(g: ndarray, y: ndarray, x: ndarray, scale: ndarray, bias: ndarray) -> tuple[ndarray, ...]:
        statistics = _Statistics(x, axes, eps) if _core.is_traced(x) else constant
        g, standard = widened(g), statistics.standardise(x)
        is_per_group = all(scale.shape[axis] == 1 for axis in axes)
        inner, gain = (g, statistics.gain * scale) if is_per_group else (g * scale, statistics.gain)
        total, moment = inner.sum(axes, keepdims=True), (inner * standard).sum(axes, keepdims=True)
        dx = (inner - total / count - standard * (moment / count)) * gain
        return (dx, moment, total) if is_per_group else (dx, g * standard, g)

    return with_gradient(forward, backward, x, scale, bias), constant


def _parameter(function: str, name: str, value: Any, x: ndarray, axes: tuple[int, ...], default: float = 0) -> ndarray:
    """An array with the extents that `x` has along these axes, as one that broadcasts to it."""
    dtype = widened(x).dtype
    if value is None:
        return _core.full((1,) * x.ndim, default, dtype, device=x.device)
    array = floats(function, value, x.device)
    shape = tuple(x.shape[axis] for axis in axes)
    if array.shape != shape:
        raise ValueError(f"{function}: x of shape {x.shape} needs a {name} of shape {shape}, not {array.shape}")
    return array.astype(dtype, copy=False).reshape([x.shape[axis] if axis in axes else 1 for axis in range(x.ndim)])


def layer_norm(
    x: Any, scale: Any = None, bias: Any = None, *, axis: int | tuple[int, ...] = -1, eps: float = 1e-5
) -> ndarray:
    """Gives `x` mean 0 and variance 1 along the axes, and applies `scale` and `bias`, which have just those axes."""
    x = floats("layer_norm", x)
    axes = tuple(sorted(normalize_axis_tuple(axis, x.ndim)))
    scale, bias = _parameter("layer_norm", "scale", scale, x, axes, 1), _parameter("layer_norm", "bias", bias, x, axes)
    return _normalise(x, scale, bias, axes, eps)[0]


def batch_norm(
    x: Any,
    scale: Any = None,
    bias: Any = None,
    mean: Any = None,
    var: Any = None,
    *,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> ndarray:
    """Normalises each channel of `x`, of shape (N, C, ...), and applies `scale` and `bias`. The others have shape (C,).

    It uses the given `mean` and `var`, or the batch's own if there are none. With `training` it uses the batch's own,
    and moves the given ones in place by `momentum` of the way towards its mean and its unbiased variance.
    """
    x = floats("batch_norm", x)
    if x.ndim < 2:
        raise ValueError(f"batch_norm: x must have shape (N, C, ...), not {x.shape}")
    if (mean is None) != (var is None):
        raise ValueError("batch_norm: give both mean and var, or neither")
    given = {"scale": (scale, 1), "bias": (bias, 0), "mean": (mean, 0), "var": (var, 1)}
    scale, bias, centre, spread = (
        _parameter("batch_norm", name, value, x, (1,), default) for name, (value, default) in given.items()
    )
    if mean is not None and not training:
        return rounded_like(x, (x - centre) * (scale / _sqrt(spread + eps)) + bias)

    count = x.size // (x.shape[1] or 1)
    if mean is not None:
        if not all(type(each) is ndarray and each.dtype.kind == "f" and each._writeable for each in (mean, var)):
            raise TypeError(
                "batch_norm: in training, mean and var must be numfuse arrays of floats that can be written"
            )
        if count < 2:
            raise ValueError(f"batch_norm: training needs two or more values a channel, but x has shape {x.shape}")
    y, batch = _normalise(x, scale, bias, (0, *range(2, x.ndim)), eps)
    if mean is not None:
        mean += momentum * (batch.mean.reshape(-1) - mean)
        var += momentum * (batch.var.reshape(-1) * (count / (count - 1)) - var)
    return y
