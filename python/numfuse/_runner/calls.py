"""Sends each call to numfuse or to NumPy, by whose arrays it is given."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._core import Device, ndarray, scalar
from .._fallback import Crossing, run_quietly
from .._host import Result
from .origins import origin

_NUMBERS = {type(None), bool, int, float, complex, *np.sctypeDict.values()}
_PLAIN = {*_NUMBERS, ndarray, scalar, Device, str, tuple, list, range, slice, type}
_PLAIN |= {getattr(np.dtypes, name) for name in np.dtypes.__all__}
# After the first argument, a NumPy array is only ever read, and gives the result no type of its own.
_READABLE = {*_PLAIN, np.ndarray}


def adopting(function: Callable[..., Any], depth: int = 1) -> Callable[..., Any]:
    """A function of NumPy's whose new arrays become ours, if the frame `depth` above the call is the user's."""

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        for argument in (*args, *kwargs.values()) if kwargs else args:
            if type(argument) is ndarray:
                return run_quietly(function, args, kwargs)
        result = function(*args, **kwargs)
        is_nothing_new = type(result) in _NUMBERS or (args and result is args[0])
        if is_nothing_new or origin(sys._getframe(depth - 1).f_back) != "user":
            return result
        result = Result(result)
        return result.map(Crossing(function).from_numpy)

    return call


def routed(ours: Callable[..., Any], numpys: Callable[..., Any]) -> Callable[..., Any]:
    """Our function, but NumPy's for what libraries made: a view of their array is one, and a Series stays a Series."""
    in_numpy = adopting(numpys, depth=2)

    def call(*args: Any, **kwargs: Any) -> Any:
        kinds = _PLAIN
        for argument in args:
            if type(argument) not in kinds:
                return in_numpy(*args, **kwargs)
            kinds = _READABLE
        if kwargs and not (kinds.issuperset(map(type, kwargs.values())) and type(kwargs.get("out")) in _PLAIN):
            return in_numpy(*args, **kwargs)
        return ours(*args, **kwargs)

    return functools.update_wrapper(_core.shortcut(ours, call, _PLAIN, _READABLE), numpys, updated=())
