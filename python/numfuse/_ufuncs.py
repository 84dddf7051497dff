"""The ufuncs under all of NumPy's names for them, and their methods."""

import operator
from typing import Any

import numpy as np

from . import _core, _folds
from ._core import ufunc


def by_name() -> dict[str, ufunc]:
    theirs = {name: value for name, value in vars(np).items() if isinstance(value, np.ufunc)}
    return {name: _core.ufuncs[value.__name__] for name, value in theirs.items() if value.__name__ in _core.ufuncs}


def complete_ufunc_type() -> None:
    members: dict[str, Any] = {"outer": _folds.outer, "reduce": _folds.reduce, "reduceat": _folds.reduceat}
    for name in ("identity", "nargs", "ntypes", "resolve_dtypes", "signature", "types"):
        members[name] = property(operator.attrgetter(f"_numpy.{name}"))
    for name, member in members.items():
        setattr(ufunc, name, member)
