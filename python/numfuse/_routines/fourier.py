"""The functions of `numpy.fft`. Each transform is a list of steps along one axis."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from .. import _core
from .._composing import composed_for, deliver, operand, require
from .._core import Device, ndarray
from .rearranging import roll
from .transforms import Step, transform

_Axes = Sequence[int] | None


def _steps(array: ndarray, kind: str, lengths: Sequence[int | None], axes: Sequence[int]) -> list[Step]:
    """In NumPy's order. `kind` is that of the last axis, and the others are complex in the same direction."""
    kinds = ["ifft" if kind.startswith("i") else "fft"] * (len(axes) - 1) + [kind]
    steps = []
    for name, length, given in zip(kinds, lengths, axes, strict=True):
        axis = normalize_axis_index(given, array.ndim)
        if length is None:
            length = 2 * (array.shape[axis] - 1) if name in ("irfft", "hfft") else array.shape[axis]
        require(operator.index(length) >= 1)
        steps.append(Step(name, operator.index(length), axis))
    return steps if kind == "irfft" else steps[::-1]


def _transformed(array: ndarray, steps: list[Step], norm: str | None) -> Any:
    """An empty line is padded with zeros like any other. NumPy's `irfft` would read a first element regardless."""
    if empty := {step.axis for step in steps if array.shape[step.axis] == 0}:
        array = _core.zeros_like(array, shape=[extent + (axis in empty) for axis, extent in enumerate(array.shape)])
    return transform(array, steps, norm)


def _offered(name: str, function: Callable[..., Any]) -> Callable[..., ndarray]:
    function.__module__, function.__name__, function.__qualname__ = "numfuse.fft", name, name
    return composed_for(getattr(np.fft, name))(function)


def _along_one_axis(kind: str) -> Callable[..., ndarray]:
    def function(
        a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None, out: ndarray | None = None
    ) -> Any:
        array = operand(a)
        return deliver(_transformed(array, _steps(array, kind, [n], [axis]), norm), out)

    return _offered(kind, function)


def _along_axes(kind: str, suffix: str, usual: _Axes) -> Callable[..., ndarray]:
    def function(
        a: ArrayLike, s: _Axes = None, axes: _Axes = usual, norm: str | None = None, out: ndarray | None = None
    ) -> Any:
        array = operand(a)
        # NumPy warns of `s` without `axes`, and of None in it.
        require(s is None or (axes is not None and all(length is not None for length in s)))
        axes = range(array.ndim) if axes is None else axes
        lengths: list[int | None] = [None] * len(axes)
        if s is not None:
            lengths = [array.shape[axis] if length == -1 else length for length, axis in zip(s, axes, strict=True)]
        return deliver(_transformed(array, _steps(array, kind, lengths, axes), norm), out)

    return _offered(kind + suffix, function)


fft, ifft, rfft, irfft, hfft, ihfft = map(_along_one_axis, ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"))
fft2, ifft2, rfft2, irfft2 = (_along_axes(kind, "2", (-2, -1)) for kind in ("fft", "ifft", "rfft", "irfft"))
fftn, ifftn, rfftn, irfftn = (_along_axes(kind, "n", None) for kind in ("fft", "ifft", "rfft", "irfft"))


def _shifted(x: ArrayLike, axes: int | _Axes, sign: int) -> ndarray:
    array = operand(x)
    chosen = normalize_axis_tuple(range(array.ndim) if axes is None else axes, array.ndim, allow_duplicate=True)
    return roll(array, [sign * (array.shape[axis] // 2) for axis in chosen], chosen)


@composed_for(np.fft.fftshift)
def fftshift(x: ArrayLike, axes: int | _Axes = None) -> ndarray:
    return _shifted(x, axes, 1)


@composed_for(np.fft.ifftshift)
def ifftshift(x: ArrayLike, axes: int | _Axes = None) -> ndarray:
    return _shifted(x, axes, -1)


@composed_for(np.fft.fftfreq)
def fftfreq(n: int, d: Any = 1.0, device: Device | str | None = None) -> Any:
    count = operator.index(n)
    require(count > 0)
    bins = _core.arange(count, device=device)
    return _core.where(2 * bins < count, bins, bins - count) * (1.0 / (count * d))


@composed_for(np.fft.rfftfreq)
def rfftfreq(n: int, d: Any = 1.0, device: Device | str | None = None) -> Any:
    count = operator.index(n)
    return _core.arange(count // 2 + 1, device=device) * (1.0 / (count * d))
