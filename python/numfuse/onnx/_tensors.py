"""Reads a model's tensors: from the message, from the model's file, or from external data."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from onnx import SparseTensorProto, TensorProto, numpy_helper

from .. import _core
from ._limits import MOST_ON_HOST, checked_shape
from ._values import dtype_of, suits_host
from ._wire import Span


def _from_file(path: Path, span: Span, shape: tuple[int, ...], dtype: np.dtype[Any], what: str) -> Any:
    needed = math.prod(shape) * dtype.itemsize
    if span.stop - span.start != needed:
        raise ValueError(f"{what} of shape {shape} needs {needed:,} bytes, but has {span.stop - span.start:,}")
    if span.stop > path.stat().st_size:
        raise ValueError(f"{what} ends at byte {span.stop:,} of {path.name!r}, which is shorter")
    array = _core.empty(shape, dtype, device="cpu")
    with path.open("rb") as file:
        file.seek(span.start)
        file.readinto(np.asarray(array).reshape(-1).view(np.uint8).data)
    return array


def _external(tensor: TensorProto, model: Path | None, needed: int, what: str) -> tuple[Path, Span]:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    if model is None:
        raise ValueError(f"{what} is in the external file {location!r}; load the model by its path")
    if not isinstance(location, str) or "\0" in location:
        raise ValueError(f"{what} is in {location!r}, which is no file name")
    folder = model.parent
    path = Path(os.path.realpath(folder / location))
    # In a hub's cache the model and its data are both links into one other folder.
    if Path(location).is_absolute() or not any(map(path.is_relative_to, (folder.resolve(), model.resolve().parent))):
        raise ValueError(f"{what} is in {location!r}, which is outside the model's folder")
    if not path.is_file():
        raise FileNotFoundError(f"{what} is in {location!r}, which is not a file in {str(folder)!r}")
    offset, length = entries.get("offset", "0"), entries.get("length", str(needed))
    if not (str(offset).isdecimal() and str(length).isdecimal()):
        raise ValueError(f"{what} has offset {offset!r} and length {length!r}, which must be whole numbers")
    return path, Span(int(offset), int(offset) + int(length))


def _placed(array: Any) -> Any:
    if suits_host(array.size, array.dtype):
        return _core.asnumpy(array)
    return _core.asarray(array) if isinstance(array, np.ndarray) else array.to_device(_core.settings.device)


def read_tensor(tensor: TensorProto, path: Path | None, span: Span | None = None) -> Any:
    """`path` is the model's, and `span` is where the data lies in it, if it was left there."""
    what = f"tensor {tensor.name!r}"
    shape, dtype = checked_shape(tensor.dims, what), dtype_of(tensor.data_type)
    if tensor.data_location == TensorProto.EXTERNAL:
        path, span = _external(tensor, path, math.prod(shape) * dtype.itemsize, what)
    if path and span:
        return _placed(_from_file(path, span, shape, dtype, what))
    try:
        return _placed(numpy_helper.to_array(tensor))
    except ValueError:
        raise ValueError(f"the data of {what} does not fit its shape, {shape}") from None


def read_sparse_tensor(tensor: SparseTensorProto, path: Path | None) -> Any:
    what = f"sparse tensor {tensor.values.name!r}"
    shape = checked_shape(tensor.dims, what, MOST_ON_HOST)
    values, indices = (_core.asnumpy(read_tensor(part, path)) for part in (tensor.values, tensor.indices))
    dense = np.zeros(shape, values.dtype)
    try:
        places = np.unravel_index(indices, shape) if indices.ndim == 1 else tuple(indices.T)
        dense.flat[np.ravel_multi_index(places, shape)] = values.reshape(len(indices))
    except (ValueError, TypeError):
        raise ValueError(f"the indices of {what} do not fit its values and its shape, {shape}") from None
    return _placed(dense)
