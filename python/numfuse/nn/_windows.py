"""Windows that slide over the last axes of an array, and the way back from them to its elements."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._composing import cut, with_extent
from .._core import ndarray

# Up to this many taps are folded by a map, which is vectorised across the windows and fuses with anything.
_MOST_UNROLLED = 27
# The CPU's loops are slow over an axis of a few elements, so a block of up to this many is made a place at a time.
_MOST_PLACES = 9


class Axis(NamedTuple):
    """Window `i` has the elements `i * stride + tap * dilation - before`, where there are such."""

    extent: int
    windows: int
    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0

    @property
    def reach(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def lead(self) -> int:
        """How many windows after its own a block of `stride` elements can be in."""
        return (self.before + self.stride - 1) // self.stride

    def turned(self) -> "Axis":
        """For each such block, the windows that it can be in."""
        lag = (self.reach - 1 - self.before) // self.stride
        return Axis(self.windows, -(-self.extent // self.stride), lag + self.lead + 1, before=lag)


def _memory_order(x: ndarray) -> list[int]:
    return sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))


def _turned_back(x: ndarray, order: list[int]) -> ndarray:
    return x.transpose([order.index(axis) for axis in range(x.ndim)])


def _padded(x: ndarray, axes: Sequence[Axis], fill: Any) -> ndarray:
    """It is joined in C order, since a thin border says nothing of how its axes should lie."""
    order = _memory_order(x)
    x = x.transpose(order)
    for position, axis in enumerate(axes, x.ndim - len(axes)):
        after = max((axis.windows - 1) * axis.stride + axis.reach - axis.before - axis.extent, 0)
        if axis.before or after:
            along = order.index(position)
            first, last = (
                _core.full_like(x, fill, order="C", shape=with_extent(x.shape, along, n)) for n in (axis.before, after)
            )
            x = _core.concatenate([first, x, last], along)
    return _turned_back(x, order)


def windows(x: ndarray, axes: Sequence[Axis], fill: Any) -> ndarray:
    """A view with the taps' axes first, and then those of `x` with one position for each window."""
    first = x.ndim - len(axes)
    x = _padded(x, axes, fill)
    steps = list(zip(axes, x.strides[first:], strict=True))
    shape = *(axis.taps for axis in axes), *x.shape[:first], *(axis.windows for axis in axes)
    strides = *(a.dilation * step for a, step in steps), *x.strides[:first], *(a.stride * step for a, step in steps)
    return _core.strided(x, shape, strides) if x.size else _core.empty_like(x, shape=shape)


def fold(op: Any, values: ndarray, rank: int) -> Any:
    """Folds the first `rank` axes."""
    taps = values.shape[:rank]
    if math.prod(taps) > _MOST_UNROLLED:
        return op.reduce(values, axis=tuple(range(rank)))
    return functools.reduce(op, [values[tap] for tap in np.ndindex(taps)]).copy("K")


def in_blocks(values: ndarray, axes: Sequence[Axis], fill: Any) -> ndarray:
    """For one value a window, a view of those that bear on each element.

    Its axes are the windows that a block can be in, then the leading ones, then a block's number and 1 for each axis.
    """
    view = windows(values, [axis.turned() for axis in axes], fill)
    return view[..., *[slice(None), None] * len(axes)]


def places(axes: Sequence[Axis], leading: int) -> list[NDArray[np.intp]]:
    """For each axis, an array that broadcasts to `in_blocks`: how far each element is from its window's start."""
    rank = len(axes)
    found = []
    for position, axis in enumerate(axes):
        taps = axis.turned().taps
        starts = (np.arange(taps)[::-1] - axis.lead) * axis.stride + axis.before
        shape = [1] * (3 * rank + leading)
        shape[position], shape[rank + leading + 2 * position + 1] = taps, axis.stride
        found.append((starts[:, None] + np.arange(axis.stride)).reshape(shape))
    return found


def _by_places(blocks: ndarray, within: list[int]) -> ndarray:
    """The same values, joined from one piece for each position along these short axes."""
    if not within:
        return blocks
    axis = within[0]
    pieces = [_by_places(cut(blocks, axis, i, i + 1), within[1:]) for i in range(blocks.shape[axis])]
    return _core.concatenate(pieces, axis)


def from_blocks(blocks: ndarray, axes: Sequence[Axis], like: ndarray) -> ndarray:
    """Joins each axis's blocks, in an array with the shape and the memory order of `like`."""
    first = like.ndim - len(axes)
    extents = [(n, 1) for n in like.shape[:first]] + [(axis.turned().windows, axis.stride) for axis in axes]
    order = _memory_order(like)
    pairs = blocks[*[slice(None), None] * first].transpose([2 * i + j for i in order for j in (0, 1)])
    pairs = _core.broadcast_to(pairs, [n for i in order for n in extents[i]]).copy()
    if like.device == "cpu" and math.prod(axis.stride for axis in axes) <= _MOST_PLACES:
        pairs = _by_places(pairs, [i for i in range(1, pairs.ndim, 2) if pairs.shape[i] > 1])
    joined = pairs.reshape([math.prod(extents[i]) for i in order])
    return _turned_back(joined, order)[*map(slice, like.shape)]
