"""The stored form of an array. Pickles name `load` and outlive releases: a change of its arguments is a new version."""

import copyreg
import operator
import pickle
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Device, ndarray, scalar
from ._host import CPU, snapshot

VERSION = 1


def _in_memory_order(array: ndarray) -> tuple[NDArray[Any], list[int]]:
    """The values, with axes so ordered that a dense CPU array needs no copy, and that order."""
    host = np.asarray(array) if array.device == CPU and type(array) is not scalar else np.asarray(snapshot(array))
    axes = sorted(range(host.ndim), key=lambda axis: -abs(host.strides[axis]))
    if 0 in array.strides:
        axes.sort()
    return np.asarray(host.transpose(axes), order="C"), axes


def reduce(self: ndarray, protocol: SupportsIndex = pickle.DEFAULT_PROTOCOL) -> tuple[Any, ...]:
    values, axes = _in_memory_order(self)
    data = pickle.PickleBuffer(values.reshape(-1).view(np.uint8).data) if int(protocol) >= 5 else values.tobytes()
    return load, (VERSION, data, self.dtype.str, self.shape, tuple(axes), type(self) is scalar, str(self.device))


def load(version: int, *fields: Any) -> ndarray:
    if version != VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {version}, and this numfuse reads up to {VERSION}; upgrade numfuse"
        )
    data, dtype, shape, axes, is_scalar, name = fields
    values = np.frombuffer(data, dtype).reshape([shape[axis] for axis in axes]).transpose(np.argsort(axes))
    device = device_or_default(name)
    # What was inside the pickle arrives as one of these. Any other buffer is the caller's, who may still write to it.
    is_outside = type(data) not in (bytes, bytearray)
    if is_outside and device == CPU and not is_scalar and values.dtype.isnative and values.flags.aligned:
        return _core.asarray(values, device=CPU, copy=False)
    array = _core.array(values, values.dtype.newbyteorder("="), device=device)
    return array[()] if is_scalar else array


def device_or_default(name: str) -> Device:
    """The default device stands in for a GPU that this process lacks."""
    return Device(name) if name == "cpu" or name in map(str, _core.devices()) else _core.settings.device


def pickle_functions_by_name() -> None:
    """Those that nanobind makes have no way of their own, and a task may well be `nf.asnumpy` or `nf.devices`."""
    copyreg.dispatch_table.setdefault(type(_core.asnumpy), operator.attrgetter("__qualname__"))
