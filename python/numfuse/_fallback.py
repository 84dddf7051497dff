"""Runs in NumPy what numfuse lacks."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _errstate
from ._host import Shared, adopt, is_native, map_nested, show_to_numpy, snapshot

_noticed: set[str] = set()


class _Crossing:
    """Takes the arguments of one call to NumPy, and brings its results back."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._shown: dict[int, Shared] = {}
        self._numpy_arguments: set[int] = set()
        self.device: _core.Device | None = None

    def to_numpy(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self._numpy_arguments.add(id(value))
        if not isinstance(value, _core.ndarray):
            return value
        if self.device is not None and self.device != value.device:
            raise ValueError(
                f"cannot run {self._name} on arrays on {self.device} and {value.device}; move one with .to_device()"
            )
        self.device = value.device
        if isinstance(value, _core.scalar):
            return snapshot(value)
        if id(value) not in self._shown:
            self._shown[id(value)] = show_to_numpy(value)
        return self._shown[id(value)].host

    def write_back(self) -> None:
        for shown in self._shown.values():
            shown.write_back()

    def from_numpy(self, result: Any) -> Any:
        if not isinstance(result, np.ndarray | np.generic) or id(result) in self._numpy_arguments:
            return result
        if isinstance(result, np.ndarray):
            for shown in self._shown.values():
                if result is shown.host:
                    return shown.array
            for shown in self._shown.values():
                if shown.holds(result):
                    return shown.same_view(result)
            if type(result) is not np.ndarray:
                return result
        return adopt(result, self.device or _core.settings.device) if is_native(result.dtype) else result


def _name_of(function: Callable[..., Any]) -> str:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"{owner.__name__}.{function.__name__}"
    return str(getattr(function, "__qualname__", None) or getattr(function, "__name__", function))


def _notice(name: str) -> None:
    # Logged, not warned: under `-W error` a warning would stop a program that NumPy runs.
    if name not in _noticed:
        import logging

        _noticed.add(name)
        logging.getLogger("numfuse").warning("numfuse: this use of %s runs in NumPy, unfused and on the CPU", name)


def run_in_numpy(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a function of NumPy's on numfuse arrays. Its results are numfuse arrays where their dtypes allow."""
    name = _name_of(function)
    crossing = _Crossing(name)
    args, kwargs = map_nested(crossing.to_numpy, (args, kwargs))
    if (device := kwargs.pop("device", None)) is not None:
        crossing.device = _core.Device(device)
    # Undispatched, or an array inside some other kind of container would bring the call straight back here.
    direct = getattr(function, "_implementation", function)
    with np.errstate(**_errstate.current):
        result = direct(*args, **kwargs)
    crossing.write_back()
    _notice(name)
    return map_nested(crossing.from_numpy, result)


def in_numpy(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, for numfuse arrays."""

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return run_in_numpy(function, args, kwargs)

    return call
