"""What flows along a graph's edges: a tensor, a list of them, or None for an empty optional.

A small tensor that follows from constants and shapes alone is a NumPy array, and is said to be on the host. Its value
can steer a reshape or a branch without a wait, and without keeping the model from being replayed.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from .. import _core
from .._composing import unbroadcast
from .._core import ndarray

_NAMES = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 FLOAT DOUBLE COMPLEX64 COMPLEX128".split()  # noqa: SIM905
_DTYPES = {code: helper.tensor_dtype_to_np_dtype(code) for code in map(TensorProto.DataType.Value, _NAMES)}
TYPE_CODES = {dtype: code for code, dtype in _DTYPES.items()}

_MOST_HOST_INTEGERS = 1024
_MOST_HOST_FLOATS = 16


def dtype_of(code: int) -> np.dtype[Any]:
    if code in _DTYPES:
        return _DTYPES[code]
    if code not in TensorProto.DataType.values():
        raise ValueError(f"{code} is not one of ONNX's types")
    raise NotImplementedError(f"numfuse has no arrays of type {TensorProto.DataType.Name(code)}")


def suits_host(size: int, dtype: np.dtype[Any]) -> bool:
    return size <= (_MOST_HOST_FLOATS if dtype.kind in "fc" else _MOST_HOST_INTEGERS)


def is_on_host(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(is_on_host, value))
    return value is None or (type(value) is np.ndarray and suits_host(value.size, value.dtype))


def on_device(value: Any) -> Any:
    """The value with numfuse arrays, on the default device, for NumPy's. What is broadcast stays so."""
    if isinstance(value, list):
        return [on_device(item) for item in value]
    if type(value) is not np.ndarray:
        return value
    core = unbroadcast(value)
    if core.size == 1:
        return _core.full(value.shape, core.reshape(())[()], value.dtype)
    array = _core.asarray(core)
    return array if core.shape == value.shape else _core.broadcast_to(array, value.shape)


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)
    elif isinstance(value, ndarray | np.ndarray):
        yield value
