"""The modules that the user's code gets for NumPy's."""

import functools
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from .. import _core, _errstate
from .._namespace import COMPUTING_MODULES, our_module
from . import classes
from .calls import adopting, routed

REPLACED_MODULES = {"numpy", *COMPUTING_MODULES}


def _seterr(*args: Any, **kwargs: Any) -> dict[str, Any]:
    np.seterr(*args, **kwargs)  # Scalars and libraries follow NumPy's own settings.
    return _errstate.seterr(*args, **kwargs)


_REPLACEMENTS: dict[str, Callable[[], dict[str, Any]]] = {
    "numpy": lambda: classes.replacements() | {"errstate": _errstate.errstate, "seterr": _seterr},
    "numpy.random": classes.random_replacements,
}


def _counterpart(module: ModuleType, name: str) -> Any:
    numpys = getattr(module, name)
    if isinstance(numpys, ModuleType):
        return stand_in_for(numpys)
    if name.startswith("_") or not callable(numpys) or isinstance(numpys, type):
        return numpys
    if module.__name__ == "numpy.random":
        return adopting(numpys)
    ours = getattr(our_module(module), name)
    takes_anything = ours is numpys or isinstance(numpys, np.ufunc) or module.__name__ == "numpy.testing"
    return ours if takes_anything else routed(ours, numpys)


def _is_made_here(value: object) -> bool:
    if isinstance(value, FunctionType):
        return value.__globals__.get("__package__") == __package__
    return isinstance(value, classes.StandIn | _core._wrapper)


@functools.cache
def stand_in_for(module: ModuleType) -> ModuleType:
    """It is a plain module with NumPy's name, so that a function pickled with its globals finds NumPy elsewhere."""
    if module.__name__ not in REPLACED_MODULES:
        return module
    stand_in = ModuleType(module.__name__)
    replacements = _REPLACEMENTS.get(module.__name__, dict)()

    def get(name: str) -> Any:
        value = replacements[name] if name in replacements else _counterpart(module, name)
        if _is_made_here(value):
            value.__module__, value.__qualname__ = __name__, f"{module.__name__}.{name}"  # Where a pickle looks.
        setattr(stand_in, name, value)
        return value

    vars(stand_in).clear()
    vars(stand_in).update(
        __name__=module.__name__, __doc__=module.__doc__, __getattr__=get, __dir__=lambda: dir(module)
    )
    return stand_in


numpy = stand_in_for(np)
