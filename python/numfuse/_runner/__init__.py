"""The runner: NumPy becomes numfuse in the user's own code, and stays NumPy in libraries."""

from types import ModuleType
from typing import Any

from .. import _core, _fallback
from . import doorways, imports, libraries, origins


class _InChild:
    """Installs the runner in the process that unpickles it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return install, (origins.main_package, str(_core.settings.device))


def _follow_into_children(spawn: ModuleType) -> None:
    """A process that is spawned, not forked, unpickles its preparation data before it imports the program."""
    prepare = spawn.get_preparation_data
    vars(spawn)["get_preparation_data"] = lambda name: prepare(name) | {"numfuse": _InChild()}


def install(main_package: str | None = None, device: str | None = None) -> None:
    """Lasts as long as the process. `main_package` counts as the user's even if it is installed."""
    if imports.is_installed():
        return
    origins.main_package = main_package
    if device is not None:
        _core.settings.device = device
    _core.settings.numpy_scalars = True
    _fallback.keeps_numpy_views = True
    libraries.answer_with_numpy()
    libraries.mend_array_methods()
    imports.install({"multiprocessing.spawn": _follow_into_children, **doorways.ADAPTERS})
