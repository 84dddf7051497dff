"""How our arrays behave in a library's code, which expects NumPy's."""

import builtins
import functools
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from .. import _core
from .._fallback import Crossing
from .origins import origin

_WANT_OURS = ("user", "numfuse")


def _call_on_numpy_arrays(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    crossing = Crossing(function)
    positional, kwargs = crossing.arguments(args, kwargs)
    result = function(*positional, **kwargs)
    crossing.write_back()
    return result


def answer_with_numpy() -> None:
    """To a library our array passes for NumPy's, and gives NumPy's as soon as one of its functions touches it."""
    native_ufunc, native_function = (vars(_core.ndarray)[name] for name in ("__array_ufunc__", "__array_function__"))

    def array_ufunc(self: _core.ndarray, ufunc: np.ufunc, method: str, /, *args: Any, **kwargs: Any) -> Any:
        if origin(sys._getframe().f_back) in _WANT_OURS:
            return native_ufunc(self, ufunc, method, *args, **kwargs)
        return _call_on_numpy_arrays(getattr(ufunc, method), args, kwargs)

    def array_function(self: _core.ndarray, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        is_only_arrays = all(issubclass(kind, _core.ndarray | np.ndarray) for kind in types)
        if origin(sys._getframe().f_back) in _WANT_OURS or not is_only_arrays:
            return native_function(self, function, types, args, kwargs)
        return _call_on_numpy_arrays(getattr(function, "_implementation", function), args, kwargs)

    def apparent_class(self: _core.ndarray) -> type:
        return np.ndarray if origin(sys._getframe().f_back) == "library" else type(self)

    _core.set_class_property(_core.ndarray, property(apparent_class))
    ours, numbers = {_core.ndarray}, set(np.sctypeDict.values())
    members = {
        # A NumPy scalar times our array comes here, and gives ours to anybody, as a Python number would.
        "__array_ufunc__": _core.shortcut(native_ufunc, array_ufunc, ours, {np.ufunc}, {str}, numbers, ours),
        "__array_function__": array_function,
        "__reduce__": lambda self: np.asarray(self).__reduce__(),
        "__reduce_ex__": object.__reduce_ex__,
    }
    for name, member in members.items():
        setattr(_core.ndarray, name, member)


def _as_numpys(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, _core.ndarray) else value


def _mend_class(kind: Any) -> Any:
    method = vars(kind).get("__array__") if issubclass(type(kind), type) else None
    if isinstance(method, FunctionType) and origin(sys._getframe().f_back) == "user":
        kind.__array__ = functools.update_wrapper(_core.followed_by(method, _as_numpys), method)
    return kind


def mend_array_methods() -> None:
    """NumPy insists on its own array from `__array__`, where a class of the user's would give ours."""
    build = builtins.__build_class__
    vars(builtins)["__build_class__"] = functools.update_wrapper(_core.followed_by(build, _mend_class), build)
