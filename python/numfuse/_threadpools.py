"""Lets threadpoolctl see and limit the threads of CPU kernels."""

from pathlib import Path
from typing import Any

import threadpoolctl

from . import _core
from ._version import __version__

_LIBRARY = Path(_core.__file__)


class Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "numfuse"
    filename_prefixes = (_LIBRARY.name.lower(),)
    check_symbols = ("PyInit__core",)
    dynlib: Any

    def set_additional_attributes(self) -> None:
        # SciPy and others have modules of the same name. Without a library, the check of symbols rejects them.
        if Path(self.filepath).resolve() != _LIBRARY.resolve():
            self.dynlib = None

    def get_num_threads(self) -> int:
        return _core.settings.threads

    def set_num_threads(self, num_threads: int) -> None:
        _core.settings.threads = num_threads

    def get_version(self) -> str:
        return __version__


threadpoolctl.register(Controller)
