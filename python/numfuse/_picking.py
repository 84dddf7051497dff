"""Ways to pick elements that are composed of the core's."""

from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._core import ndarray
from ._views import as_arrays


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ndarray | None = None) -> Any:
    array, chosen = as_arrays([a, condition])
    if chosen.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return _core.take(array, _core.flatnonzero(chosen), axis, out)
