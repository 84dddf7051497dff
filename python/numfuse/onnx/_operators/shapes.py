"""Constants, shapes, and the operators that only move elements."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ... import _core
from .._limits import checked_shape
from .._registry import Ints, Known, Tensor, choose, one_of, operator, require
from .._values import suits_host
from ._common import as_matrix, like, sliced, widened


@operator("Constant")
def constant(**forms: Any) -> Tensor:
    require(len(forms) == 1, "it needs exactly one attribute")
    ((form, value),) = forms.items()
    if "string" in form:
        raise NotImplementedError("numfuse has no arrays of type STRING")
    return value if form.endswith("value") else np.array(value, np.float32 if "float" in form else np.int64)


@operator("ConstantOfShape")
def constant_of_shape(shape: Ints, *, value: Tensor = None) -> Tensor:
    return np.broadcast_to(np.float32(0) if value is None else value.reshape(()), checked_shape(shape))


@operator("Range")
def arithmetic_range(start: Known, limit: Known, delta: Known, *, stash_type: int = 1) -> Tensor:
    first, last, step = (bound.item() for bound in (start, limit, delta))
    require(step != 0 and math.isfinite((last - first) / step), f"no range goes from {first} to {last} by {step}")
    reach = -((first - last) // step) if isinstance(step, int) else math.ceil((last - first) / step)
    (count,) = checked_shape([max(reach, 0)])
    arange: Any = np.arange if suits_host(count, start.dtype) else _core.arange
    return like(start, first + arange(count, dtype=widened(start).dtype) * step)


@operator("EyeLike")
def eye_like(x: Known, *, k: int, dtype: np.dtype[Any] | None = None) -> Tensor:
    require(x.ndim == 2, f"the input must be a matrix, not of shape {x.shape}")
    return (_core.arange(x.shape[1]) - _core.arange(x.shape[0])[:, None] == k).astype(dtype or x.dtype)


@operator("Identity")
def identity(value: Known) -> Any:
    return value


@operator("Shape")
def shape_of(x: Known, *, start: int = 0, end: int | None = None) -> Tensor:
    return np.array(x.shape[start:end], np.int64)


@operator("Size")
def size_of(x: Known) -> Tensor:
    return np.int64(x.size)


@operator("Reshape", host=True)
def reshape(x: Tensor, shape: Ints, *, allowzero: int = 0) -> Tensor:
    require(allowzero or 0 not in shape[x.ndim :], f"shape {shape} copies a dimension that {x.shape} lacks")
    return x.reshape([x.shape[axis] if extent == 0 and not allowzero else extent for axis, extent in enumerate(shape)])


@operator("Flatten", host=True)
def flatten(x: Tensor, *, axis: int) -> Tensor:
    return as_matrix(x, axis if axis == x.ndim else normalize_axis_index(axis, x.ndim))


@operator("Squeeze", host=True)
def squeeze(x: Tensor, axes: Ints | None = None) -> Tensor:
    return np.squeeze(x, None if axes is None else tuple(axes))


@operator("Unsqueeze", host=True)
def unsqueeze(x: Tensor, axes: Ints) -> Tensor:
    return np.expand_dims(x, tuple(axes))


@operator("Transpose", host=True)
def transpose(x: Tensor, *, perm: Ints | None = None) -> Tensor:
    return x.transpose(perm)


@operator("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    require(x.ndim == 4 and blocksize > 0, f"blocks of {blocksize} do not fit shape {x.shape}")
    (n, depth, height, width), b = x.shape, blocksize
    channels = depth // b**2
    if one_of("mode", mode, "DCR", "CRD") == "DCR":
        blocks = x.reshape(n, b, b, channels, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(n, channels, b, b, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, channels, height * b, width * b)


@operator("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    require(x.ndim == 4 and blocksize > 0, f"blocks of {blocksize} do not fit shape {x.shape}")
    (n, channels, height, width), b = x.shape, blocksize
    order = choose("mode", mode, {"DCR": (0, 3, 5, 1, 2, 4), "CRD": (0, 1, 3, 5, 2, 4)})
    blocks = x.reshape(n, channels, height // b, b, width // b, b).transpose(order)
    return blocks.reshape(n, channels * b**2, height // b, width // b)


@operator("Expand", host=True)
def expand(x: Tensor, shape: Ints) -> Tensor:
    return np.broadcast_to(x, checked_shape(np.broadcast_shapes(x.shape, checked_shape(shape))))


@operator("Tile")
def tile(x: Tensor, repeats: Ints) -> Tensor:
    require(len(repeats) == x.ndim, f"an input of shape {x.shape} needs {x.ndim} repeats, not {repeats}")
    checked_shape([extent * count for extent, count in zip(x.shape, repeats, strict=True)])
    return np.tile(x, repeats)


@operator("Concat", host=True)
def concatenate(*inputs: Tensor, axis: int) -> Tensor:
    return np.concatenate(inputs, axis)


def pieces(x: Tensor, axis: int, sizes: Ints) -> list[Tensor]:
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    require(sum(sizes) == extent and min(sizes, default=0) >= 0, f"cannot split a size of {extent} into {sizes}")
    return [sliced(x, axis, slice(*ends)) for ends in itertools.pairwise(itertools.accumulate(sizes, initial=0))]


@operator("Split", host=True)
def split(x: Tensor, split: Ints | None = None, *, axis: int, outputs: int, num_outputs: int | None = None) -> Any:
    require(num_outputs in (None, outputs), f"num_outputs is {num_outputs}, but there are {outputs} outputs")
    if not split:
        extent = x.shape[normalize_axis_index(axis, x.ndim)]
        most = -(-extent // outputs)
        split = [min(most, max(extent - most * place, 0)) for place in range(outputs)]
    return tuple(pieces(x, axis, split))


@operator("Slice", host=True)
def cut(x: Tensor, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints | None = None) -> Tensor:
    chosen = normalize_axis_tuple(range(len(starts)) if axes is None else axes, x.ndim)
    steps = steps or [1] * len(starts)
    require(len(starts) == len(ends) == len(chosen) == len(steps), "starts, ends, axes and steps differ in length")
    for axis, start, end, step in zip(chosen, starts, ends, steps, strict=True):
        x = sliced(x, axis, slice(max(start, -x.shape[axis]), end, step))
    return x


@operator("Pad")
def pad(x: Tensor, pads: Ints, value: Tensor = None, axes: Ints | None = None, *, mode: str) -> Tensor:
    chosen = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
    require(len(pads) == 2 * len(chosen), f"{len(chosen)} axes need {2 * len(chosen)} pads, not {pads}")
    widths = [(0, 0)] * x.ndim
    for axis, before, after in zip(chosen, pads, pads[len(chosen) :], strict=False):
        widths[axis] = before, after
    shape = checked_shape([extent + sum(ends) for extent, ends in zip(x.shape, widths, strict=True)])
    for axis, (before, after) in enumerate(widths):
        x = sliced(x, axis, slice(max(-before, 0), max(x.shape[axis] + min(after, 0), 0)))
    widths = [(max(before, 0), max(after, 0)) for before, after in widths]
    if one_of("mode", mode, "constant", "reflect", "edge", "wrap") != "constant":
        return np.pad(x, widths, mode)  # type: ignore[call-overload]
    fill = 0 if value is None or np.size(value) == 0 else np.reshape(value, ())
    return _core.full(shape, fill, x.dtype) if x.size == 0 else np.pad(x, widths, constant_values=fill)


@operator("Trilu")
def triangle(x: Tensor, k: int = 0, *, upper: int) -> Tensor:
    require(x.ndim >= 2, f"the input must have at least 2 dimensions, not shape {x.shape}")
    return np.triu(x, k) if upper else np.tril(x, k)
