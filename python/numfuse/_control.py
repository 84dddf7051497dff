"""Settings and devices."""

import os.path
import sys
from typing import Any

from . import _core
from ._core import Device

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
