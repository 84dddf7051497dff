"""Introduces numfuse to the libraries that must be told of it, without importing any of them."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each library, and the module of ours that registers with it by being imported.
_INTRODUCTIONS = {
    "dask.array": "numfuse._dask.backend",
    "distributed": "numfuse._dask.workers",
    "threadpoolctl": "numfuse._threadpools",
}


def _introduce(library: str) -> None:
    try:
        importlib.import_module(_INTRODUCTIONS[library])
    except (ImportError, AttributeError) as error:  # The program may have no need of the two together.
        import logging

        logging.getLogger("numfuse").warning("numfuse: cannot work with this version of %s: %s", library, error)


class _Loader:
    """Stands in for a library's own loader until the library is run."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        if module.__name__ == self._spec.name:  # Not when it is run as a program.
            _introduce(self._spec.name)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _INTRODUCTIONS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)) is not None:
                spec.loader = spec.loader and _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


def introduce_when_imported() -> None:
    sys.meta_path.insert(0, _Finder())
    for library in _INTRODUCTIONS:
        if sys.modules.get(library) is not None:
            _introduce(library)
