"""The work on a model's constants that is done once, when it is loaded."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from .. import _core
from .._core import ndarray
from ._graph import Graph, Node
from ._operators.convolution import packed_filters
from ._values import suits_host, tensors_in

# A result may have this many elements more than its inputs. A larger one is cheaper to compute where it is used.
_MOST_GROWTH = 2**16

# How an operator's second input should lie in memory. A product is quickest with a row for each term of its sums.
_PACKINGS: dict[str, Callable[[ndarray, Node], Any]] = {
    "Conv": lambda w, node: packed_filters(w),
    "ConvTranspose": lambda w, node: packed_filters(w),
    "Gemm": lambda w, node: w.astype(w.dtype, "F" if node.attributes["transB"] else "C", copy=False),
    "MatMul": lambda w, node: w.astype(w.dtype, "C", copy=False),
}


def _elements(values: Any) -> int:
    return sum(tensor.size for tensor in tensors_in(values))


def _settled(value: Any) -> Any:
    if isinstance(value, ndarray) and suits_host(value.size, value.dtype):
        return value.get()
    _core.eval(value)
    return value


def _folded(node: Node, constants: dict[str, Any]) -> dict[str, Any] | None:
    if not node.is_foldable or not all(name in constants for name in node.reads()):
        return None
    results = node.named(node.run(constants))
    is_small = _elements([*results.values()]) <= _elements([constants[name] for name in node.reads()]) + _MOST_GROWTH
    if not is_small or any(isinstance(value, list) for value in results.values()):
        return None
    return {name: _settled(value) for name, value in results.items()}


def _needed(graph: Graph) -> list[Node]:
    names, nodes = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if not names.isdisjoint(node.outputs):
            names.update(node.reads())
            nodes.append(node)
    return nodes[::-1]


def fold_constants(graph: Graph) -> Graph:
    """Takes over the graph's constants, and frees each as soon as nothing needs it."""
    constants, nodes, kept = graph.constants, _needed(graph), []
    readers = Counter([*graph.outputs, *(name for node in nodes for name in node.reads())])
    for node in nodes:
        results = _folded(node, constants)
        if results is None:
            kept.append(node)
            continue
        constants |= results
        readers.subtract(node.reads())
        for name in {name for name in node.reads() if not readers[name]}:
            del constants[name]
    for name in [name for name in constants if not readers[name]]:
        del constants[name]
    for node in kept:
        if node.operator in _PACKINGS and isinstance(constants.get(node.inputs[1]), ndarray):
            constants[node.inputs[1]] = _settled(_PACKINGS[node.operator](constants[node.inputs[1]], node))
    return dataclasses.replace(graph, nodes=kept)
