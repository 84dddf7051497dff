"""Choices between arrays, element by element, and writes through a mask."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed, deliver, in_c_order, operand, operands, own, require, weak_operands
from .._core import ndarray
from .._queries import can_cast, result_type
from .rearranging import cycled

__all__ = ["choose", "compress", "extract", "piecewise", "place", "putmask", "select"]

_MOST_CHOICES = 63


@composed
def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> ndarray:
    given = weak_operands(default, *choicelist, *condlist)
    choices, conditions = given[: len(choicelist) + 1], given[len(choicelist) + 1 :]
    require(conditions and all(getattr(condition, "dtype", None) == np.bool for condition in conditions))
    dtype = result_type(*choices)
    result, *others = (operand(choice, conditions[0].device, dtype) for choice in choices)
    for condition, choice in zip(conditions[::-1], others[::-1], strict=True):
        result = _core.where(condition, choice, result)
    return in_c_order(result)


@composed
def choose(a: ArrayLike, choices: Any, out: ndarray | None = None, mode: "_core._Mode" = "raise") -> Any:
    count = len(choices)
    require(0 < count <= _MOST_CHOICES and mode in ("raise", "wrap", "clip"))
    index, *given = weak_operands(np.asarray(a) if type(a) is int else a, *choices)
    require(isinstance(index, ndarray) and np.can_cast(index.dtype, np.intp))
    index = index.astype(np.intp, copy=False)
    if mode == "raise":
        require(((index >= 0) & (index < count)).all())
    elif mode == "wrap":
        index = index % count
    dtype = result_type(*given)
    result = operand(given[-1], index.device, dtype)
    for place in reversed(range(max(1, count - 1))):
        result = _core.where(index <= place, operand(given[place], index.device, dtype), result)
    return deliver(in_c_order(result), out)


@composed
def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> ndarray:
    array = operand(x)
    require(array.ndim and len(condlist))
    is_one_mask = np.ndim(condlist[0]) == 0
    masks = [operand(mask, array.device, bool) for mask in ([condlist] if is_one_mask else condlist)]
    require(len(funclist) - len(masks) in (0, 1) and all(mask.shape == array.shape for mask in masks))
    if len(funclist) > len(masks):
        masks.append(~sum(masks[1:], masks[0]))
    result = _core.zeros_like(array)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (values := array[mask]).size:
            result[mask] = piece(values, *args, **kw)
    return result


@composed
def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ndarray | None = None) -> ndarray:
    array, chosen = operands(a, condition)
    require(chosen.ndim == 1)
    return _core.take(array, _core.flatnonzero(chosen), axis, out)


@composed
def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    chosen, array = operands(condition, arr)
    return _core.take(array, _core.flatnonzero(chosen))


def _mask_and_values(target: ndarray, mask: ArrayLike, values: ArrayLike) -> tuple[ndarray, ndarray]:
    """In the target's shape and in its dtype, to which an array must cast safely."""
    require(type(values) not in (ndarray, np.ndarray) or can_cast(values, target.dtype))
    source = operand(values, target.device, target.dtype)
    require(source.size)
    return operand(mask, target.device, bool).reshape(target.shape), source


@composed
def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    chosen, source = _mask_and_values(own(a), mask, values)
    _core.copyto(a, source.reshape(()) if source.size == 1 else cycled(source, a.size).reshape(a.shape), where=chosen)


@composed
def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    chosen, source = _mask_and_values(own(arr), mask, vals)
    turns = chosen.cumsum().reshape(arr.shape) - 1
    _core.copyto(arr, source.reshape(()) if source.size == 1 else source.take(turns, mode="wrap"), where=chosen)
