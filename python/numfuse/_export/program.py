"""What the extension makes of a function. The fields are described in src/export/program.h."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import ndarray


class Address(NamedTuple):
    space: str
    port: int
    offset: int


class Parameter(NamedTuple):
    name: str
    type: str
    is_written: bool
    is_apart: bool


class Function(NamedTuple):
    name: str
    comment: str
    header: str
    parameters: list[Parameter]
    body: str


class Call(NamedTuple):
    function: int
    arguments: list[Address]


class IndexCheck(NamedTuple):
    least: Address
    greatest: Address
    axis: int
    extent: int
    inputs: list[int]


class Panels(NamedTuple):
    offset: int
    type: str
    depth: int
    columns: int


class Program(NamedTuple):
    functions: list[Function]
    calls: list[Call]
    checks: list[IndexCheck]
    panels: list[Panels]
    outputs: list[tuple[np.dtype[Any], tuple[int, ...]]]
    weights: bytes
    arena_bytes: int


def compile_program(function: Callable[[list[ndarray]], list[ndarray]], examples: Sequence[ndarray]) -> Program:
    functions, calls, checks, panels, outputs, weights, arena_bytes = _core.export_program(function, examples)
    return Program(
        [Function._make((*head, [*map(Parameter._make, parameters)], body)) for *head, parameters, body in functions],
        [Call(function, [*map(Address._make, arguments)]) for function, arguments in calls],
        [IndexCheck(Address(*least), Address(*greatest), *rest) for least, greatest, *rest in checks],
        [*map(Panels._make, panels)],
        [(np.dtype(dtype), tuple(shape)) for dtype, shape in outputs],
        weights,
        arena_bytes,
    )
