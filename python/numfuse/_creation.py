"""Ways to make an array, beyond those of the core."""

import operator
from typing import Any, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core, _queries
from ._core import Device, ndarray
from ._fallback import run_in_numpy
from ._host import adopt, is_native, snapshot


def asanyarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: "_core._Order" = None,
    *,
    device: Device | str | None = None,
    copy: bool | None = None,
) -> ndarray:
    """As `asarray`, but NumPy's subclasses, such as masked arrays, stay what they are."""
    if isinstance(a, np.ndarray) and type(a) is not np.ndarray:
        return cast(ndarray, np.asanyarray(a, dtype, order, copy=copy))
    return _core.asarray(a, dtype, order, device=device, copy=copy)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> ndarray:
    return _core.array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> ndarray:
    return _core.array(a, dtype, copy=None, order="F", ndmin=1)


def astype(x: ndarray, dtype: DTypeLike, /, *, copy: bool = True, device: Device | str | None = None) -> ndarray:
    result = _core.asarray(x).astype(dtype, copy=copy)
    return result if device is None else result.to_device(device)


def from_dlpack(x: Any, /, *, device: Device | str | None = None, copy: bool | None = None) -> ndarray:
    """An array that shares the memory of `x`, which is on the CPU, unless a copy or another device is asked for."""
    if isinstance(x, ndarray):
        return _core.asarray(x, device=device, copy=copy)
    shared = _core.asarray(np.from_dlpack(x), device="cpu", copy=False)
    return _core.asarray(shared, device=device, copy=copy)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: Device | str | None = None,
) -> Any:
    """Evenly spaced values, rounded as NumPy rounds them."""
    num = operator.index(num)
    ends = [snapshot(start), snapshot(stop)]
    if _queries.ndim(start) or _queries.ndim(stop) or num < 2 or axis not in (0, -1):
        return run_in_numpy(np.linspace, (start, stop, num, endpoint, retstep, dtype, axis), {"device": device})
    working = np.linspace(ends[0], ends[1], 0).dtype
    final = working if dtype is None else np.dtype(dtype)
    if not (is_native(working) and is_native(final)):
        return run_in_numpy(np.linspace, (start, stop, num, endpoint, retstep, dtype), {"device": device})

    device = device or next((end.device for end in (start, stop) if isinstance(end, ndarray)), None)
    intervals = num - 1 if endpoint else num
    with np.errstate(all="ignore"):
        first, last = (np.asarray(end).astype(working)[()] for end in ends)
        span = last - first
        step = span / intervals
    index = _core.arange(num, device=device)
    counts = index.astype(working)
    # A step that has underflowed would put every point at the start.
    points = (counts * step if step != 0 else counts / intervals * span) + first
    if endpoint:
        points = _core.where(index == num - 1, last, points)
    if final.kind in "iu":
        points = _core.ufuncs["floor"](points)
    points = points.astype(final, copy=False)
    return (points, adopt(step, points.device)) if retstep else points
