"""Floating-point errors. Kernels raise no flags, so an operation that must be checked also runs in NumPy, first."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._host import map_nested, snapshot, untraced

_Action: TypeAlias = Literal["ignore", "warn", "raise", "call", "print", "log"] | None

current: dict[str, Any] = dict.fromkeys(("divide", "over", "under", "invalid"), "ignore")


def _check(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    args, kwargs = map_nested(lambda value: snapshot(untraced(value)), (args, kwargs))
    with warnings.catch_warnings(record=True, action="always") as caught, np.errstate(**current):
        function(*args, **kwargs)
    # Repeated, so that they name the caller's line. Warnings of other kinds come from the operation itself.
    for warning in caught:
        if " encountered in " in str(warning.message):
            warnings.warn(warning.message, stacklevel=2)


def geterr() -> dict[str, Any]:
    """What happens on each kind of floating-point error. Unlike NumPy, numfuse starts by ignoring them all."""
    return dict(current)


def seterr(
    all: _Action = None, divide: _Action = None, over: _Action = None, under: _Action = None, invalid: _Action = None
) -> dict[str, Any]:
    """Sets what happens on floating-point errors, in every thread, and gives the earlier settings."""
    earlier = geterr()
    with np.errstate(**current), np.errstate(all=all, divide=divide, over=over, under=under, invalid=invalid):
        current.update(np.geterr())
    _core.set_float_check(None if set(current.values()) == {"ignore"} else _check)
    return earlier


@contextlib.contextmanager
def errstate(*, call: Any = None, **actions: _Action) -> Iterator[None]:
    """`seterr` for a block or a function. NumPy's own operations inside it follow it too."""
    options: dict[str, Any] = actions if call is None else {"call": call, **actions}
    with np.errstate(**options):
        earlier = seterr(**actions)
        try:
            yield
        finally:
            seterr(**earlier)
