"""What Dask counts as a chunk's size."""

from dask.sizeof import sizeof

from .. import _core
from .._core import ndarray


def weigh(chunk: ndarray) -> int:
    """Computes the chunk, and gives its bytes, of which a broadcast axis adds none.

    A worker weighs each result in the thread of its task, and offers no other hook there. Left pending, a result would
    keep inputs alive that the worker takes for freed, and be computed by whoever came to read or send it.
    """
    _core.eval(chunk)
    count = chunk.itemsize
    for extent, stride in zip(chunk.shape, chunk.strides, strict=True):
        count *= extent if stride else min(extent, 1)
    return count


sizeof.register(ndarray, weigh)
