"""Linear quantisation. Sums of products are formed in floats that are wide enough to be exact."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._registry import Tensor, operator, require
from .._values import dtype_of
from ._common import along, like, sliced, widened
from .convolution import conv, with_bias

# float32 holds any sum of this many products of bytes.
_MOST_EXACT_TERMS = 256


def _spread(parameter: Tensor, x: Tensor, axis: int, block_size: int) -> Tensor:
    """A scale or zero point for the tensor, for each place along the axis, or for each block along it."""
    if parameter.size == 1:
        return parameter.reshape([1] * x.ndim)
    extent = x.shape[normalize_axis_index(axis, x.ndim)]
    if block_size > 0:
        return sliced(np.repeat(parameter, min(block_size, extent), axis), axis, slice(extent))
    require(parameter.shape == (extent,), f"axis {axis} of {x.shape} cannot take a parameter of {parameter.shape}")
    return along(axis, parameter, x.ndim)


def _saturated(steps: Tensor, zero: Tensor, dtype: np.dtype[Any]) -> Tensor:
    whole = np.rint(widened(steps))
    return np.clip(whole if zero is None else whole + zero, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


@operator("QuantizeLinear")
def quantise(
    x: Tensor,
    scale: Tensor,
    zero: Tensor = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: np.dtype[Any] | None = None,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    exact = dtype_of(precision) if precision else scale.dtype
    steps = x.astype(exact, copy=False) / _spread(scale, x, axis, block_size).astype(exact, copy=False)
    if zero is None:
        return _saturated(steps, None, output_dtype or np.dtype(np.uint8))
    return _saturated(steps, _spread(zero, x, axis, block_size), zero.dtype)


@operator("DequantizeLinear")
def dequantise(
    x: Tensor,
    scale: Tensor,
    zero: Tensor = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: np.dtype[Any] | None = None,
) -> Tensor:
    steps = x if zero is None else x.astype(np.int32) - _spread(zero, x, axis, block_size)
    y = steps.astype(np.float32) * _spread(scale, x, axis, block_size)
    return y.astype(output_dtype or scale.dtype, copy=False)


def _centred(x: Tensor, zero: Tensor, dtype: type) -> Tensor:
    return x.astype(dtype) if zero is None else x.astype(dtype) - zero


def _per_row(parameter: Tensor) -> Tensor:
    return parameter[:, None] if parameter is not None and parameter.ndim == 1 and parameter.size > 1 else parameter


@operator("MatMulInteger")
def integer_matmul(a: Tensor, b: Tensor, a_zero: Tensor = None, b_zero: Tensor = None) -> Tensor:
    left, right = _centred(a, _per_row(a_zero), np.float32), _centred(b, b_zero, np.float32)
    inner = -min(b.ndim, 2)
    require(a.ndim and b.ndim and a.shape[-1] == b.shape[inner], f"cannot multiply shapes {a.shape} and {b.shape}")
    parts = (slice(start, start + _MOST_EXACT_TERMS) for start in range(0, a.shape[-1] or 1, _MOST_EXACT_TERMS))
    return sum((left[..., part] @ sliced(right, inner, part)).astype(np.int32) for part in parts)


@operator("ConvInteger")
def integer_conv(x: Tensor, w: Tensor, x_zero: Tensor = None, w_zero: Tensor = None, **options: Any) -> Tensor:
    w = _centred(w, None if w_zero is None else _spread(w_zero, w, 0, 0), np.float64)
    return conv(_centred(x, x_zero, np.float64), w, **options).astype(np.int64).astype(np.int32)


@operator("QLinearMatMul")
def quantised_matmul(
    a: Tensor, a_scale: Tensor, a_zero: Tensor, b: Tensor, b_scale: Tensor, b_zero: Tensor, scale: Tensor, zero: Tensor
) -> Tensor:
    gain = widened(_per_row(a_scale)) * b_scale / scale
    return _saturated(like(gain, integer_matmul(a, b, a_zero, b_zero)) * gain, zero, zero.dtype)


@operator("QLinearConv")
def quantised_conv(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    b: Tensor = None,
    **options: Any,
) -> Tensor:
    sums = with_bias(integer_conv(x, w, x_zero, w_zero, **options), b)
    gain = x_scale * _spread(w_scale, sums, 1, 0) / scale
    return _saturated(like(gain, sums) * gain, zero, zero.dtype)
