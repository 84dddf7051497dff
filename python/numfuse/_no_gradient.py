"""Marks what NumPy computes from traced arrays, so that a gradient through it is an error and not a zero."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._core import ndarray
from ._host import leaves_of


def _bytes_of(array: Any) -> bytes:
    return bytes((array.get() if isinstance(array, ndarray) else array).tobytes())


def run_without_gradient(name: str, arguments: Any, run: Callable[[], Any]) -> Any:
    """Calls `run`, which hands the nested `arguments` to the function of NumPy's that has this name."""
    arrays = [leaf for leaf in leaves_of(arguments) if isinstance(leaf, ndarray | np.ndarray)]
    traced = [array for array in arrays if isinstance(array, ndarray) and _core.is_traced(array)]
    if not traced:
        return run()
    step = f"{name}, which runs in NumPy"
    before = [_bytes_of(array) for array in arrays]
    result = _core.call_untraced(traced, run)
    written = [array for array, old in zip(arrays, before, strict=True) if _bytes_of(array) != old]
    # A result that is traced already is a view of an argument, and has its gradient.
    for array in [leaf for leaf in leaves_of(result) if not _core.is_traced(leaf)] + written:
        if isinstance(array, ndarray):
            _core.refuse_gradient(array, traced, step)
        elif isinstance(array, float | complex) or (isinstance(array, np.ndarray) and array.dtype.kind in "fcO"):
            raise TypeError(f"there is no gradient through {step}; pass its inputs through stop_gradient")
    return result
