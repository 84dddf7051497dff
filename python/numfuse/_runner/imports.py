"""Gives the user's imports of NumPy its stand-in. `sys.modules` keeps the real one, for everybody else."""

import builtins
import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import _core
from .namespace import REPLACED_MODULES, stand_in_for
from .origins import origin

_real_import = builtins.__import__
_adapters: dict[str, Callable[[ModuleType], None]] = {}


def _adapt_new_libraries() -> None:
    for name in [name for name in tuple(_adapters) if name in sys.modules]:
        module = sys.modules[name]
        is_ready = module is not None and not getattr(module.__spec__, "_initializing", False)
        if is_ready and (adapt := _adapters.pop(name, None)):
            adapt(module)


def _redirect(module: Any) -> Any:
    _adapt_new_libraries()
    is_numpys = type(module) is ModuleType and vars(module).get("__name__") in REPLACED_MODULES
    return stand_in_for(module) if is_numpys and origin(sys._getframe().f_back) == "user" else module


def _redirected(importer: Callable[..., ModuleType]) -> Any:
    return functools.update_wrapper(_core.followed_by(importer, _redirect), importer)


def is_installed() -> bool:
    return builtins.__import__ is not _real_import


def install(adapters: dict[str, Callable[[ModuleType], None]]) -> None:
    """Each adapter is called once, when the module of its name has been imported."""
    _adapters.update(adapters)
    _adapt_new_libraries()
    builtins.__import__ = _redirected(_real_import)
    importlib.import_module = _redirected(importlib.import_module)
