"""The methods of `ndarray` and `scalar` that need not be fast."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _ordering, _picking, _statistics, _views
from ._attributes import Flags, Flat
from ._core import ndarray, scalar
from ._fallback import in_numpy, run_in_numpy
from ._host import adopt, snapshot

_IN_NUMPY = """argpartition byteswap choose diagonal dot getfield partition repeat resize round
    setfield trace""".split()  # noqa: SIM905
_DLPACK_DEVICE_TYPES = {"cpu": 1, "cuda": 2}


def _values(array: ndarray) -> Any:
    """NumPy's array or scalar with the same values, for reading."""
    return snapshot(array) if isinstance(array, scalar) else np.asarray(array)


def _reading(name: str) -> Callable[..., Any]:
    """A method that only looks at the values, and gives no array."""

    def method(self: ndarray, *args: Any, **kwargs: Any) -> Any:
        return getattr(_values(self), name)(*args, **kwargs)

    method.__name__ = name
    return method


def restore(values: NDArray[Any] | np.generic, device: str) -> ndarray:
    """Unpickles an array, on the default device if its own is missing. Pickles name this function."""
    return adopt(values, device if device == "cpu" or device in map(str, _core.devices()) else _core.settings.device)


def _conjugate(self: ndarray) -> Any:
    return _core.ufuncs["conjugate"](self) if self.dtype.kind == "c" else self


def _matrix_transpose(self: ndarray) -> ndarray:
    if self.ndim < 2:
        raise ValueError("matrix transpose with ndim < 2 is undefined")
    return _views.swapaxes(self, -1, -2)


def _setflags(self: ndarray, write: bool | None = None, align: bool | None = None, uic: bool | None = None) -> None:
    if uic:
        raise ValueError("cannot set WRITEBACKIFCOPY flag to True")
    if write is not None:
        Flags(self).writeable = write


def _matmul(self: ndarray, other: Any) -> Any:
    return NotImplemented if _defers(other) else run_in_numpy(np.matmul, (self, other), {})


def _defers(other: Any) -> bool:
    """Whether NumPy would leave an operator to the other operand, such as a sparse matrix."""
    if hasattr(other, "__array_ufunc__"):
        return other.__array_ufunc__ is None
    return bool(getattr(other, "__array_priority__", 0) > 0)


def _dlpack(self: ndarray, **options: Any) -> Any:
    if str(self.device) != "cpu":
        raise BufferError(f"cannot share an array on {self.device}; move it with .to_device('cpu')")
    return np.asarray(self).__dlpack__(**options)


def _dlpack_device(self: ndarray) -> tuple[int, int]:
    kind, _, number = str(self.device).partition(":")
    return _DLPACK_DEVICE_TYPES[kind], int(number or 0)


def _array_function(namespace: Mapping[str, Any]) -> Callable[..., Any]:
    def method(self: ndarray, function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not all(issubclass(kind, ndarray | np.ndarray) for kind in types):
            return NotImplemented
        name = function.__name__
        if name in namespace and getattr(np, name, None) is function:
            return namespace[name](*args, **kwargs)
        return run_in_numpy(function, args, kwargs)

    return method


def complete_array_types(namespace: Mapping[str, Any]) -> None:
    """NumPy's functions, called on our arrays, are looked up in `namespace`."""
    members: dict[str, Any] = {
        "__array_function__": _array_function(namespace),
        "__copy__": lambda self: self.copy("K"),
        "__deepcopy__": lambda self, memo: self.copy("K"),
        "__dlpack__": _dlpack,
        "__dlpack_device__": _dlpack_device,
        "__matmul__": _matmul,
        "__rmatmul__": lambda self, other: run_in_numpy(np.matmul, (other, self), {}),
        "__imatmul__": in_numpy(np.ndarray.__imatmul__),
        "__reduce__": lambda self: (restore, (snapshot(self), str(self.device))),
        "compress": lambda self, condition, axis=None, out=None: _picking.compress(condition, self, axis, out),
        "conj": _conjugate,
        "conjugate": _conjugate,
        "data": property(memoryview),
        "flags": property(Flags),
        "flat": property(Flat, lambda self, value: Flat(self).__setitem__(slice(None), value)),
        "mT": property(_matrix_transpose),
        "nonzero": _ordering.nonzero,
        "setflags": _setflags,
        "sort": _ordering.sort_in_place,
        "squeeze": _views.squeeze,
        "std": _statistics.std,
        "swapaxes": _views.swapaxes,
        "var": _statistics.var,
    }
    members |= {name: _reading(name) for name in ("__repr__", "__str__", "dump", "dumps", "tobytes", "tofile")}
    members |= {name: in_numpy(getattr(np.ndarray, name)) for name in _IN_NUMPY}
    for name, member in members.items():
        setattr(ndarray, name, member)

    scalar_members: dict[str, Any] = {
        "__imatmul__": _matmul,
        "__trunc__": lambda self: self.item().__trunc__(),
        **{name: _reading(name) for name in ("as_integer_ratio", "bit_count", "is_integer")},
        **{name: in_numpy(getattr(np.generic, name)) for name in _IN_NUMPY if hasattr(np.generic, name)},
    }
    for name, member in scalar_members.items():
        setattr(scalar, name, member)
    numbers.Number.register(scalar)
