"""What a model declares of its inputs and outputs, and the check of a value against that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TypeProto

from .. import _core
from .._core import ndarray
from ._limits import checked_shape
from ._values import dtype_of


@dataclass(frozen=True)
class Port:
    """An input or output. In `shape` a free dimension is its name, or None; what is not declared is None."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | str | None, ...] | None
    is_sequence: bool = False
    is_optional: bool = False


def read_port(name: str, kind: TypeProto) -> Port:
    is_optional = kind.HasField("optional_type")
    kind = kind.optional_type.elem_type if is_optional else kind
    is_sequence = kind.HasField("sequence_type")
    kind = kind.sequence_type.elem_type if is_sequence else kind
    if (other := kind.WhichOneof("value")) not in ("tensor_type", None):
        raise NotImplementedError(f"{name!r} has a {other}, and numfuse has only tensors and sequences of them")
    tensor, shape = kind.tensor_type, None
    if tensor.HasField("shape"):
        shape = tuple(
            one.dim_value if one.HasField("dim_value") and one.dim_value >= 0 else one.dim_param or None
            for one in tensor.shape.dim
        )
        checked_shape([extent if isinstance(extent, int) else 1 for extent in shape], repr(name))
    return Port(name, dtype_of(tensor.elem_type) if tensor.elem_type else None, shape, is_sequence, is_optional)


def _spelt(shape: tuple[int | str | None, ...]) -> str:
    return f"({', '.join('?' if extent is None else str(extent) for extent in shape)}{',' * (len(shape) == 1)})"


def _tensor(port: Port, value: Any, sizes: dict[str, tuple[int, str]]) -> ndarray:
    if isinstance(value, ndarray) and value.device != _core.settings.device:
        raise ValueError(
            f"input {port.name!r} is on {value.device}, but the model is on {_core.settings.device}; "
            "move it with .to_device()"
        )
    array = value if isinstance(value, ndarray) else np.asarray(value)
    if port.dtype is not None and array.dtype != port.dtype:
        raise TypeError(f"input {port.name!r} must have dtype {port.dtype}, not {array.dtype}")
    if port.shape is not None:
        pairs = list(zip(port.shape, array.shape, strict=False))
        if array.ndim != len(port.shape) or any(isinstance(want, int) and want != got for want, got in pairs):
            raise ValueError(f"input {port.name!r} must have shape {_spelt(port.shape)}, not {array.shape}")
        for name, extent in pairs:
            if isinstance(name, str) and name != "?" and sizes.setdefault(name, (extent, port.name))[0] != extent:
                raise ValueError(
                    f"dimension {name!r} is {extent} in input {port.name!r}, "
                    f"but {sizes[name][0]} in input {sizes[name][1]!r}"
                )
    return _core.asarray(array)


def accept(port: Port, value: Any, sizes: dict[str, tuple[int, str]]) -> Any:
    """The value on the default device. `sizes` gathers the free dimensions, each with the input that set it."""
    if value is None and port.is_optional:
        return None
    if not port.is_sequence:
        return _tensor(port, value, sizes)
    if not isinstance(value, list | tuple):
        raise TypeError(f"input {port.name!r} must be a list of arrays, not {type(value).__name__}")
    return [_tensor(port, item, {}) for item in value]


def fixed_shape(port: Port, sizes: dict[str, int]) -> tuple[int, ...]:
    """A dimension without a name goes by that of its input and its axis, as in `x:0`."""
    if port.shape is None or port.dtype is None or port.is_sequence or port.is_optional:
        raise ValueError(f"input {port.name!r} is not declared as a tensor with a type and a number of dimensions")
    return checked_shape([sizes[one] if isinstance(one, str) else one for one in named_shape(port)], repr(port.name))


def named_shape(port: Port) -> list[int | str]:
    return [f"{port.name}:{axis}" if extent is None else extent for axis, extent in enumerate(port.shape or ())]
