"""What several families need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._registry import Tensor


def widened(x: Tensor) -> Tensor:
    """float16 is worked on in float32, and rounded once."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def like(model: Tensor, x: Tensor) -> Tensor:
    return x.astype(model.dtype, copy=False)


def along(axis: int, x: Tensor, rank: int) -> Tensor:
    """A vector, as an array of that rank that runs along the axis."""
    return x.reshape([x.size if other == axis % rank else 1 for other in range(rank)])


def sliced(x: Tensor, axis: int, key: slice | int) -> Tensor:
    return x[*[slice(None)] * normalize_axis_index(axis, x.ndim), key, ...]


def as_matrix(x: Tensor, axis: int) -> Tensor:
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def lowest(dtype: np.dtype[Any]) -> Any:
    return -math.inf if dtype.kind == "f" else False if dtype.kind == "b" else np.iinfo(dtype).min


def highest(dtype: np.dtype[Any]) -> Any:
    return math.inf if dtype.kind == "f" else True if dtype.kind == "b" else np.iinfo(dtype).max


def flat_index(coordinates: Sequence[Any], shape: Sequence[int]) -> Any:
    index: Any = 0
    for coordinate, extent in zip(coordinates, shape, strict=True):
        index = index * extent + coordinate
    return index
