"""Takes stacks of matrices to cuSOLVER and back. Like NumPy, it works in double precision whatever their dtype."""

import enum
import functools
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from .. import _core
from .._composing import composed_for, device_of, operands, require
from .._core import ndarray
from .._fallback import run_in_numpy, run_quietly

_P = ParamSpec("_P")


class Factorisation(enum.IntEnum):
    """As in src/ir/factorisation.h, which says what parts each gives."""

    CHOLESKY = 0
    LU = 1
    SOLVE = 2
    QR = 3
    EIGH = 4
    SVD = 5


def _is_on_cpu(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return (device_of(*args, *kwargs.values()) or _core.settings.device) == "cpu"


def by_device(on_gpu: Callable[_P, Any]) -> Callable[_P, Any]:
    """Marks the GPU's form of a function of `numpy.linalg`. On the CPU, NumPy's own works on our memory."""
    theirs = getattr(np.linalg, on_gpu.__name__)
    ours = composed_for(theirs)(on_gpu)

    @functools.wraps(ours)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        return run_quietly(theirs, args, kwargs) if _is_on_cpu(args, kwargs) else ours(*args, **kwargs)

    return call


def left_to_numpy(theirs: Callable[..., Any]) -> Callable[..., Any]:
    """A function that has no form for a GPU. Only there does it give notice, as only there is anything lost."""

    @functools.wraps(theirs, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return (run_quietly if _is_on_cpu(args, kwargs) else run_in_numpy)(theirs, args, kwargs)

    call.__module__ = "numfuse.linalg"  # Where a pickle looks for it.
    return call


def suitable(*values: Any) -> list[ndarray]:
    arrays = operands(*values)
    require(all(array.size and array.dtype != np.float16 for array in arrays))
    return arrays


def square_matrices(value: Any) -> ndarray:
    (array,) = suitable(value)
    require(array.shape[-2] == array.shape[-1])
    return array


def result_dtype(*arrays: ndarray) -> np.dtype[Any]:
    return np.result_type(*(array.dtype if array.dtype.kind in "fc" else np.float64 for array in arrays))


def real_dtype(*arrays: ndarray) -> np.dtype[Any]:
    return np.finfo(result_dtype(*arrays)).dtype


def factorise(kind: Factorisation, *arrays: ndarray, width: int = 0) -> list[ndarray]:
    """The parts, with the batch's axes first and matrices the right way round. The last is the status of each."""
    dtype = np.promote_types(result_dtype(*arrays), np.float64)
    stacks = [array.mT.astype(dtype, "C", copy=False).reshape(-1, *array.shape[:-3:-1]) for array in arrays]
    parts = _core.factorise(kind, stacks, width)
    if traced := [array for array in arrays if _core.is_traced(array)]:
        # The parts are views of plain bytes, which a tape would take for constants.
        parts = [part.copy() for part in parts]
        for part in parts:
            if part.dtype.kind in "fc":
                _core.refuse_gradient(part, traced, f"the factorisation {kind.name.lower()}")
    return [(part.mT if part.ndim == 3 else part).reshape(arrays[0].shape[:-2] + part.shape[:0:-1]) for part in parts]


def finished(part: ndarray, dtype: np.dtype[Any]) -> Any:
    """A result of its own, in C order."""
    return part.astype(dtype, "C") if part.ndim else part.astype(dtype)[()]
