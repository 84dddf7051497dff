"""The `numfuse` backend of `dask.array`, and the functions that Dask looks up by a chunk's type."""

import functools
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array import dispatch
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.tokenize import normalize_token

from .. import _core
from .._core import ndarray
from .._routines.einsum import einsum
from .._routines.products import tensordot
from ..random._legacy import GlobalGenerator
from ..random._stream import Stream
from . import weighing  # noqa: F401


class BitGenerator(Stream):
    """Dask spawns each chunk's seed from this attribute."""

    @property
    def _seed_seq(self) -> np.random.SeedSequence:
        return self.seed_seq


class RandomState(GlobalGenerator):
    def __init__(self, seed: Any = None) -> None:
        super().__init__()
        self.seed(seed)


def _creating(name: str, keyword: str = "meta") -> Any:
    """Dask's own function, which makes chunks like the array that is its `keyword` argument."""

    def create(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get(keyword) is None:
            kwargs[keyword] = _core.empty(0)  # Dask would index a 0-d array, and replace the scalar with NumPy's.
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*args, **kwargs)

    create.__name__ = name
    return staticmethod(create)


def to_numfuse(chunk: Any, **options: Any) -> ndarray:
    """On the default device of the process that runs it."""
    return _core.asarray(chunk, **options)


class Backend(ArrayBackendEntrypoint):  # type: ignore[misc]
    RandomState = RandomState
    default_bit_generator = BitGenerator
    arange = _creating("arange", "like")
    empty = _creating("empty")
    full = _creating("full")
    ones = _creating("ones")
    zeros = _creating("zeros")

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., ndarray]:
        return to_numfuse

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        if isinstance(data._meta, ndarray) and not options:
            return data
        return data.map_blocks(functools.partial(to_numfuse, **options), meta=to_numfuse(data._meta, **options))


def _token(chunk: ndarray) -> Any:
    # Dask hashes the bytes in the order of memory, which alone would not tell a square from its transpose.
    return type(chunk).__name__, str(chunk.device), chunk.strides, normalize_token(np.asarray(chunk))


def _percentile(chunk: ndarray, *args: Any, **kwargs: Any) -> Any:
    """Dask merges these summaries in NumPy."""
    return dispatch.percentile_lookup(np.asarray(chunk), *args, **kwargs)


array_creation_dispatch.register_backend("numfuse", Backend())
da.register_chunk_type(ndarray)
normalize_token.register(ndarray, _token)
dispatch.concatenate_lookup.register(ndarray, _core.concatenate)
dispatch.einsum_lookup.register(ndarray, einsum)
dispatch.empty_lookup.register(ndarray, _core.empty)
dispatch.percentile_lookup.register(ndarray, _percentile)
dispatch.take_lookup.register(ndarray, _core.take)
dispatch.tensordot_lookup.register(ndarray, tensordot)
dispatch.to_numpy_dispatch.register(ndarray, _core.asnumpy)
