"""The inputs and outputs of an exported function."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core import ndarray
from .._host import is_native
from .names import distinct, identifier

Described = tuple[str, np.dtype[Any], tuple[int, ...]]


class Port(NamedTuple):
    identifier: str
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def cpp_type(self) -> str:
        floats = {2: "std::uint16_t", 4: "float", 8: "double"}
        if self.dtype.kind == "c":
            return f"std::complex<{floats[self.dtype.itemsize // 2]}>"
        return {"b": "bool", "f": floats.get(self.dtype.itemsize)}.get(self.dtype.kind) or f"std::{self.dtype}_t"


def make_ports(inputs: Sequence[Described], outputs: Sequence[Described]) -> tuple[list[Port], list[Port]]:
    words = [identifier(name, "input") for name, *_ in inputs] + [identifier(name, "output") for name, *_ in outputs]
    described = [*inputs, *outputs]
    # A name that needed no change is kept, or the program would take it to mean two ports.
    order = sorted(range(len(words)), key=lambda position: words[position] != described[position][0])
    chosen = dict(zip(order, distinct(words[position] for position in order), strict=True))
    ports = [Port(chosen[position], *one) for position, one in enumerate(described)]
    return ports[: len(inputs)], ports[len(inputs) :]


def is_array(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic) and not is_native(value.dtype):
        raise TypeError(f"cannot export a function of arrays with dtype {value.dtype}")
    return isinstance(value, ndarray | np.ndarray | np.generic)


def named_leaves(value: Any, name: str, is_root: bool = False) -> Iterator[tuple[str, Any]]:
    """The leaves, in the order of `map_nested`. A root's keys and fields are names by themselves."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if type(value) is dict:
        for key, item in value.items():
            yield from named_leaves(item, str(key) if is_root else f"{name}_{key}")
    elif type(value) is list or isinstance(value, tuple):
        for position, item in enumerate(value):
            yield from named_leaves(item, f"{name}_{position}")
    else:
        yield name, value


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """Those of the first `count` positional arguments."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = []
    names = [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    return [*names[:count], *(f"input_{position}" for position in range(len(names), count))]
