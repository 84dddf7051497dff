"""The table of operators, and what their definitions are written with.

An operator's function takes its inputs by position and its attributes by name, with the schema's defaults filled in.
What was an attribute in one opset and an input in the next is thus one parameter. The annotation says how an input
arrives: as a `Tensor`, as a `Known`, or as the Python value of an `int`, a `float`, a `bool`, `Ints` or `Floats`.
A function may also ask for `opset`, and for `outputs`, their number.

The functions call `np.`, which hands numfuse arrays on to numfuse. So one definition serves the device and the host.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np

from ._values import is_on_host, on_device

Tensor: TypeAlias = Any
"""On the device, unless the operator runs on the host. None if it was left out."""
Known: TypeAlias = Annotated[Any, "known"]
"""A tensor that stays on the host if it is there."""
Ints: TypeAlias = list[int]
Floats: TypeAlias = list[float]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Value = TypeVar("_Value")


def _number(kind: type) -> Callable[[Any], Any]:
    def read(tensor: Any) -> Any:
        if tensor.size != 1:
            raise ValueError(f"an input of shape {tensor.shape} is given where one number is needed")
        return kind(tensor.item())

    return read


def _keep(value: Any) -> Any:
    return value if is_on_host(value) else on_device(value)


_READERS: dict[Any, Callable[[Any], Any]] = {
    **{kind: _number(kind) for kind in (int, float, bool)},
    Ints: lambda tensor: [int(item) for item in tensor.ravel().tolist()],
    Floats: lambda tensor: tensor.ravel().tolist(),
}
_READERS |= {kind | None: read for kind, read in _READERS.items()} | {Known: _keep}


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Any]
    readers: tuple[Callable[[Any], Any], ...]
    """How each input becomes an argument. The last serves any further inputs."""
    keywords: frozenset[str]
    runs_on_host: bool
    is_random: bool

    def __call__(self, inputs: Sequence[Any], attributes: Mapping[str, Any]) -> list[Any]:
        readers = self.readers + self.readers[-1:] * (len(inputs) - len(self.readers))
        given = list(zip(inputs, readers, strict=False))
        if self.runs_on_host and all(is_on_host(value) for value, read in given if read in (on_device, _keep)):
            given = [(value, _keep if read is on_device else read) for value, read in given]
        results = self.function(*[None if value is None else read(value) for value, read in given], **attributes)
        results = results if isinstance(results, tuple) else (results,)
        return [np.asarray(result) if isinstance(result, np.generic) else result for result in results]


OPERATORS: dict[str, Operator] = {}


def operator(*names: str, host: bool = False, random: bool = False) -> Callable[[_Function], _Function]:
    """With `host`, NumPy computes it if all its inputs are there. A `random` one is never folded."""

    def register(function: _Function) -> _Function:
        parameters = inspect.signature(function).parameters
        inputs = [one for one in parameters.values() if one.kind not in (one.KEYWORD_ONLY, one.VAR_KEYWORD)]
        readers = tuple(_READERS.get(one.annotation, on_device) for one in inputs)
        OPERATORS.update(dict.fromkeys(names, Operator(function, readers, frozenset(parameters), host, random)))
        return function

    return register


def choose(attribute: str, value: str, options: Mapping[str, _Value]) -> _Value:
    if value not in options:
        raise ValueError(f"{attribute} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return options[value]


def one_of(attribute: str, value: str, *options: str) -> str:
    return choose(attribute, value, {option: option for option in options})


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)
