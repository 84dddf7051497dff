"""The ufuncs under all of NumPy's names for them, and their methods."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._core import ufunc
from ._fallback import run_in_numpy

_TOTALS: dict[str, Callable[..., Any]] = {"add": _core.sum, "multiply": _core.prod}
_CHOICES: dict[str, Callable[..., Any]] = {
    "minimum": _core.min,
    "maximum": _core.max,
    "logical_and": _core.all,
    "logical_or": _core.any,
}


def by_name() -> dict[str, ufunc]:
    theirs = {name: value for name, value in vars(np).items() if isinstance(value, np.ufunc)}
    return {name: _core.ufuncs[value.__name__] for name, value in theirs.items() if value.__name__ in _core.ufuncs}


def _reduce(
    self: ufunc,
    array: ArrayLike,
    axis: int | tuple[int, ...] | None = 0,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    **options: Any,
) -> Any:
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    if self.__name__ in _TOTALS:
        return _TOTALS[self.__name__](array, axis, dtype, out, keepdims, **options)
    if self.__name__ in _CHOICES and dtype is None and not options:
        return _CHOICES[self.__name__](array, axis, out, keepdims)
    return run_in_numpy(self._numpy.reduce, (array, axis, dtype, out, keepdims), options)


def _numpy_method(name: str) -> Callable[..., Any]:
    def method(self: ufunc, *args: Any, **kwargs: Any) -> Any:
        return run_in_numpy(getattr(self._numpy, name), args, kwargs)

    method.__name__ = name
    return method


def complete_ufunc_type() -> None:
    members: dict[str, Any] = {"reduce": _reduce}
    for name in ("accumulate", "at", "outer", "reduceat"):
        members[name] = _numpy_method(name)
    for name in ("identity", "nargs", "ntypes", "resolve_dtypes", "signature", "types"):
        members[name] = property(operator.attrgetter(f"_numpy.{name}"))
    for name, member in members.items():
        setattr(ufunc, name, member)
