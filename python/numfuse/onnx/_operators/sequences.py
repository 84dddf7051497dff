"""Sequences, which are lists, and optionals, which are their value or None."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._registry import Known, Tensor, operator, require
from .shapes import pieces


def _checked(position: int, sequence: list[Tensor], may_be_end: bool = False) -> int:
    if not -len(sequence) <= position < len(sequence) + may_be_end:
        raise IndexError(f"position {position} is out of bounds for a sequence of {len(sequence)}")
    return position + len(sequence) if position < 0 else position


@operator("SequenceConstruct", "SequenceEmpty")
def construct(*tensors: Known, dtype: np.dtype[Any] | None = None) -> list[Tensor]:
    return list(tensors)


@operator("SequenceLength")
def length(sequence: Known) -> Tensor:
    return np.int64(len(sequence))


@operator("SequenceAt")
def at(sequence: Known, position: int) -> Tensor:
    return sequence[_checked(position, sequence)]


@operator("SequenceInsert")
def insert(sequence: Known, tensor: Known, position: int | None = None) -> list[Tensor]:
    if sequence and sequence[0].dtype != tensor.dtype:
        raise TypeError(f"a sequence of {sequence[0].dtype} cannot take a tensor of {tensor.dtype}")
    position = len(sequence) if position is None else _checked(position, sequence, may_be_end=True)
    return [*sequence[:position], tensor, *sequence[position:]]


@operator("SequenceErase")
def erase(sequence: Known, position: int = -1) -> list[Tensor]:
    position = _checked(position, sequence)
    return [*sequence[:position], *sequence[position + 1 :]]


@operator("SplitToSequence", host=True)
def split(x: Tensor, split: Known = None, *, axis: int, keepdims: int) -> list[Tensor]:
    if split is not None and split.ndim:
        return pieces(x, axis, split.tolist())
    size = 1 if split is None else split.item()
    require(size > 0, f"split must be positive, not {size}")
    whole, rest = divmod(x.shape[normalize_axis_index(axis, x.ndim)], size)
    parts = pieces(x, axis, [size] * whole + [rest] * bool(rest))
    return [part.squeeze(axis) for part in parts] if split is None and not keepdims else parts


@operator("ConcatFromSequence", host=True)
def join(sequence: Tensor, *, axis: int, new_axis: int) -> Tensor:
    return np.stack(sequence, axis) if new_axis else np.concatenate(sequence, axis)


@operator("Optional")
def optional(value: Known = None, *, type: Any = None) -> Any:
    return value


@operator("OptionalHasElement")
def has_element(value: Known = None) -> Tensor:
    return np.bool_(value is not None)


@operator("OptionalGetElement")
def get_element(value: Known) -> Any:
    require(value is not None, "the optional is empty")
    return value
