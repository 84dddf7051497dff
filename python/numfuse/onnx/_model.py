"""A loaded model."""

import functools
import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from onnx import ModelProto

from .. import _core
from .._core import Device, ndarray
from .._fuse import fuse
from ._bounds import deferred_checks
from ._folding import fold_constants
from ._graph import Graph, blaming
from ._ports import Port, accept, fixed_shape, named_shape, read_port
from ._reading import read_graph
from ._values import on_device, tensors_in
from ._wire import Span, read_model


def _listed(names: Any) -> str:
    return ", ".join(map(repr, names)) or "none"


def _own(value: Any, taken: set[int]) -> Any:
    """An output in C order, which shares its memory with nothing else."""
    if isinstance(value, list):
        return [_own(item, taken) for item in value]
    if value is None:
        return None
    if value._storage in taken or not (type(value) is ndarray and value._c_contiguous and value._writeable):
        value = _core.array(value, order="C")
    taken.add(value._storage)
    return value


def _trace(graph: Graph, inputs: Sequence[Any], weights: Sequence[ndarray]) -> tuple[list[Any], ndarray | None]:
    """The outputs, and a flag of shape (1,) that is true if an index was out of range; None if none can be.

    The graph has the weights already. They are an argument so that `fuse` knows of them.
    """
    with deferred_checks() as flags, np.errstate(all="ignore"):
        outputs = on_device(graph.run(inputs, {}))
    taken = {array._storage for array in tensors_in([inputs, weights])}
    return _own(outputs, taken), functools.reduce(operator.or_, flags) if flags else None


class Model:
    """What `load` gives. `inputs` and `outputs` list each one's `name`, `dtype` and `shape`."""

    def __init__(self, model: ModelProto, path: Path | None = None, spans: Sequence[Span | None] = ()) -> None:
        self.device: Device = _core.settings.device
        with np.errstate(all="ignore"):
            self._graph = graph = fold_constants(read_graph(model, path, spans))
        declared = {one.name: one.type for one in model.graph.input}
        self.inputs: tuple[Port, ...] = tuple(read_port(name, declared[name]) for name in graph.inputs)
        self.outputs: tuple[Port, ...] = tuple(read_port(one.name, one.type) for one in model.graph.output)
        self._weights = tuple(graph.weights())
        self._trace = lambda inputs, weights: _trace(graph, inputs, weights)
        self._replay = fuse(self._trace)

    def __repr__(self) -> str:
        inputs, outputs = (_listed(port.name for port in ports) for ports in (self.inputs, self.outputs))
        return f"<numfuse.onnx.Model from {inputs} to {outputs} on {self.device}>"

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs by name, as numfuse arrays on the model's device. A sequence is a list of arrays."""
        self._check_names(inputs)
        with self.device:
            sizes: dict[str, tuple[int, str]] = {}
            values = [accept(port, inputs.get(port.name), sizes) for port in self.inputs]
            outputs, is_out_of_range = self._replay(values, self._weights)
            if is_out_of_range is not None and is_out_of_range.item():
                with np.errstate(all="ignore"):
                    self._graph.run(values, {})
                raise IndexError("an index is out of bounds")  # It was drawn at random.
        return dict(zip(self._graph.outputs, outputs, strict=True))

    def _check_names(self, inputs: Mapping[str, Any]) -> None:
        if not isinstance(inputs, Mapping):
            raise TypeError(f"run takes a dict from the inputs' names to arrays, not {type(inputs).__name__}")
        if unknown := [name for name in inputs if name not in self._graph.inputs]:
            raise ValueError(f"the model has no input {_listed(unknown)}; it has {_listed(self._graph.inputs)}")
        if missing := [port.name for port in self.inputs if port.name not in inputs and not port.is_optional]:
            raise ValueError(f"input {_listed(missing)} is missing")

    def _input_shapes(self, sizes: Mapping[str, int]) -> list[tuple[int, ...]]:
        """For these sizes of the free dimensions, all of which must be given."""
        free = dict.fromkeys(one for port in self.inputs for one in named_shape(port) if isinstance(one, str))
        if unknown := [name for name in sizes if name not in free]:
            raise ValueError(f"the model has no free dimension {_listed(unknown)}; it has {_listed(free)}")
        if unset := [name for name in free if name not in sizes]:
            raise ValueError(f"the free dimension {_listed(unset)} needs a size")
        return [fixed_shape(port, dict(sizes)) for port in self.inputs]


def load(path: str | os.PathLike[str] | ModelProto, *, device: Device | str | None = None) -> Model:
    """Reads a model, and puts its weights on the device, which is the default one unless it is given."""
    with Device(device or _core.settings.device):
        if isinstance(path, ModelProto):
            return Model(path)
        path = Path(path)
        with path.open("rb") as file, blaming(str(path)):
            try:
                model, spans = read_model(file)
            except DecodeError as error:
                raise ValueError(f"it is truncated, or is not an ONNX model ({error})") from None
            return Model(model, path, spans)
