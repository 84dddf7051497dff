"""ONNX's standard backend interface, which takes and gives NumPy arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

from onnx import ModelProto, NodeProto, helper
from onnx.backend import base

from .. import _core
from .._core import ndarray
from .._host import map_nested
from ._model import Model, load
from ._schemas import NEWEST_OPSET

__all__ = ["Backend", "BackendRep", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


class BackendRep(base.BackendRep):
    def __init__(self, model: Model) -> None:
        self.model = model

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a dict, a list in the model's order, or one array. The results can be indexed by name too."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(values) > len(self.model.inputs):
                raise ValueError(f"the model has {len(self.model.inputs)} inputs, not {len(values)}")
            inputs = {port.name: value for port, value in zip(self.model.inputs, values, strict=False)}
        outputs = map_nested(lambda value: value.get() if isinstance(value, ndarray) else value, self.model.run(inputs))
        names = [port.name for port in self.model.outputs]
        return base.namedtupledict("Outputs", names)(*(outputs[name] for name in names))


class Backend(base.Backend):
    @classmethod
    def is_compatible(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            return cls.supports_device(device) and bool(cls.prepare(model, device))
        except NotImplementedError:
            return False

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        return BackendRep(load(model, device=device.lower()))

    @classmethod
    def run_node(
        cls, node: NodeProto, inputs: Any, device: str = "CPU", outputs_info: Sequence[Any] | None = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        names = [name for name in node.input if name]
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        ports = [helper.make_empty_tensor_value_info(name) for name in given]
        for port, value in zip(ports, given.values(), strict=True):
            if isinstance(value, list):
                port.type.sequence_type.SetInParent()
        outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opsets = [helper.make_opsetid("", kwargs.get("opset_version", NEWEST_OPSET))]
        model = helper.make_model(helper.make_graph([node], "node", ports, outputs), opset_imports=opsets)
        return cls.prepare(model, device).run(given)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        try:
            return _core.Device(device.lower()) in _core.devices()
        except (ValueError, RuntimeError):
            return False


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
