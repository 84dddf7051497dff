"""What the layers have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._core import Device, ndarray
from .._host import untraced


def real_array(name: str, value: Any, device: Device | None = None) -> ndarray:
    array = value if isinstance(value, ndarray) else _core.asarray(value, device=device)
    if not isinstance(array, ndarray) or array.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not {array.dtype}")
    return array


def floats(name: str, value: Any, device: Device | None = None) -> ndarray:
    """Integers become float64."""
    array = real_array(name, value, device)
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def widened(array: ndarray) -> ndarray:
    """float16 is worked on in float32, and rounded once."""
    return array.astype(np.float32) if array.dtype == np.float16 else array


def rounded_like(model: ndarray, array: ndarray) -> ndarray:
    return array if array.dtype == model.dtype else array.astype(model.dtype)


def with_gradient(forward: Callable[..., ndarray], backward: Callable[..., Any], *inputs: ndarray) -> ndarray:
    """`forward(*inputs)`, whose gradients are `backward(cotangent, result, *inputs)`.

    It is for a layer whose backward pass can keep less, or read it fewer times, than that of its parts would.
    """
    if not any(map(_core.is_traced, inputs)):
        return forward(*inputs)
    return _core.with_gradient(forward(*map(untraced, inputs)), inputs, backward)
