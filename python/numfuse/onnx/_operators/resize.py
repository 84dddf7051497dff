"""Resizing, one axis at a time. Where each element comes from, and with what weight, is worked out on the host."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ... import _core
from .._limits import MOST_ON_HOST, checked_shape
from .._registry import Floats, Ints, Tensor, choose, one_of, operator, require
from .._values import on_device
from ._common import along, like, widened


class _Axis(NamedTuple):
    extent: int
    size: int
    scale: float
    start: float
    end: float


def _half_pixel(x: Tensor, axis: _Axis) -> Tensor:
    return (x + 0.5) / axis.scale - 0.5


def _cropped(x: Tensor, axis: _Axis) -> Tensor:
    share = x / (axis.size - 1) if axis.size > 1 else x + 0.5
    return (axis.start + share * (axis.end - axis.start)) * (axis.extent - 1)


_SOURCES: dict[str, Callable[[Tensor, _Axis], Tensor]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": lambda x, axis: (axis.extent - axis.size / axis.scale) / 2 + _half_pixel(x, axis),
    "pytorch_half_pixel": lambda x, axis: _half_pixel(x, axis) if axis.size > 1 else 0 * x,
    "align_corners": lambda x, axis: x * (axis.extent - 1) / (axis.size - 1) if axis.size > 1 else 0 * x,
    "asymmetric": lambda x, axis: x / axis.scale,
    "tf_half_pixel_for_nn": lambda x, axis: (x + 0.5) / axis.scale,
    "tf_crop_and_resize": _cropped,
}
_ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def cubic(distance: Tensor, a: float) -> Tensor:
    """Keys's kernel."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * a
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _taps(sources: Tensor, mode: str, stretch: float, a: float) -> tuple[Tensor, Tensor]:
    """Places and weights, with a row for each tap."""
    radius = math.ceil((2 if mode == "cubic" else 1) * stretch)
    places = np.floor(sources) + np.arange(1 - radius, radius + 1)[:, None]
    distance = np.abs(places - sources) / stretch
    return places, cubic(distance, a) if mode == "cubic" else np.maximum(1 - distance, 0)


def _sizes_and_scales(extents: Ints, scales: Floats | None, sizes: Ints | None, policy: str) -> tuple[Ints, Floats]:
    require(bool(scales) != bool(sizes), "it needs either scales or sizes")
    given: Any = scales or sizes
    require(len(given) == len(extents), f"{len(extents)} axes need as many scales or sizes, not {given}")
    if scales:
        require(all(0 < scale < math.inf for scale in scales), f"scales must be positive, not {scales}")
        return [int(np.float32(extent * scale)) for extent, scale in zip(extents, scales, strict=True)], scales
    ratios = [size / extent if extent else 1 for size, extent in zip(given, extents, strict=True)]
    pick: Any = choose("keep_aspect_ratio_policy", policy, {"stretch": None, "not_larger": min, "not_smaller": max})
    if pick is None:
        return given, ratios
    return [int(pick(ratios) * extent + 0.5) for extent in extents], [pick(ratios)] * len(extents)


def _resize(
    x: Tensor,
    roi: Floats | None,
    scales: Floats | None,
    sizes: Ints | None,
    *,
    mode: str,
    coordinate_transformation_mode: str = "asymmetric",
    nearest_mode: str | None = None,
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0,
    antialias: int = 0,
    axes: Ints | None = None,
    keep_aspect_ratio_policy: str = "stretch",
) -> Tensor:
    chosen = normalize_axis_tuple(axes or range(x.ndim), x.ndim)
    extents = [x.shape[number] for number in chosen]
    sizes, scales = _sizes_and_scales(extents, scales, sizes, keep_aspect_ratio_policy)
    resized = dict(zip(chosen, sizes, strict=True))
    shape = checked_shape([resized.get(number, extent) for number, extent in enumerate(x.shape)])
    if 0 in shape:
        return _core.empty(shape, x.dtype)
    source_of = choose("coordinate_transformation_mode", coordinate_transformation_mode, _SOURCES)
    crops = source_of is _cropped
    roi = roi if crops and roi else [0.0] * len(chosen) + [1.0] * len(chosen)
    require(len(roi) == 2 * len(chosen), f"roi must have {2 * len(chosen)} entries, not {roi}")
    is_nearest = one_of("mode", mode, "nearest", "linear", "cubic") == "nearest"

    y = x if is_nearest else widened(x) if x.dtype.kind == "f" else x.astype(np.result_type(x.dtype, np.float32))
    outside: Any = np.False_
    for number, axis in zip(chosen, map(_Axis, extents, sizes, scales, roi, roi[len(chosen) :]), strict=True):
        if axis == (axis.extent, axis.extent, 1, 0, 1):
            continue
        checked_shape([4, max(axis.size, axis.extent)], "the table of taps", MOST_ON_HOST)
        sources = source_of(np.arange(axis.size, dtype=np.float64), axis)
        if crops:
            outside = outside | along(number, (sources < 0) | (sources > axis.extent - 1), x.ndim)
        if is_nearest:
            rounding = choose("nearest_mode", nearest_mode or ("ceil" if axis.scale < 1 else "floor"), _ROUNDINGS)
            y = y.take(rounding(np.round(sources, 9)).astype(np.int64), number, mode="clip")
            continue
        places, weights = _taps(sources, mode, max(1, 1 / axis.scale) if antialias else 1, cubic_coeff_a)
        weights = weights * ((places >= 0) & (places < axis.extent)) if exclude_outside else weights
        weights = like(y, weights / weights.sum(0))
        taps = zip(places.astype(np.int64), weights, strict=True)
        y = sum(y.take(at, number, mode="clip") * along(number, weight, x.ndim) for at, weight in taps)
    if outside.any():
        y = np.where(on_device(outside), extrapolation_value, y)
    if x.dtype.kind in "iu" and not is_nearest:
        y = np.clip(np.rint(y), np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    return like(x, y)


@operator("Upsample")
def upsample(x: Tensor, scales: Floats, *, mode: str) -> Tensor:
    return _resize(x, None, scales, None, mode=mode)


@operator("Resize")
def resize(
    x: Tensor,
    roi: Floats | None = None,
    scales: Floats | None = None,
    sizes: Ints | None = None,
    *,
    opset: int,
    **options: Any,
) -> Tensor:
    """In opset 10 the scales come second."""
    return _resize(x, None, roi, None, **options) if opset < 11 else _resize(x, roi, scales, sizes, **options)
