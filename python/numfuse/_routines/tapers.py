"""The windows that taper a signal towards its ends."""

import math
from collections.abc import Callable
from typing import Any

from .. import _core
from .._composing import composed, operand
from .._core import ndarray

__all__ = ["bartlett", "blackman", "hamming", "hanning"]

_cos = _core.ufuncs["cos"]


def _taper(count: int, height: Callable[[ndarray, float], Any]) -> ndarray:
    """`height` gets each point's offset from the middle, and that of the last point."""
    if count <= 1:
        return _core.ones(int(count == 1))
    return operand(height(_core.arange(1.0 - count, count, 2), count - 1.0))


@composed
def bartlett(M: int) -> ndarray:
    return _taper(M, lambda offsets, end: 1 - abs(offsets) / end)


@composed
def hanning(M: int) -> ndarray:
    return _taper(M, lambda offsets, end: 0.5 + 0.5 * _cos(math.pi * offsets / end))


@composed
def hamming(M: int) -> ndarray:
    return _taper(M, lambda offsets, end: 0.54 + 0.46 * _cos(math.pi * offsets / end))


@composed
def blackman(M: int) -> ndarray:
    return _taper(
        M, lambda offsets, end: 0.42 + 0.5 * _cos(math.pi * offsets / end) + 0.08 * _cos(2 * math.pi * offsets / end)
    )
