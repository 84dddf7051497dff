"""One operator, called on arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto, helper, numpy_helper

from .. import _core
from .._core import ndarray
from ._graph import blaming
from ._limits import OLDEST_OPSET
from ._reading import Reader
from ._schemas import NEWEST_OPSET, Formal, Schema, find_schema
from ._values import TYPE_CODES, on_device, tensors_in


def _attribute(name: str, value: Any, kind: int) -> AttributeProto:
    if kind == AttributeProto.TENSOR and not isinstance(value, TensorProto):
        value = numpy_helper.from_array(_core.asnumpy(value))
    elif kind == AttributeProto.INT and isinstance(value, type | np.dtype):
        value = helper.np_dtype_to_tensor_dtype(np.dtype(value))
    elif kind in (AttributeProto.FLOAT, AttributeProto.FLOATS):
        value = np.asarray(value, float).tolist()
    elif isinstance(value, ndarray | np.ndarray | np.generic):
        value = value.tolist()
    with blaming(f"the attribute {name!r}"):
        return helper.make_attribute(name, value, attr_type=kind if isinstance(value, list | tuple) else None)


def _tensor(value: Any, dtype: np.dtype[Any] | None = None) -> Any:
    array = value if isinstance(value, ndarray) else np.asarray(value, dtype)
    if array.dtype not in TYPE_CODES:
        raise TypeError(f"numfuse has no arrays of dtype {array.dtype}")
    return array


def _inputs(schema: Schema, values: Sequence[Any]) -> list[Any]:
    """Python's numbers and lists of them take the type that the other inputs call for."""
    given = [(schema.formal(place), value) for place, value in enumerate(values)]
    dtypes = {formal.variable: value.dtype for formal, value in given if formal.variable and hasattr(value, "dtype")}
    dtypes |= {"tensor(float)": np.dtype(np.float32), "tensor(int64)": np.dtype(np.int64)}

    def convert(formal: Formal, value: Any) -> Any:
        if value is None:
            return None
        if hasattr(value, "dtype"):
            return _tensor(value)
        if isinstance(value, list) and formal.takes_sequence:
            return [_tensor(item) for item in value]
        return _tensor(value, dtypes.get(formal.variable or ""))

    return [convert(*pair) for pair in given]


def _count_outputs(schema: Schema, inputs: Sequence[Any], attributes: dict[str, Any]) -> int:
    if schema.name == "Split":
        sizes = attributes.get("split", inputs[1] if len(inputs) > 1 else [0])
        return int(attributes.get("num_outputs", len(sizes)))
    return schema.least_outputs


def op(name: str, *inputs: Any, opset: int | None = None, outputs: int | None = None, **attributes: Any) -> Any:
    """An operator of the default domain, as `opset` defines it, which is the newest unless it is given.

    None leaves an input out. The result is a tuple if there are several `outputs`; by default, those that are required.
    """
    opset = NEWEST_OPSET if opset is None else opset
    if not OLDEST_OPSET <= opset <= NEWEST_OPSET:
        raise ValueError(f"opset must be from {OLDEST_OPSET} to {NEWEST_OPSET}, not {opset}")
    schema = find_schema(name, opset)
    if schema is None:
        raise ValueError(f"ONNX has no operator {name!r} in opset {opset}")
    attributes = {key: value for key, value in attributes.items() if value is not None}
    with blaming(name):
        schema.check_counts(len(inputs), schema.least_outputs if outputs is None else outputs)
        schema.check_attribute_names(attributes)
        values = _inputs(schema, inputs)
        count = _count_outputs(schema, values, attributes) if outputs is None else outputs
        proto = NodeProto(
            op_type=name,
            input=["" if value is None else f"input {place}" for place, value in enumerate(values)],
            output=[f"output {place}" for place in range(count)],
            attribute=[_attribute(key, value, schema.attribute_types[key]) for key, value in attributes.items()],
        )
    devices = [array.device for array in tensors_in(values) if isinstance(array, ndarray)]
    device = devices[0] if devices else _core.settings.device
    with device, np.errstate(all="ignore"):
        node = Reader({"": opset}).node(proto)
        results = node.run(dict(zip(proto.input, values, strict=True)))
        if outputs is not None or not schema.has_any_number_of_outputs:
            results = list(node.named(results).values())
        results = on_device(list(results))
    return results[0] if len(results) == 1 else tuple(results)
