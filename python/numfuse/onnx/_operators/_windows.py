"""The attributes that convolutions and pools share."""

from collections.abc import Sequence
from typing import NamedTuple

from .._limits import checked_shape
from .._registry import Ints, one_of, require


class Axis(NamedTuple):
    """Window `i` has the elements `i * stride + tap * dilation - before`, where there are such."""

    extent: int
    windows: int
    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0


class Window(NamedTuple):
    axes: list[Axis]
    padding: list[tuple[int, int]]

    @property
    def counts(self) -> list[int]:
        return [axis.windows for axis in self.axes]

    @property
    def taps(self) -> list[int]:
        return [axis.taps for axis in self.axes]


def per_axis(name: str, values: Ints | None, count: int, default: int) -> Ints:
    """The default is also the least that is allowed."""
    values = values or [default] * count
    require(len(values) == count, f"{name} must have {count} entries, not {values}")
    require(min(values, default=default) >= default, f"{name} must be at least {default}, not {values}")
    return values


def halves(total: int, auto_pad: str) -> tuple[int, int]:
    """What is odd goes at the end for SAME_UPPER, and otherwise at the start."""
    less, more = total // 2, total - total // 2
    return (less, more) if auto_pad == "SAME_UPPER" else (more, less)


def slide(
    extents: Sequence[int],
    kernel_shape: Sequence[int],
    *,
    auto_pad: str = "NOTSET",
    pads: Ints | None = None,
    strides: Ints | None = None,
    dilations: Ints | None = None,
    ceil_mode: int = 0,
) -> Window:
    rank = len(extents)
    require(rank > 0, "the input must have shape (N, C, ...), with at least one spatial axis")
    is_explicit = one_of("auto_pad", auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER") == "NOTSET"
    pads = per_axis("pads", pads if is_explicit else None, 2 * rank, 0)
    options = {"kernel_shape": list(kernel_shape), "strides": strides, "dilations": dilations}
    steps = [per_axis(name, values, rank, 1) for name, values in options.items()]
    window = Window([], [])
    for extent, taps, stride, dilation, before, after in zip(extents, *steps, pads[:rank], pads[rank:], strict=True):
        reach = (taps - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            before, after = halves(max((extent - 1) // stride * stride + reach - extent, 0), auto_pad)
        room = before + extent + after - reach
        if ceil_mode and is_explicit:  # No window may start in the padding at the end.
            room = min(room + stride - 1, before + extent - 1)
        require(room >= 0, f"a window of shape {list(kernel_shape)} does not fit {tuple(extents)} and its padding")
        window.axes.append(Axis(extent, room // stride + 1, taps, stride, dilation, before))
        window.padding.append((before, after))
    checked_shape([axis.windows * axis.taps for axis in window.axes], "the array of all windows")
    return window
