"""Coordinates: grids of them, and their conversion to and from flat positions."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._composing import (
    along,
    composed,
    composed_for,
    deliver,
    device_of,
    in_c_order,
    integers,
    native_dtype,
    operand,
    operands,
    prefer_numpy,
    require,
    weak_operands,
)
from .._core import ndarray
from .._creation import count_up, linspace
from .._host import snapshot
from .._joining import stack
from .._queries import result_type
from .._views import broadcast_arrays

__all__ = [
    "c_",
    "fromfunction",
    "indices",
    "ix_",
    "meshgrid",
    "mgrid",
    "ogrid",
    "r_",
    "ravel_multi_index",
    "unravel_index",
]


def _sparse(lines: Sequence[ndarray]) -> tuple[ndarray, ...]:
    return tuple(along(line, axis, len(lines)) for axis, line in enumerate(lines))


def _dense(lines: Sequence[ndarray]) -> ndarray:
    shape = (1, *(line.size for line in lines))
    return in_c_order(_core.concatenate([_core.broadcast_to(line, shape) for line in _sparse(lines)]))


@composed
def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    require(native_dtype(dtype).kind != "b")
    lines = [count_up(extent, native_dtype(dtype), None) for extent in dimensions]
    return _sparse(lines) if sparse else _dense(lines)


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    like: ndarray | None = None,
    **kwargs: Any,
) -> Any:
    """The function of arrays that hold each coordinate."""
    with device_of(like) or _core.settings.device:
        return function(*indices(shape, dtype), **kwargs)


@composed
def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[ndarray, ...]:
    require(indexing in ("xy", "ij"))
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    grids = tuple(along(line, axis, len(xi)) for axis, line in zip(axes, operands(*xi), strict=True))
    grids = grids if sparse else broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


@composed
def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    lines = operands(*args)
    require(all(line.ndim == 1 and line.size for line in lines))
    return _sparse([_core.flatnonzero(line) if line.dtype == bool else line for line in lines])


def _parts(key: Any) -> tuple[Any, Any, Any]:
    """Start, stop and step. An imaginary step is a number of points, with the stop among them."""
    require(type(key) is slice)
    start, stop, step = snapshot(key.start), snapshot(key.stop), snapshot(key.step)
    return 0 if start is None else start, stop, 1 if step is None else step


def _is_count(step: Any) -> bool:
    return isinstance(step, complex | np.complexfloating)


def _lines(keys: Sequence[slice]) -> list[ndarray]:
    parts = [_parts(key) for key in keys]
    numbers = [each for start, stop, step in parts for each in (start, stop, abs(step))]
    dtype = native_dtype(np.result_type(0, *numbers))
    lines = []
    for start, stop, step in parts:
        if _is_count(step):
            count = int(abs(step))
            step = 1 if count == 1 else (stop - start) / float(count - 1)
        else:
            count = math.ceil((stop - start) / step)
        lines.append((count_up(count, dtype, None) * step + start).astype(dtype, copy=False))
    return lines


def _grid(key: Any, combine: Callable[[Sequence[ndarray]], Any]) -> Any:
    if type(key) is not slice:
        return combine(_lines(key))
    start, stop, step = _parts(key)
    return _lines([key])[0] if _is_count(step) else _core.arange(start, stop, step)


def _pieces(key: Any) -> list[ndarray]:
    """The vectors or arrays that `r_` and `c_` join, in their common dtype."""
    items = list(key) if type(key) is tuple else [key]
    device = device_of(*items)
    for place, item in enumerate(items):
        if type(item) is slice:
            start, stop, step = _parts(item)
            if _is_count(step):
                items[place] = linspace(start, stop, int(abs(step)), device=device)
            else:
                items[place] = _core.arange(start, stop, step, device=device)
    items = weak_operands(*items)
    dtype = result_type(*items)
    return [_core.array(operand(item, device, dtype), copy=None, ndmin=1) for item in items]


def _columns(key: Any) -> ndarray:
    return _core.concatenate([piece[:, None] if piece.ndim == 1 else piece for piece in _pieces(key)], -1)


class _Subscripted:
    """A function that is called with square brackets, as `theirs` is."""

    def __init__(self, theirs: Any, ours: Callable[[Any], Any]) -> None:
        self._call = composed_for(theirs.__getitem__)(ours)
        self.__doc__ = theirs.__doc__

    def __getitem__(self, key: Any) -> Any:
        return self._call(key)


mgrid = _Subscripted(np.mgrid, lambda key: _grid(key, _dense))
ogrid = _Subscripted(np.ogrid, lambda key: _grid(key, _sparse))
r_ = _Subscripted(np.r_, lambda key: _core.concatenate(_pieces(key)))
c_ = _Subscripted(np.c_, _columns)


def _extents_and_steps(shape: Any, order: str) -> list[tuple[int, int]]:
    """Each axis's extent, and how many flat positions its neighbours are apart."""
    extents = integers(shape)
    require(order in ("C", "F") and min(extents) > 0 and math.prod(extents) < 2**63)
    return [
        (extent, math.prod(extents[axis + 1 :] if order == "C" else extents[:axis]))
        for axis, extent in enumerate(extents)
    ]


def _as_positions(array: ndarray) -> ndarray:
    require(array.dtype.kind in "biu")
    return array.astype(np.intp, copy=False)


@composed
def unravel_index(indices: ArrayLike, shape: int | Sequence[int], order: Literal["C", "F"] = "C") -> tuple[Any, ...]:
    flat = _as_positions(operand(indices))
    prefer_numpy(flat, flat.ndim == 0)
    axes = _extents_and_steps(shape, order)
    size = math.prod(extent for extent, _ in axes)
    require(((flat >= 0) & (flat < size)).all())
    steps = {size, *(step for _, step in axes)}
    quotients = {step: flat // step if step > 1 else flat for step in steps}
    coordinates = [quotients[step] - quotients[step * extent] * extent for extent, step in axes]
    if flat.ndim == 0:
        return tuple(coordinates)
    table = in_c_order(stack(coordinates, -1))
    return tuple(table[..., axis] for axis in range(len(axes)))


@composed
def ravel_multi_index(
    multi_index: Sequence[ArrayLike],
    dims: int | Sequence[int],
    mode: "_core._Mode | Sequence[_core._Mode]" = "raise",
    order: Literal["C", "F"] = "C",
) -> Any:
    axes = _extents_and_steps(dims, order)
    modes = [mode] * len(axes) if isinstance(mode, str) else mode
    flat: Any = 0
    outside: Any = False
    for given, (extent, step), rule in zip(operands(*multi_index), axes, modes, strict=True):
        require(rule in ("raise", "wrap", "clip"))
        index = _as_positions(given)
        if rule == "raise":
            outside = outside | (index < 0) | (index >= extent)
        else:
            index = index % extent if rule == "wrap" else index.clip(0, extent - 1)
        flat = flat + index * step
    require(outside is False or not outside.any())
    return deliver(operand(flat), None)
