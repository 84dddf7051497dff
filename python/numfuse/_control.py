"""Settings, devices, and reports of what runs."""

import os.path
import sys
import textwrap
from types import TracebackType
from typing import Any, Self

from . import _core
from ._core import Device, Kernel

_SETTINGS = ("deterministic", "fast_math", "lazy", "threads")


class Config:
    """Each setting starts from the variable `NUMFUSE_<NAME>`."""

    __slots__ = ()
    deterministic: bool
    fast_math: bool
    lazy: bool
    threads: int

    def __getattr__(self, name: str) -> Any:
        return getattr(_core.settings, _setting(name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_core.settings, _setting(name), value)

    def __dir__(self) -> list[str]:
        return list(_SETTINGS)

    def __repr__(self) -> str:
        return f"config({', '.join(f'{name}={getattr(self, name)}' for name in _SETTINGS)})"


def _setting(name: str) -> str:
    if name not in _SETTINGS:
        raise AttributeError(f"numfuse has no setting {name!r}; it has {', '.join(_SETTINGS)}")
    return name


def find_libraries() -> None:
    """Notes where the wheels keep theirs. Importing a wheel's package would load its library now."""
    wheels = ("nvidia/cu13", "nvidia/cudnn", "scipy_openblas32")
    folders = (f"{entry}/{wheel}/lib" for entry in sys.path if entry for wheel in wheels)
    _core.settings.library_dirs = [*_core.settings.library_dirs, *filter(os.path.isdir, folders)]


def check_default_device() -> None:
    """Raises now if NUMFUSE_DEVICE names a GPU that cannot be used, rather than at the first read."""
    try:
        _core.settings.device = str(_core.settings.device)
    except (RuntimeError, MemoryError):
        from ._cli import needs_no_device

        if not needs_no_device():
            raise


_outer_devices: list[Device] = []


def _enter_device(self: Device) -> Device:
    outer = _core.settings.device
    _core.settings.device = self
    _outer_devices.append(outer)
    return self


def _exit_device(self: Device, *error: object) -> None:
    _core.settings.device = _outer_devices.pop()


def complete_device_type() -> None:
    for name, member in {"__enter__": _enter_device, "__exit__": _exit_device}.items():
        setattr(Device, name, member)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB"


def _headline(kernels: list[Kernel], *facts: str) -> str:
    moved = f"{_size(sum(kernel.bytes for kernel in kernels))} read and written"
    return ", ".join([_counted(len(kernels), "kernel"), moved, *facts])


def _describe(kernels: list[Kernel], headline: str) -> str:
    lines = [headline]
    for number, kernel in enumerate(kernels, 1):
        time = f", {kernel.seconds * 1e3:.3f} ms" if kernel.seconds else ""
        lines.append(f"{number:3}. {kernel.kind}, {_size(kernel.bytes)}{time}")
        for label, text in (("ops: ", " ".join(kernel.ops)), ("cut: ", kernel.reason)):
            lines += textwrap.wrap(text, 100, initial_indent=" " * 5 + label, subsequent_indent=" " * 10)
    return "\n".join(lines)


class Explanation:
    def __init__(self, kernels: list[Kernel]) -> None:
        self.kernels = kernels

    def __repr__(self) -> str:
        return _describe(self.kernels, _headline(self.kernels))


def explain(*arrays: object) -> Explanation:
    """The kernels that would compute these arrays now. Nothing runs."""
    return Explanation(_core.explain(*arrays))


class profile:
    """Counts what runs inside a `with` block. Work that is still pending at its end is not counted."""

    def __init__(self) -> None:
        self._counts: _core.Profile | None = None

    def __enter__(self) -> Self:
        self._counts = _core.Profile()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._started.stop()

    @property
    def _started(self) -> _core.Profile:
        if self._counts is None:
            raise RuntimeError("this profile has not started; use `with numfuse.profile() as p:`")
        return self._counts

    @property
    def kernels(self) -> list[Kernel]:
        return self._started.kernels

    @property
    def plans(self) -> int:
        """How many were made, not found in the cache."""
        return self._started.plans

    @property
    def compiles(self) -> int:
        return self._started.compiles

    @property
    def peak_bytes(self) -> int:
        """The most in use at once, beyond those in use at the start."""
        return self._started.peak_bytes

    def __repr__(self) -> str:
        if self._counts is None:
            return "a profile that has not started"
        return _describe(self.kernels, self._headline())

    def _headline(self) -> str:
        facts = _counted(self.plans, "new plan"), _counted(self.compiles, "compile"), f"peak {_size(self.peak_bytes)}"
        return _headline(self.kernels, *facts)
