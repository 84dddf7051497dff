"""Convolution and its two backward passes. This only spells out the options: the engine checks them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from numfuse import _core
from numfuse._core import ndarray

from ._options import Padding, Steps, Window, window


def conv(
    x: Any, w: Any, *, stride: Steps = 1, padding: Padding = 0, dilation: Steps = 1, groups: SupportsIndex = 1
) -> ndarray:
    """Slides the filters `w`, of shape (K, C / groups, ...), over `x`, of shape (N, C, ...), without flipping them.

    There are 1 to 3 spatial axes. `stride`, `dilation` and `padding` are each one integer, or one for each axis, and
    an axis's padding may be a pair (before, after). The result has shape (N, K, ...), and the memory order of `x`.
    """
    return _core.conv(x, w, _window(x, stride, padding, dilation), groups)


def conv_input_grad(
    dy: Any,
    w: Any,
    x_shape: Sequence[SupportsIndex],
    *,
    stride: Steps = 1,
    padding: Padding = 0,
    dilation: Steps = 1,
    groups: SupportsIndex = 1,
) -> ndarray:
    """The gradient of `(conv(x, w, ...) * dy).sum()` by `x`, also known as a transposed convolution."""
    return _core.conv_input_grad(dy, w, x_shape, _window(dy, stride, padding, dilation), groups)


def conv_weight_grad(
    x: Any,
    dy: Any,
    w_shape: Sequence[SupportsIndex],
    *,
    stride: Steps = 1,
    padding: Padding = 0,
    dilation: Steps = 1,
    groups: SupportsIndex = 1,
) -> ndarray:
    """The gradient of `(conv(x, w, ...) * dy).sum()` by `w`."""
    return _core.conv_weight_grad(x, dy, w_shape, _window(x, stride, padding, dilation), groups)


def _window(image: Any, stride: Steps, padding: Padding, dilation: Steps) -> Window:
    return window((image.ndim if isinstance(image, ndarray) else np.ndim(image)) - 2, stride, padding, dilation)
