"""The names of NumPy that numfuse does not define itself."""

from types import ModuleType
from typing import Any

import numpy as np

from ._fallback import in_numpy

# Modules whose functions compute on arrays. The others, such as `testing` and `exceptions`, are NumPy's own.
_COMPUTING_MODULES = {
    "numpy.fft",
    "numpy.lib",
    "numpy.lib.scimath",
    "numpy.lib.stride_tricks",
    "numpy.linalg",
    "numpy.random",
}

# Functions that neither compute on arrays nor make them.
_UNCHANGED = {
    "base_repr",
    "binary_repr",
    "broadcast_shapes",
    "get_include",
    "get_printoptions",
    "geterrcall",
    "isdtype",
    "isscalar",
    "issubdtype",
    "iterable",
    "printoptions",
    "promote_types",
    "set_printoptions",
    "seterrcall",
    "show_config",
    "show_runtime",
}


def borrow(module: ModuleType, name: str, our_name: str) -> Any:
    """NumPy's `module.name`, as the module `our_name` offers it."""
    if name.startswith("_") or not hasattr(module, name):
        raise AttributeError(f"module {our_name!r} has no attribute {name!r}")
    value = getattr(module, name)
    if isinstance(value, ModuleType):
        return _BorrowedModule(value, f"{our_name}.{name}") if value.__name__ in _COMPUTING_MODULES else value
    if not callable(value) or isinstance(value, type) or (module is np and name in _UNCHANGED):
        return value
    return in_numpy(value)


class _BorrowedModule(ModuleType):
    def __init__(self, module: ModuleType, name: str) -> None:
        super().__init__(name, module.__doc__)
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = borrow(self._module, name, self.__name__)
        setattr(self, name, value)
        return value

    def __dir__(self) -> list[str]:
        return dir(self._module)
