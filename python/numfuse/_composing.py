"""What NumPy's functions need when they are composed in Python: their arguments, and a way out to NumPy.

Such a function serves the calls that it can and gives up on the rest, bad ones included, before it has written
anything. NumPy then serves the call, or refuses it in its own words.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import Device, ndarray
from ._fallback import run_in_numpy, run_quietly
from ._host import is_native

_P = ParamSpec("_P")
_R = TypeVar("_R")

FEW = 4096
"""On so few elements, a routine of NumPy's has finished before a chain of kernels has been recorded."""

_CPU = Device("cpu")
_PLAIN = (bool, int, float, complex, list, tuple, range)
_SLICES = (slice(None),) * 64


class NotNative(Exception):
    """The call is left to NumPy, with a notice."""


class _FasterInNumPy(Exception):
    """The call is left to NumPy by choice, so without a notice."""


def composed_for(theirs: Callable[..., Any]) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Marks a function that stands for `theirs`, which gets every call that it gives up on."""

    def decorate(ours: Callable[_P, _R]) -> Callable[_P, _R]:
        @functools.wraps(ours)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            try:
                return ours(*args, **kwargs)
            except _FasterInNumPy:
                run = run_quietly
            except np.linalg.LinAlgError:
                raise
            except (NotNative, ValueError, TypeError, IndexError, ArithmeticError):
                run = run_in_numpy
            return cast(_R, run(theirs, args, kwargs))

        call.__doc__ = theirs.__doc__
        return call

    return decorate


def composed(ours: Callable[_P, _R]) -> Callable[_P, _R]:
    """Marks a function that stands for NumPy's of the same name."""
    return composed_for(getattr(np, ours.__name__))(ours)


def require(condition: object) -> None:
    if not condition:
        raise NotNative


def may_use_host(array: ndarray) -> bool:
    """Whether a routine will do that only the CPU has, and that neither a gradient nor an export can follow."""
    return array.device == _CPU and not _core.is_taping()


def prefer_numpy(array: ndarray, when: bool = True) -> None:
    """Leaves the call to NumPy's routine, which works on the same memory, if the array is on the CPU."""
    if when and may_use_host(array):
        raise _FasterInNumPy


def operand(value: Any, device: Device | None = None, dtype: DTypeLike | None = None) -> ndarray:
    """One of our arrays, if NumPy would see a plain array of numbers. What is not ours yet goes to `device`."""
    kind = type(value)
    if kind is ndarray and dtype is None:
        return cast(ndarray, value)
    if isinstance(value, ndarray):
        return _core.asarray(value, dtype)
    require(kind in _PLAIN or ((kind is np.ndarray or isinstance(value, np.generic)) and is_native(value.dtype)))
    array = _core.asarray(value, dtype, device=device)
    require(type(array) is ndarray)
    return array


def device_of(*values: Any) -> Device | None:
    """That of the first array among them."""
    for value in values:
        if isinstance(value, ndarray):
            return value.device
    return None


def operands(*values: Any) -> list[ndarray]:
    device = device_of(*values)
    return [operand(value, device) for value in values]


def weak_operands(*values: Any) -> list[Any]:
    """As `operands`, but Python's numbers stay as they are, and so yield to the dtypes of the others."""
    device = device_of(*values)
    return [value if type(value) in (int, float, complex) else operand(value, device) for value in values]


def own(value: Any) -> ndarray:
    """An argument whose own memory matters, so that a copy will not do."""
    require(type(value) is ndarray)
    return cast(ndarray, value)


def integers(value: Any) -> list[int]:
    """Those of an argument that is one integer or several."""
    if type(value) is int:
        return [value]
    return [operator.index(each) for each in (value if np.iterable(value) else [value])]


def native_dtype(dtype: DTypeLike | None) -> np.dtype[Any]:
    result = np.dtype(dtype)
    require(is_native(result))
    return result


def deliver(result: ndarray, out: ndarray | None) -> Any:
    """The result as a ufunc gives it: in `out` if there is one, and as a scalar if it has no axes."""
    if out is None:
        return result if result.ndim else result[()]
    require(own(out).shape == result.shape)
    _core.copyto(out, result)
    return out


def cut(array: ndarray, axis: int, start: int | None, stop: int | None, step: int | None = None) -> ndarray:
    """A slice along an axis, which counts from the first."""
    return array[*_SLICES[:axis], start:stop:step]


def unbroadcast(array: Any) -> Any:
    """A view with one element along each axis that the array is broadcast along. The array may be NumPy's."""
    return array[..., *(slice(None) if stride else slice(1) for stride in array.strides)]


def with_extent(shape: tuple[int, ...], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def along(vector: ndarray, axis: int, ndim: int) -> ndarray:
    """A view of a vector that broadcasts along one of `ndim` axes."""
    return vector.reshape(with_extent((1,) * ndim, axis, vector.size))


def in_c_order(array: ndarray) -> ndarray:
    return array if array._c_contiguous else array.copy()


def in_order_of(model: ndarray, array: ndarray) -> ndarray:
    """In Fortran order if the model is in no other, and else in C order."""
    return _core.asarray(array, order="F" if model._f_contiguous and not model._c_contiguous else "C")


def laid_out_as(model: ndarray, array: ndarray) -> ndarray:
    """A new array whose axes lie in memory as the model's do."""
    result = _core.empty_like(model, array.dtype)
    result[...] = array
    return result
