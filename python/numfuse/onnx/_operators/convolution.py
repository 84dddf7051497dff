"""Convolution, its transpose, and Col2Im."""

import math
from typing import Any

import numpy as np

from ... import _core, nn
from .._limits import checked_shape
from .._registry import Ints, Tensor, one_of, operator, require
from ._common import along
from ._windows import halves, per_axis, slide


def _channels_last(x: Tensor) -> Tensor:
    return np.moveaxis(np.moveaxis(x, 1, -1).astype(x.dtype, "C", copy=False), -1, 1) if x.ndim > 2 else x


def _packed_images(x: Tensor) -> Tensor:
    """Channels last are quicker on the CPU and on tensor cores. A result keeps the order, so it is changed once."""
    return _channels_last(x) if x.device == "cpu" or x.dtype == np.float16 else x


def packed_filters(w: Tensor) -> Tensor:
    """A GPU needs them in the order of the images, and the CPU reads them fastest in C order."""
    return w.astype(w.dtype, "C", copy=False) if w.device == "cpu" else _packed_images(w)


def _taps(x: Tensor, w: Tensor, kernel_shape: Ints | None) -> Ints:
    require(x.ndim == w.ndim, f"X of shape {x.shape} and W of shape {w.shape} differ in their number of dimensions")
    taps = list(w.shape[2:])
    require(kernel_shape in (None, taps), f"kernel_shape is {kernel_shape}, but W has shape {w.shape}")
    return taps


def with_bias(y: Tensor, bias: Tensor) -> Tensor:
    if bias is None:
        return y
    require(bias.shape == y.shape[1:2], f"{y.shape[1]} channels cannot take a bias of shape {bias.shape}")
    return y + along(1, bias, y.ndim)


@operator("Conv")
def conv(
    x: Tensor, w: Tensor, b: Tensor = None, *, group: int, kernel_shape: Ints | None = None, **steps: Any
) -> Tensor:
    axes, padding = slide(x.shape[2:], _taps(x, w, kernel_shape), **steps)
    strides, dilations = [axis.stride for axis in axes], [axis.dilation for axis in axes]
    return with_bias(
        nn.conv(_packed_images(x), w, stride=strides, padding=padding, dilation=dilations, groups=group), b
    )


@operator("ConvTranspose")
def conv_transpose(
    x: Tensor,
    w: Tensor,
    b: Tensor = None,
    *,
    group: int,
    auto_pad: str,
    kernel_shape: Ints | None = None,
    strides: Ints | None = None,
    dilations: Ints | None = None,
    pads: Ints | None = None,
    output_padding: Ints | None = None,
    output_shape: Ints | None = None,
) -> Tensor:
    """The whole result is computed, and then cut or extended."""
    taps = _taps(x, w, kernel_shape)
    rank, extents = len(taps), np.array(x.shape[2:], object)
    strides, dilations = per_axis("strides", strides, rank, 1), per_axis("dilations", dilations, rank, 1)
    whole = (extents - 1) * strides + (np.array(taps, object) - 1) * dilations + 1
    extended = whole + per_axis("output_padding", output_padding, rank, 0)
    if one_of("auto_pad", auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER").startswith("SAME") or output_shape:
        sizes = per_axis("output_shape", output_shape[-rank:], rank, 1) if output_shape else extents * strides
        starts = [halves(max(total, 0), auto_pad)[0] for total in extended - sizes]
    else:
        pads = per_axis("pads", pads, 2 * rank, 0)
        starts, sizes = pads[:rank], extended - pads[:rank] - pads[rank:]
    leading = len(x), w.shape[1] * group
    checked_shape([*leading, *sizes])
    y: Tensor = nn.conv_input_grad(
        _packed_images(x), w, checked_shape([*leading, *whole]), stride=strides, dilation=dilations, groups=group
    )
    y = y[..., *(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))]
    if y.shape[2:] != tuple(sizes):
        y = np.pad(y, [(0, 0), (0, 0), *((0, size - has) for size, has in zip(sizes, y.shape[2:], strict=True))])
    return with_bias(y, b)


@operator("Col2Im")
def columns_to_image(columns: Tensor, image_shape: Ints, block_shape: Ints, **steps: Any) -> Tensor:
    window = slide(checked_shape(image_shape), block_shape, **steps)
    fits = columns.ndim == 3 and columns.shape[1] % math.prod(block_shape) == 0
    require(fits and columns.shape[2] == math.prod(window.counts), f"shape {columns.shape} does not fit the blocks")
    leading = len(columns), columns.shape[1] // math.prod(block_shape)
    blocks = columns.reshape(*leading, *block_shape, *window.counts)
    extents = [extent + sum(ends) for extent, ends in zip(image_shape, window.padding, strict=True)]
    image = _core.zeros(checked_shape([*leading, *extents]), columns.dtype)
    for tap in np.ndindex(*block_shape):
        pairs = zip(tap, window.axes, strict=True)
        places = (slice(at * a.dilation, at * a.dilation + a.windows * a.stride, a.stride) for at, a in pairs)
        image[..., *places] += blocks[:, :, *tap]
    return image[..., *(slice(axis.before, axis.before + axis.extent) for axis in window.axes)]
