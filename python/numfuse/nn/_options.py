"""The options of a sliding window, spelt out for each spatial axis."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

Steps: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Padding: TypeAlias = SupportsIndex | Sequence[Steps]
Window: TypeAlias = list[tuple[int, int, int, int]]


def _spread(name: str, value: Any, count: int, things: str) -> Sequence[Any]:
    if isinstance(value, str):
        raise TypeError(f"{name} must be made of integers, not {value!r}")
    if isinstance(value, int) or not np.iterable(value):
        return (value,) * count
    values = tuple(value)
    if len(values) != count:
        raise ValueError(f"{name} must be one integer, or one for each of the {count} {things}, not {value!r}")
    return values


def per_axis(name: str, value: Steps, rank: int) -> list[int]:
    return [operator.index(each) for each in _spread(name, value, rank, "spatial axes")]


def _paddings(padding: Padding, rank: int) -> list[tuple[int, int]]:
    """For each axis, the padding before it and after it."""
    pairs = [
        _spread("an axis's padding", each, 2, "ends") for each in _spread("padding", padding, rank, "spatial axes")
    ]
    return [(operator.index(before), operator.index(after)) for before, after in pairs]


def window(rank: int, stride: Steps, padding: Padding, dilation: Steps) -> Window:
    """For each axis, its stride, its dilation, and its padding before and after."""
    if rank < 1:
        return []
    steps = zip(per_axis("stride", stride, rank), per_axis("dilation", dilation, rank), strict=True)
    return [(*step, *ends) for step, ends in zip(steps, _paddings(padding, rank), strict=True)]
