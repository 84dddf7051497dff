"""The names and submodules of NumPy that numfuse does not define itself."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy as np

from ._fallback import in_numpy

# Modules whose functions take or make arrays. The others, such as `ma` and `exceptions`, are NumPy's own.
COMPUTING_MODULES = {
    "numpy.fft",
    "numpy.lib",
    "numpy.lib.array_utils",
    "numpy.lib.format",
    "numpy.lib.scimath",
    "numpy.lib.stride_tricks",
    "numpy.linalg",
    "numpy.random",
    "numpy.testing",
}

# Ours, which NumPy has none like. They are loaded on first use.
_OWN_MODULES = {"numfuse.nn", "numfuse.onnx"}

# Functions that neither compute on arrays nor make them.
_UNCHANGED = """assert_no_gc_cycles assert_no_warnings assert_raises assert_raises_regex assert_warns base_repr
    binary_repr broadcast_shapes datetime_data get_include get_printoptions getbufsize geterrcall info isdtype isscalar
    issubdtype iterable measure mintypecode normalize_axis_index normalize_axis_tuple printoptions promote_types
    set_printoptions setbufsize seterrcall show_config show_runtime test typename""".split()  # noqa: SIM905

# Functions with nothing to fuse, and so nothing to give notice of.
_QUIET = """array2string array_repr array_str common_type format_float_positional format_float_scientific frombuffer
    fromfile fromiter frompyfunc fromregex fromstring genfromtxt load loadtxt
    min_scalar_type save savetxt savez savez_compressed""".split()  # noqa: SIM905
_QUIET_MODULES = {"numpy.lib.array_utils", "numpy.lib.format", "numpy.testing"}


def _numpy_name(name: str) -> str:
    return "numpy" + name.removeprefix("numfuse")


def our_module(numpys: ModuleType) -> ModuleType:
    """The one that stands for a module of NumPy's, which may be that module itself."""
    if numpys is not np and numpys.__name__ not in COMPUTING_MODULES:
        return numpys
    return importlib.import_module("numfuse" + numpys.__name__.removeprefix("numpy"))


@functools.cache
def counterpart_of(function: Callable[..., Any]) -> Any:
    """Our function for one of NumPy's, or else that function itself."""
    module, name = sys.modules.get(function.__module__), function.__name__
    if module is None or name.startswith("_") or getattr(module, name, None) is not function:
        return function
    return getattr(our_module(module), name)


def describe_as(ufunc: np.ufunc, function: Callable[..., Any]) -> None:
    """Gives a plain function the attributes of the ufunc that it stands for."""
    vars(function).update({name: getattr(ufunc, name) for name in dir(ufunc) if name[0] != "_"})


def _borrow(our_name: str, name: str) -> Any:
    """NumPy's `name`, as the module `our_name` offers it."""
    if f"{our_name}.{name}" in _OWN_MODULES:
        return importlib.import_module(f"{our_name}.{name}")
    module = importlib.import_module(_numpy_name(our_name))
    if name == "__all__":
        return [name for name in getattr(module, "__all__", dir(module)) if name[0] != "_"]
    if name.startswith("_") or not hasattr(module, name):
        raise AttributeError(f"module {our_name!r} has no attribute {name!r}")
    value = getattr(module, name)
    if isinstance(value, ModuleType):
        return our_module(value)
    if not callable(value) or isinstance(value, type) or name in _UNCHANGED:
        return value
    function = in_numpy(value, quietly=name in _QUIET or module.__name__ in _QUIET_MODULES)
    function.__module__, function.__qualname__ = our_name, name  # Where a pickle looks for it.
    if isinstance(value, np.ufunc):
        describe_as(value, function)
    return function


def rest_of_numpy(namespace: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` that complete a module of ours with the rest of its namesake in NumPy."""

    def get(name: str) -> Any:
        namespace[name] = _borrow(namespace["__name__"], name)
        return namespace[name]

    def names() -> list[str]:
        return sorted({*namespace, *_borrow(namespace["__name__"], "__all__")})

    return get, names


class SubmoduleFinder:
    """Makes `numfuse.x` importable wherever `numpy.x` is."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith("numfuse.") or "._" in name:
            return None
        parent = sys.modules[name.rpartition(".")[0]]
        if parent.__name__.startswith("numfuse") and PathFinder.find_spec(name, path) is not None:
            return None
        theirs = _numpy_name(name)
        exists = theirs in sys.modules or importlib.util.find_spec(theirs) is not None
        return ModuleSpec(name, self, is_package=True) if exists else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        theirs = importlib.import_module(_numpy_name(module.__name__))
        if theirs.__name__ in COMPUTING_MODULES:
            get, names = rest_of_numpy(vars(module))
            vars(module).update(__getattr__=get, __dir__=names, __doc__=theirs.__doc__)
        else:
            sys.modules[module.__name__] = theirs
