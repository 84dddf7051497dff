"""The functions of libraries that need a true NumPy array, and so get one in place of ours."""

import functools
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from .. import _core


def _doorway(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.update_wrapper(_core.with_numpy_arguments(function), function)


def _adapt_function(name: str, module: ModuleType) -> None:
    setattr(module, name, _doorway(getattr(module, name)))


def _adapt_public_functions(owner: ModuleType | type) -> None:
    for name, member in list(vars(owner).items()):
        if name.startswith("_") and not name.endswith("__"):
            continue
        if isinstance(member, FunctionType):
            setattr(owner, name, _doorway(member))
        elif type(member) in (classmethod, staticmethod):
            setattr(owner, name, type(member)(_doorway(member.__func__)))


def _with_subclasses(kind: type[object]) -> Iterator[type]:
    yield kind
    for subclass in kind.__subclasses__():
        yield from _with_subclasses(subclass)


def _adapt_pandas(pandas: ModuleType) -> None:
    """It would take a mask of ours for a list of labels, and asks for NumPy's arrays all over its interface."""
    empty = pandas.Series()
    roots = [pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray]
    roots += [type(empty.loc), type(empty.iloc)]
    kinds = {base for root in roots for kind in _with_subclasses(root) for base in kind.__mro__}
    _adapt_public_functions(pandas)
    for kind in kinds:
        if kind.__module__.partition(".")[0] == "pandas":
            _adapt_public_functions(kind)


ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "pandas": _adapt_pandas,
    "PIL.Image": functools.partial(_adapt_function, "fromarray"),
    "torch": functools.partial(_adapt_function, "from_numpy"),
}
