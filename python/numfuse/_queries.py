"""Questions about shapes and dtypes. None of them computes an array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core


def _outline(value: Any) -> Any:
    """For one of our arrays, a NumPy array of the same shape and dtype that takes no memory."""
    if isinstance(value, _core.ndarray):
        return np.broadcast_to(np.zeros((), value.dtype), value.shape)
    return value


def shape(a: ArrayLike) -> tuple[int, ...]:
    return a.shape if isinstance(a, _core.ndarray) else np.shape(a)


def ndim(a: ArrayLike) -> int:
    return len(shape(a))


def size(a: ArrayLike, axis: int | None = None) -> int:
    return np.size(_outline(a), axis)


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> np.dtype[Any]:
    return np.result_type(*map(_outline, arrays_and_dtypes))


def can_cast(from_: ArrayLike | DTypeLike, to: DTypeLike, casting: "_core._Casting" = "safe") -> bool:
    return np.can_cast(_outline(from_), to, casting)


def iscomplexobj(x: Any) -> bool:
    return np.iscomplexobj(_outline(x))


def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


def isfortran(a: Any) -> bool:
    return bool(a.flags.fnc)
