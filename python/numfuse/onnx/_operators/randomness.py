"""Random tensors, drawn on the host. A node with a seed gives the same numbers on each run."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ... import _core
from .._limits import MOST_ON_HOST, checked_shape
from .._registry import Ints, Known, Tensor, operator, require
from ._common import like, widened

_DType: TypeAlias = np.dtype[Any] | None


def _draw(distribution: str, shape: Sequence[int], seed: float | None) -> Tensor:
    if seed is None:
        require(not _core.is_exporting(), "random numbers without a seed cannot be exported")
        _core.zeros(1).item()  # A look at a value tells `fuse` that this run cannot be replayed.
    generator = np.random.RandomState(None if seed is None else int(seed) % 2**32)
    return _core.asarray(getattr(generator, distribution)(size=checked_shape(shape, most=MOST_ON_HOST)))


@operator("RandomUniform", random=True)
def uniform(*, shape: Ints, dtype: _DType, low: float, high: float, seed: float | None = None) -> Tensor:
    return (low + (high - low) * _draw("uniform", shape, seed)).astype(dtype)


@operator("RandomNormal", random=True)
def normal(*, shape: Ints, dtype: _DType, mean: float, scale: float, seed: float | None = None) -> Tensor:
    return (mean + scale * _draw("normal", shape, seed)).astype(dtype)


@operator("RandomUniformLike", random=True)
def uniform_like(x: Known, *, dtype: _DType = None, **options: Any) -> Tensor:
    return uniform(shape=x.shape, dtype=dtype or x.dtype, **options)


@operator("RandomNormalLike", random=True)
def normal_like(x: Known, *, dtype: _DType = None, **options: Any) -> Tensor:
    return normal(shape=x.shape, dtype=dtype or x.dtype, **options)


@operator("Bernoulli", random=True)
def bernoulli(chance: Tensor, *, dtype: _DType = None, seed: float | None = None) -> Tensor:
    return (_draw("uniform", chance.shape, seed) < chance).astype(dtype or chance.dtype)


@operator("Multinomial", random=True)
def multinomial(logits: Tensor, *, dtype: _DType, sample_size: int, seed: float | None = None) -> Tensor:
    require(logits.ndim == 2, f"the input must have shape (batch, classes), not {logits.shape}")
    totals = np.exp(widened(logits) - logits.max(1, keepdims=True)).cumsum(1)
    targets = _draw("uniform", (len(logits), sample_size), seed) * totals[:, -1:]
    return (totals[:, None, :-1] <= targets[..., None]).sum(2).astype(dtype)


@operator("Dropout", random=True)
def dropout(
    x: Tensor, ratio: float | None = None, is_training: bool | None = None, *, opset: int, seed: int | None = None
) -> tuple[Tensor, Tensor]:
    ratio = 0.5 if ratio is None else ratio
    if not is_training or ratio == 0:
        return x, _core.ones(x.shape, bool if opset >= 10 else x.dtype)
    require(0 <= ratio < 1, f"ratio must be from 0 to less than 1, not {ratio}")
    is_kept = _draw("uniform", x.shape, seed) >= ratio
    return like(x, x * is_kept * (1 / (1 - ratio))), is_kept
