"""Shows numfuse arrays to NumPy for the length of one call, so that its writes and its views reach them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from . import _core


def is_native(dtype: np.dtype[Any]) -> bool:
    return dtype.isnative and dtype.char in "?bBhHiIlLqQefdFD"


def map_nested(convert: Callable[[Any], Any], value: Any) -> Any:
    """Applies `convert` to everything inside tuples, named tuples, lists and dicts."""
    kind = type(value)
    if kind is dict:
        return {key: map_nested(convert, item) for key, item in value.items()}
    if kind is tuple or kind is list:
        return kind([map_nested(convert, item) for item in value])
    if isinstance(value, tuple) and hasattr(kind, "_make"):
        return kind._make([map_nested(convert, item) for item in value])
    return convert(value)


def snapshot(value: Any) -> Any:
    """A NumPy copy of an array of either kind. Anything else is left as it is."""
    if isinstance(value, _core.scalar):
        return value.get()[()]
    if isinstance(value, _core.ndarray):
        return value.get()
    return value.copy("K") if isinstance(value, np.ndarray) else value


def adopt(values: NDArray[Any] | np.generic, device: _core.Device | str) -> _core.ndarray:
    """A numfuse copy of a NumPy array or scalar."""
    array = _core.array(values, device=device)
    return array[()] if isinstance(values, np.generic) else array


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def _bytes_at(array: _core.ndarray, offset: int, count: int) -> _core.ndarray:
    """Part of a non-empty array's storage, from `offset` bytes after its first element."""
    first = _core.strided(array, (1,), (array.itemsize,)).view(np.uint8)
    return _core.strided(first, (count,), (1,), offset)


class Shared:
    """A NumPy array over the memory of a CPU array."""

    def __init__(self, array: _core.ndarray) -> None:
        self.array = array
        self.host = np.asarray(array)

    def holds(self, result: NDArray[Any]) -> bool:
        """Whether `result` is a view of the host array."""
        low, high = byte_bounds(self.host)
        return result.size > 0 and low <= _address(result) < high

    def same_view(self, result: NDArray[Any]) -> Any:
        """What is to our array as `result` is to the host array."""
        if type(result) is not np.ndarray or not is_native(result.dtype):
            return self.foreign_view(result)
        first = _bytes_at(self.array, _address(result) - _address(self.host), result.itemsize)
        view = _core.strided(first.view(result.dtype), result.shape, result.strides)
        view._writeable = result.flags.writeable
        return view

    def foreign_view(self, result: NDArray[Any]) -> NDArray[Any]:
        return result

    def write_back(self) -> None:
        """Shared memory is always in step."""


class Mirrored(Shared):
    """A NumPy array over a copy of the memory that a non-empty array spans, with the same strides."""

    def __init__(self, array: _core.ndarray) -> None:
        reaches = [(extent - 1) * stride for extent, stride in zip(array.shape, array.strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        self.array = array
        self._memory = _bytes_at(array, -before, sum(map(abs, reaches)) + array.itemsize).get()
        self._original = self._memory.copy()
        self.host = np.ndarray(array.shape, array.dtype, self._memory, before, array.strides)
        self.host.flags.writeable = array._writeable

    def foreign_view(self, result: NDArray[Any]) -> NDArray[Any]:
        result.flags.writeable = False  # A later write would reach only the copy.
        return result

    def write_back(self) -> None:
        if not np.array_equal(self._memory, self._original):
            self.array[...] = self.host


def show_to_numpy(array: _core.ndarray) -> Shared:
    return Shared(array) if str(array.device) == "cpu" or array.size == 0 else Mirrored(array)
