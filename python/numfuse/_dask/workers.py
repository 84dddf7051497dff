"""How chunks travel between the workers of `distributed`, and to their disks and back."""

from typing import Any

import numpy as np
from distributed.protocol import dask_deserialize, dask_serialize
from distributed.protocol.serialize import pickle_dumps, pickle_loads

from .. import _core
from .._core import ndarray
from . import weighing  # noqa: F401


def _exporter(memory: Any) -> object:
    """The object at the end of a chain of views."""
    while True:
        if isinstance(memory, memoryview):
            memory = memory.obj
        elif isinstance(memory, np.ndarray) and memory.base is not None:
            memory = memory.base
        else:
            return memory


def receive(header: dict[str, Any], frames: list[Any]) -> ndarray:
    """Unpickles a chunk, and takes over its frame: work on memory that stayed shared would not fuse."""
    chunk: ndarray = pickle_loads(header, frames)
    host = chunk.base
    if not isinstance(host, np.ndarray):
        return chunk
    has_travelled = not isinstance(_exporter(host), ndarray)
    return _core.adopt(host) if has_travelled else chunk.copy("K")


dask_serialize.register(ndarray, pickle_dumps)
dask_deserialize.register(ndarray, receive)
