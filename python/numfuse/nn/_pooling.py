"""Pooling. This only spells out the options: the engine checks them."""

from typing import Any

from .. import _core
from .._core import ndarray
from ._layer import real_array
from ._options import Padding, Steps, Window, per_axis, window


def _pool(x: ndarray, size: Steps, stride: Steps | None, padding: Padding, dilation: Steps) -> tuple[list[int], Window]:
    rank = x.ndim - 2
    sizes = per_axis("size", size, rank) if rank > 0 else []
    return sizes, window(rank, sizes if stride is None else stride, padding, dilation)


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
    return _core.max_pool(x, *_pool(x, size, stride, padding, dilation), bool(ceil_mode))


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
    x = real_array("avg_pool", x)
    return _core.avg_pool(x, *_pool(x, size, stride, padding, dilation), bool(ceil_mode), bool(count_padding))
