"""Gradients of functions of nested arrays. The tape and the rules are in the extension."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._core import ndarray
from ._host import leaves_of, map_nested


def _as_array(value: Any, role: str) -> ndarray:
    array = value if isinstance(value, ndarray) else None
    if array is None and isinstance(value, float | complex | int | np.ndarray | np.generic):
        array = _core.asarray(value)
    if not isinstance(array, ndarray):
        raise TypeError(f"{role} must be arrays, or tuples, lists and dicts of them, not {type(value).__name__}")
    return array


def _name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", "the function"))


class _Traced:
    """One call of a function, and the way back through it."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        wanted: Sequence[int],
        aux: bool,
    ) -> None:
        self._trace = _core.Trace()
        try:
            args = list(args)
            for position in wanted:
                args[position] = map_nested(self._watch, args[position])
            # Their nesting, before the function can change it.
            self._are_scalars = map_nested(lambda x: isinstance(x, _core.scalar), tuple(args[i] for i in wanted))
            result = function(*args, **kwargs)
            if aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError(f"with has_aux, {_name_of(function)} must return a pair, not {type(result).__name__}")
            self.value: Any = result[0] if aux else result
            self.aux: Any = result[1] if aux else None
            outputs = leaves_of(self.value)
            for output in outputs:
                if not isinstance(output, ndarray):
                    raise TypeError(
                        f"{_name_of(function)} must return numfuse arrays; there is no gradient of its "
                        f"{type(output).__name__}"
                    )
            self._trace.finish(outputs)
        finally:
            self._trace.finish([])

    def _watch(self, value: Any) -> ndarray:
        array = _as_array(value, "the arguments that a gradient is taken for")
        return self._trace.watch(array if isinstance(value, ndarray | np.ndarray) else array[...][()])

    def pull_back(self, cotangents: list[ndarray], is_last: bool) -> Any:
        gradients = iter(self._trace.pull_back(cotangents, is_last))
        return map_nested(lambda is_scalar: next(gradients)[()] if is_scalar else next(gradients), self._are_scalars)


def _positions(argnums: int | Sequence[int], count: int) -> list[int]:
    numbers = list(map(operator.index, argnums if isinstance(argnums, Sequence) else [argnums]))
    if not all(-count <= number < count for number in numbers):
        raise TypeError(f"argnums is {argnums}, but the call has {count} positional arguments")
    positions = [number % count for number in numbers]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums {argnums} names an argument twice")
    return positions


def value_and_grad(
    f: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """A function that gives both what `f` does and what `grad(f)` does, from one call of `f`.

    With `has_aux` it gives `((value, aux), gradient)`.
    """
    if not callable(f):
        raise TypeError(f"a gradient is taken of a function, not of {type(f).__name__}")

    @functools.wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        traced = _Traced(f, args, kwargs, _positions(argnums, len(args)), has_aux)
        value = traced.value
        if not isinstance(value, ndarray) or value.ndim != 0 or value.dtype.kind != "f":
            found = f"{value.dtype} of shape {value.shape}" if isinstance(value, ndarray) else type(value).__name__
            raise TypeError(f"{_name_of(f)} must return one real float, not {found}; sum it, or use vjp")
        gradients = traced.pull_back([_core.ones_like(value)], is_last=True)
        return (value, traced.aux) if has_aux else value, gradients if isinstance(argnums, Sequence) else gradients[0]

    return call


def grad(f: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """The gradient of `f`, which returns one real float, for the argument at `argnums` or for each of several.

    An argument may be arrays nested in tuples, lists and dicts, and its gradient is nested likewise. With `has_aux`,
    `f` returns `(value, aux)` and the result is `(gradient, aux)`.
    """
    both = value_and_grad(f, argnums, has_aux)

    @functools.wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return call


def _paired(cotangent: Any, output: Any) -> list[tuple[Any, ndarray]]:
    """The leaves of both. Dicts are matched by key."""
    if isinstance(output, ndarray):
        return [(cotangent, output)]
    if isinstance(output, dict) and isinstance(cotangent, dict) and cotangent.keys() == output.keys():
        return [pair for key in output for pair in _paired(cotangent[key], output[key])]
    if isinstance(output, tuple | list) and isinstance(cotangent, tuple | list) and len(cotangent) == len(output):
        return [pair for both in zip(cotangent, output, strict=True) for pair in _paired(*both)]
    raise TypeError("the cotangent must be nested as the function's result is")


def vjp(f: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`f(*primals)`, and a function from a cotangent of that to a tuple with one for each of the primals.

    That function may be called any number of times. With `has_aux`, `f` returns `(result, aux)`, and `aux` comes third.
    """
    traced = _Traced(f, primals, {}, range(len(primals)), has_aux)
    value, aux = traced.value, traced.aux
    traced.value = traced.aux = None
    forms = map_nested(lambda x: _core.broadcast_to(_core.empty_like(x, shape=()), x.shape), value)

    def pull_back(cotangent: Any) -> Any:
        cotangents = []
        for given, form in _paired(cotangent, forms):
            array = _core.asarray(given, form.dtype, device=form.device)
            if array.shape != form.shape:
                raise ValueError(f"a cotangent has shape {array.shape}, but its result has shape {form.shape}")
            cotangents.append(array)
        return traced.pull_back(cotangents, is_last=False)

    return (value, pull_back, aux) if has_aux else (value, pull_back)


def stop_gradient(x: Any) -> Any:
    """A copy of an array, or of nested arrays, that every gradient takes for a constant."""

    def stop(leaf: Any) -> Any:
        if isinstance(leaf, ndarray):
            return _core.stop_gradient(leaf)
        if leaf is not None and not isinstance(leaf, str | float | complex | int | np.ndarray | np.generic):
            raise TypeError(f"stop_gradient looks inside tuples, lists and dicts, but not {type(leaf).__name__}")
        return leaf

    return map_nested(stop, x)
