"""Records a function once and replays it. The cache and the checks of a call are in the extension."""

import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import _core
from ._fuse_guards import watch as watch
from ._host import map_nested

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def fuse(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`function`, recorded once for each signature and replayed after that without running its Python.

    Results are always those of the function. Side effects other than on arrays, such as `print`, happen only when its
    body runs. A body that cannot be replayed is run each time. NumPy arguments are borrowed, and give NumPy results.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return functools.update_wrapper(_core.Fused(function), function, updated=())


def to_numpy(result: Any, given: list[Any], borrowed: list[Any]) -> Any:
    """The result with NumPy's arrays for ours. They share memory, and a borrowed array is the one that was given."""
    originals = dict(zip(map(id, borrowed), given, strict=True))

    def convert(value: Any) -> Any:
        if not isinstance(value, _core.ndarray) or _core.is_traced(value):
            return value
        if id(value) not in originals:
            originals[id(value)] = value.get()[()] if isinstance(value, _core.scalar) else np.asarray(value)
        return originals[id(value)]

    return map_nested(convert, result)


class _Lender:
    """Copies the containers of a call with our arrays for NumPy's, and carries the body's changes to them back."""

    def __init__(self, given: list[Any], borrowed: list[Any]) -> None:
        self._given = given
        self._borrowed = borrowed
        self._twins = dict(zip(map(id, given), borrowed, strict=True))
        self._containers: list[tuple[Any, Any, list[Any]]] = []

    def lend(self, value: Any) -> Any:
        if id(value) in self._twins:
            return self._twins[id(value)]
        kind = type(value)
        twin: Any
        if kind is dict:
            twin = {key: self.lend(item) for key, item in value.items()}
        elif kind is list or kind is tuple:
            twin = kind(map(self.lend, value))
        elif isinstance(value, tuple) and hasattr(kind, "_make"):
            twin = kind._make(map(self.lend, value))
        else:
            return value
        if _are_identical(_contents(twin), _contents(value)):
            return value
        if not isinstance(value, tuple):
            self._containers.append((value, twin, _contents(twin)))
        self._twins[id(value)] = twin
        return twin

    def carry_back(self) -> None:
        for original, twin, contents in self._containers:
            if not _are_identical(_contents(twin), contents):
                changed = to_numpy(twin, self._given, self._borrowed)
                original.clear()
                (original.update if type(original) is dict else original.extend)(changed)


def _contents(container: Any) -> list[Any]:
    return [*container, *container.values()] if type(container) is dict else list(container)


def _are_identical(some: list[Any], others: list[Any]) -> bool:
    return list(map(id, some)) == list(map(id, others))


def call_borrowed(
    body: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], given: list[Any], borrowed: list[Any]
) -> Any:
    lender = _Lender(given, borrowed)
    device, _core.settings.device = _core.settings.device, _core.Device("cpu")
    try:
        return body(*map(lender.lend, args), **{name: lender.lend(value) for name, value in kwargs.items()})
    finally:
        _core.settings.device = device
        lender.carry_back()


def _reduce(self: _core.Fused) -> str | tuple[Any, ...]:
    """Pickles by name where the decorator has taken the function's place."""
    name = getattr(self, "__qualname__", "")
    found: object = sys.modules.get(self.__module__)
    for part in name.split("."):
        found = getattr(found, part, None)
    return name if found is self else (fuse, (self._body,))


def complete_fused_type() -> None:
    for name, member in {"__reduce__": _reduce, "__repr__": lambda self: f"fuse({self._body!r})"}.items():
        setattr(_core.Fused, name, member)
