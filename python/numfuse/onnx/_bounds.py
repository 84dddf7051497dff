"""Checks indices, at the call or once the whole model has run.

To look at an index would keep a model from being replayed. So a run clips its indices, and computes a flag that says
whether it had to. If so, the model runs again with checks at the call, to name the node and the index.
"""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core

_flags: contextvars.ContextVar[list[Any] | None] = contextvars.ContextVar("flags", default=None)


@contextlib.contextmanager
def deferred_checks() -> Iterator[list[Any]]:
    """Gives a list, which gets a flag for each array of indices: true if one of them is out of range."""
    flags: list[Any] = []
    token = _flags.set(flags)
    try:
        yield flags
    finally:
        _flags.reset(token)


def positions(indices: Any, extent: int, axis: int) -> Any:
    """Indices that may count from the end, as int64 from the start. Use them with `mode="clip"`."""
    indices = indices.astype(np.int64, copy=False)
    if indices.size == 0:
        return indices
    flags = _flags.get()
    if type(indices) is not np.ndarray and _core.check_later(indices, axis, extent):
        pass  # The model is being exported, and its own code will check them.
    elif flags is None or type(indices) is np.ndarray:
        for index in (int(indices.min()), int(indices.max())):
            if not -extent <= index < extent:
                raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")
    else:
        flags.append(((indices < -extent) | (indices >= extent)).reshape(-1).any(keepdims=True))
    return np.where(indices < 0, indices + extent, indices)
