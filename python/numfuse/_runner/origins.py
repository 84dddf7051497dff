"""Tells the user's code from a library's."""

import functools
import sysconfig
from pathlib import Path
from types import FrameType

main_package: str | None = None

# These must not take our array for NumPy's: they would keep it, and later hand it to code that can tell.
_NAMED_PACKAGES = {"numfuse", "numpy", "pandas"}
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_LIBRARY_FOLDERS = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib", "purelib", "platlib")]


@functools.cache
def _origin(module: str, file: str | None) -> str:
    package = module.partition(".")[0]
    if package in _NAMED_PACKAGES:
        return package
    if package in ("__main__", "__mp_main__", main_package):
        return "user"
    if file is None:
        return "library"
    path = Path(file).resolve()
    is_installed = not _PACKAGE_FOLDERS.isdisjoint(path.parts) or any(map(path.is_relative_to, _LIBRARY_FOLDERS))
    return "library" if is_installed else "user"


def origin(frame: FrameType | None) -> str:
    """Whose code a frame runs: "user", "library", or one of the named packages."""
    if frame is None:
        return "library"
    scope = frame.f_globals
    return _origin(scope.get("__name__") or "", scope.get("__file__"))
