"""The attributes and methods of an array that concern its memory rather than its values."""

from typing import Any

from numpy.typing import NDArray

from . import _core
from ._core import ndarray, scalar
from ._host import CPU


def _check_is_addressable(array: ndarray, attribute: str) -> None:
    if isinstance(array, scalar):
        raise AttributeError(f"a scalar has no {attribute}")
    if array.device != CPU:
        raise AttributeError(f"an array on {array.device} has no {attribute}; copy it with .get()")


def _pinned(array: ndarray, attribute: str) -> NDArray[Any]:
    """Nobody says when they are done with an address, so the memory stays shared from now on."""
    _check_is_addressable(array, attribute)
    host = array.__array__()  # It refuses an array that is traced.
    _core.pin(array)
    return host


def array_interface(self: ndarray) -> dict[str, Any]:
    return _pinned(self, "__array_interface__").__array_interface__


def ctypes(self: ndarray) -> Any:
    return _pinned(self, "ctypes").ctypes


def data(self: ndarray) -> memoryview:
    if isinstance(self, scalar):
        return self.get()[()].data
    _check_is_addressable(self, "data")
    return memoryview(self)


def _resized(array: ndarray, shape: Any) -> ndarray:
    """The elements in the order of memory, cut short or followed by zeros."""
    order: _core._Order = "C" if array._c_contiguous else "F"
    result = _core.zeros(shape, array.dtype, order, device=array.device)
    if result.size == array.size:
        return array.reshape(shape, order=order)
    if array.base is not None:
        raise ValueError("cannot resize this array: it does not own its data")
    kept = min(result.size, array.size)
    result.ravel(order)[:kept] = array.ravel(order)[:kept]
    result._writeable = array._writeable
    return result


def resize(self: ndarray, *new_shape: Any, refcheck: bool = True) -> None:
    """Changes the shape and size in place. Other names for the array follow it; a view of it is an obstacle."""
    shape = new_shape[0] if len(new_shape) == 1 else new_shape
    if not new_shape or shape is None:
        return
    if not (self._c_contiguous or self._f_contiguous):
        raise ValueError("resize only works on single-segment arrays")
    result = _resized(self, shape)
    if not _core.rebind(self, result, bool(refcheck) and result.size != self.size):
        raise ValueError(
            "cannot resize an array that references or is referenced\nby another array in this way.\n"
            "Use the np.resize function or refcheck=False"
        )
