"""GGUF's block formats. A decoder takes a row of bytes for each block, and gives a row of float32."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import _core
from .._limits import checked_shape
from .._registry import Ints, Tensor, operator, require

_NON_LINEAR = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
_TWICE_E2M1 = (0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12)


def _number(blocks: Tensor, start: int, dtype: Any = np.float16) -> Tensor:
    return blocks[:, start : start + np.dtype(dtype).itemsize].copy().view(dtype).astype(np.float32)


def _fields(data: Tensor, bits: int, run: int) -> Tensor:
    """Each run of bytes gives the lowest bits of all of them, then the next bits, and so on."""
    shifts = _core.arange(0, 8, bits, dtype=np.uint8)[:, None]
    return (data.reshape(len(data), -1, 1, run) >> shifts & (1 << bits) - 1).reshape(len(data), -1).astype(np.int16)


def _look_up(table: tuple[int, ...], codes: Tensor) -> Tensor:
    return _core.asarray(table, np.float32).take(codes, mode="clip")


def _grouped(codes: Tensor, scales: Tensor, offsets: Tensor = None) -> Tensor:
    values = codes.reshape(*scales.shape, -1) * scales[..., None]
    return values if offsets is None else values - offsets[..., None]


def _five_bits(data: Tensor) -> Tensor:
    return _fields(data[:, 4:], 4, 16) | _fields(data[:, :4], 1, 1) << 4


def _q2_k(b: Tensor) -> Tensor:
    return _grouped(_fields(b[:, 16:80], 2, 32), _number(b, 80) * (b[:, :16] & 15), _number(b, 82) * (b[:, :16] >> 4))


def _q3_k(b: Tensor) -> Tensor:
    scales = (_fields(b[:, 96:104], 4, 8) | _fields(b[:, 104:108], 2, 4) << 4) - 32
    return _grouped((_fields(b[:, 32:96], 2, 32) | _fields(b[:, :32], 1, 32) << 2) - 4, _number(b, 108) * scales)


def _with_six_bit_scales(b: Tensor, codes: Tensor) -> Tensor:
    scales, offsets, rest = b[:, 4:8], b[:, 8:12], b[:, 12:16]
    scales = np.concatenate([scales & 63, rest & 15 | scales >> 6 << 4], 1)
    offsets = np.concatenate([offsets & 63, rest >> 4 | offsets >> 6 << 4], 1)
    return _grouped(codes, _number(b, 0) * scales, _number(b, 2) * offsets)


def _q6_k(b: Tensor) -> Tensor:
    codes = (_fields(b[:, :128], 4, 64) | _fields(b[:, 128:192], 2, 32) << 4) - 32
    return _grouped(codes, _number(b, 208) * b[:, 192:208].view(np.int8))


def _iq4_xs(b: Tensor) -> Tensor:
    scales = (_fields(b[:, 4:8], 4, 1) | _fields(b[:, 2:4], 2, 1) << 4) - 32
    return _grouped(_look_up(_NON_LINEAR, _fields(b[:, 8:], 4, 16)), _number(b, 0) * scales)


def _mxfp4(b: Tensor) -> Tensor:
    return np.ldexp(_look_up(_TWICE_E2M1, _fields(b[:, 1:], 4, 16)), b[:, :1].astype(np.int32) - 128)


# The elements and the bytes of a block, and its decoder.
_FORMATS: dict[str, tuple[int, int, Callable[[Tensor], Tensor]]] = {
    "gguf:q4_0": (32, 18, lambda b: _number(b, 0) * (_fields(b[:, 2:], 4, 16) - 8)),
    "gguf:q4_1": (32, 20, lambda b: _number(b, 0) * _fields(b[:, 4:], 4, 16) + _number(b, 2)),
    "gguf:q5_0": (32, 22, lambda b: _number(b, 0) * (_five_bits(b[:, 2:]) - 16)),
    "gguf:q5_1": (32, 24, lambda b: _number(b, 0) * _five_bits(b[:, 4:]) + _number(b, 2)),
    "gguf:q8_0": (32, 34, lambda b: _number(b, 0) * b[:, 2:].view(np.int8)),
    "gguf:q8_1": (32, 36, lambda b: _number(b, 0) * b[:, 4:].view(np.int8)),
    "gguf:q2_k": (256, 84, _q2_k),
    "gguf:q3_k": (256, 110, _q3_k),
    "gguf:q4_k": (256, 144, lambda b: _with_six_bit_scales(b, _fields(b[:, 16:], 4, 32))),
    "gguf:q5_k": (
        256,
        176,
        lambda b: _with_six_bit_scales(b, _fields(b[:, 48:], 4, 32) | _fields(b[:, 16:48], 1, 32) << 4),
    ),
    "gguf:q6_k": (256, 210, _q6_k),
    "gguf:q8_k": (256, 292, lambda b: _number(b, 0, np.float32) * b[:, 4:260].view(np.int8)),
    "gguf:iq4_nl": (32, 18, lambda b: _number(b, 0) * _look_up(_NON_LINEAR, _fields(b[:, 2:], 4, 16))),
    "gguf:iq4_xs": (256, 136, _iq4_xs),
    "gguf:tq2_0": (256, 66, lambda b: _number(b, 64) * (_fields(b[:, :64], 2, 32) - 1)),
    "gguf:mxfp4": (32, 17, _mxfp4),
}


@operator("DequantizePacked")
def unpack(x: Tensor, *, format: str, shape: Ints, output_dtype: np.dtype[Any]) -> Tensor:
    if format not in _FORMATS:
        raise NotImplementedError(f"numfuse cannot decode {format!r}; it has {', '.join(_FORMATS)}")
    elements, size, decode = _FORMATS[format]
    count = math.prod(checked_shape(shape)) // elements
    require(shape and shape[-1] % elements == 0, f"shape {shape} must end with a multiple of {elements}")
    require(x.shape == (count * size,), f"shape {shape} takes {count * size} bytes, but x has shape {x.shape}")
    values = decode(x.reshape(count, size)) if count else _core.empty(0)
    return values.reshape(shape).astype(output_dtype, copy=False)
