"""What the onnx package says of each operator, and the checks of a node against that."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import AttributeProto, FunctionProto, NodeProto, TensorProto, TypeProto, defs, helper
from onnx.shape_inference import InferenceError

from ._limits import OLDEST_OPSET
from ._values import TYPE_CODES

DEFAULT_DOMAINS = ("", "ai.onnx")
NEWEST_OPSET = defs.onnx_opset_version()

Signature = tuple[np.dtype[Any], tuple[int, ...]]

_Option = defs.OpSchema.FormalParameterOption
_ANY_SEQUENCE = "sequence"
_TYPE_NAMES = {dtype: f"tensor({TensorProto.DataType.Name(code).lower()})" for dtype, code in TYPE_CODES.items()}


@dataclass(frozen=True)
class Formal:
    name: str
    variable: str | None
    """Inputs with the same one have the same type."""
    types: frozenset[str]
    is_required: bool

    @property
    def takes_sequence(self) -> bool:
        return "seq(tensor(float))" in self.types


def _type_name(value: Any) -> str | None:
    if isinstance(value, list):
        return f"seq({_type_name(value[0])})" if value else _ANY_SEQUENCE
    return None if value is None else _TYPE_NAMES[value.dtype]


class Schema:
    def __init__(self, schema: defs.OpSchema, opset: int) -> None:
        self._schema = schema
        self.name, self.opset = schema.name, opset
        self.least_outputs = max(schema.min_output, 1)
        self.has_any_number_of_outputs = schema.outputs[-1].option == _Option.Variadic
        self.attribute_types = {name: one.type.value for name, one in schema.attributes.items()}  # type: ignore[attr-defined]
        self.defaults = {name: one.default_value for name, one in schema.attributes.items() if one.default_value.type}
        self.has_body: bool = schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
        self._accepted: set[tuple[str | None, ...]] = set()
        self._required = [name for name, attribute in schema.attributes.items() if attribute.required]
        self._inputs = [
            Formal(
                formal.name,
                formal.type_str if formal.is_homogeneous else None,
                frozenset(name[9:-1] if name.startswith("optional(") else name for name in formal.types),
                formal.option == _Option.Single and not any(name.startswith("optional(") for name in formal.types),
            )
            for formal in schema.inputs
        ]

    def formal(self, place: int) -> Formal:
        return self._inputs[min(place, len(self._inputs) - 1)]

    def check_counts(self, inputs: int, outputs: int) -> None:
        for what, count, least, most in (
            ("inputs", inputs, self._schema.min_input, self._schema.max_input),
            ("outputs", outputs, self._schema.min_output, self._schema.max_output),
        ):
            if not least <= count <= most:
                bound = f"at least {least}" if count < least else f"at most {most}"
                raise ValueError(f"the number of {what} must be {bound} in opset {self.opset}, not {count}")

    def check_attribute_names(self, names: Collection[str]) -> None:
        for name in names:
            if name not in self.attribute_types:
                known = ", ".join(sorted(self.attribute_types)) or "none"
                raise ValueError(f"there is no attribute {name!r} in opset {self.opset}, which has {known}")
        for name in self._required:
            if name not in names:
                raise ValueError(f"the attribute {name!r} is missing")

    def check_attributes(self, attributes: Sequence[AttributeProto]) -> None:
        self.check_attribute_names([attribute.name for attribute in attributes])
        for attribute in attributes:
            if attribute.type != (expected := self.attribute_types[attribute.name]):
                kinds = [AttributeProto.AttributeType.Name(kind) for kind in (expected, attribute.type)]
                raise ValueError(f"the attribute {attribute.name!r} must be {kinds[0]}, not {kinds[1]}")

    def check_inputs(self, inputs: Sequence[Any]) -> None:
        if (names := tuple(map(_type_name, inputs))) not in self._accepted:
            self._check_types(names)
            self._accepted.add(names)

    def _check_types(self, names: Sequence[str | None]) -> None:
        bound: dict[str, str] = {}
        for place, name in enumerate(names):
            formal = self.formal(place)
            if name is None and formal.is_required:
                raise ValueError(f"the input {formal.name} is missing")
            if name is None or (name == _ANY_SEQUENCE and formal.takes_sequence):
                continue
            if name not in formal.types:
                raise TypeError(f"the input {formal.name} cannot be a {name} in opset {self.opset}")
            if formal.variable and bound.setdefault(formal.variable, name) != name:
                raise TypeError(
                    f"the input {formal.name} is a {name}, but an earlier one is a {bound[formal.variable]}"
                )

    def body(self, node: NodeProto, inputs: Sequence[Signature | None]) -> FunctionProto:
        """The operator in terms of others, for inputs of these dtypes and shapes. A body names its own opset."""
        schema: Any = self._schema
        if schema.has_function:
            return FunctionProto.FromString(schema.get_function_with_opset_version(schema.function_opset_versions[-1]))
        types = [
            TypeProto() if one is None else helper.make_tensor_type_proto(TYPE_CODES[one[0]], one[1]) for one in inputs
        ]
        try:
            body = schema.get_context_dependent_function_with_opset_version(
                schema.context_dependent_function_opset_versions[-1],
                node.SerializeToString(),
                [kind.SerializeToString() for kind in types],
            )
        except InferenceError as error:
            raise ValueError(str(error).rpartition("Error] ")[2]) from None
        if not body:
            raise ValueError("its attributes and inputs do not fit together")
        return FunctionProto.FromString(body)


@functools.lru_cache(maxsize=4096)
def find_schema(name: str, opset: int) -> Schema | None:
    """Of an opset before the oldest, only the operators that were the same in that one."""
    if not (0 < opset <= NEWEST_OPSET and isinstance(name, str) and defs.has(name, opset)):
        return None
    schema = defs.get_schema(name, opset)
    is_current = schema.since_version == defs.get_schema(name, max(opset, OLDEST_OPSET)).since_version
    return Schema(schema, opset) if is_current else None
