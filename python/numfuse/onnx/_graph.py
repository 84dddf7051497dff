"""A graph, ready to run: its nodes are called in order, which records their work."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

from .._core import ndarray

_ERRORS = (NotImplementedError, FileNotFoundError, TypeError, ValueError, IndexError, OverflowError, MemoryError)


@dataclass
class blaming:
    """Starts the message of an error with the label."""

    label: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, _ERRORS):
            plain = next(one for one in _ERRORS if isinstance(error, one))
            raise plain(f"{self.label}: {error}").with_traceback(traceback) from None


@dataclass
class Node:
    label: str
    operator: str
    inputs: list[str]
    """An empty name stands for one that is left out, here and among the outputs."""
    outputs: list[str]
    attributes: dict[str, Any]
    compute: Callable[[Sequence[Any], Mapping[str, Any]], Sequence[Any]]
    graphs: dict[str, "Graph"] = field(default_factory=dict)
    is_foldable: bool = False

    def reads(self) -> list[str]:
        return [*filter(None, self.inputs), *(name for graph in self.graphs.values() for name in graph.captured)]

    def run(self, scope: Mapping[str, Any]) -> Sequence[Any]:
        bodies = {name: Closure(graph, scope) for name, graph in self.graphs.items()}
        with blaming(self.label):
            return self.compute([scope[name] if name else None for name in self.inputs], self.attributes | bodies)

    def named(self, results: Sequence[Any]) -> dict[str, Any]:
        if len(results) < len(self.outputs):
            raise ValueError(f"{self.label}: it gives {len(results)} outputs, not {len(self.outputs)}")
        return {name: result for name, result in zip(self.outputs, results, strict=False) if name}


@dataclass
class Graph:
    inputs: list[str]
    outputs: list[str]
    nodes: list[Node]
    constants: dict[str, Any]
    captured: list[str]
    """The names that it takes from the graphs around it."""
    output_types: list[Any]
    """As declared, for a loop that never runs."""

    @functools.cached_property
    def _last_reads(self) -> list[list[str]]:
        """For each node, the names to drop after it. The planner stores what the program still names."""
        later = set(self.outputs)
        found = []
        for node in reversed(self.nodes):
            found.append([name for name in {*node.reads(), *node.outputs} if name and name not in later])
            later.update(found[-1])
        return found[::-1]

    def weights(self) -> Iterator[ndarray]:
        """The constants that are on the device, with those of the graphs inside it."""
        yield from (value for value in self.constants.values() if isinstance(value, ndarray))
        for node in self.nodes:
            for graph in node.graphs.values():
                yield from graph.weights()

    def run(self, inputs: Sequence[Any], outer: Mapping[str, Any]) -> list[Any]:
        if len(inputs) != len(self.inputs):
            raise ValueError(f"a graph with {len(self.inputs)} inputs is given {len(inputs)}")
        scope = {name: outer[name] for name in self.captured} | self.constants
        scope.update(zip(self.inputs, inputs, strict=True))
        for node, dead in zip(self.nodes, self._last_reads, strict=True):
            scope |= node.named(node.run(scope))
            for name in dead:
                del scope[name]
        return [scope[name] for name in self.outputs]


@dataclass
class Closure:
    """A graph as the attribute of an operator, which calls it."""

    graph: Graph
    scope: Mapping[str, Any]

    def __call__(self, *inputs: Any) -> list[Any]:
        return self.graph.run(inputs, self.scope)
