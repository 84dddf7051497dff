"""`explain` and `profile`. The modules that present them are imported when they are first needed."""

import os.path
import sys
from types import TracebackType
from typing import TYPE_CHECKING, Self

import numpy as np

from .. import _core
from .._core import Kernel

if TYPE_CHECKING:
    from .tallies import Fallback, Wait


def find_users_lines() -> None:
    """Tells the engine which files are not the user's. Beside the interpreter lie the scripts that packages install."""
    hidden = [*sys.modules["numfuse"].__path__, *np.__path__]
    libraries = [os.path.dirname(file) for file in (os.__file__, sys.executable) if file]  # noqa: PTH120
    _core.find_lines_in_python(
        [folder + os.sep for folder in hidden], ["<frozen ", *(folder + os.sep for folder in libraries)]
    )


class Explanation:
    """A plan. It prints as text, and Jupyter draws it."""

    def __init__(self, kernels: list[Kernel]) -> None:
        self.kernels = kernels

    def __repr__(self) -> str:
        from . import outline

        return outline.describe(self.kernels)

    def _repr_svg_(self) -> str:
        from . import picture

        return picture.draw(self.kernels)


def explain(*arrays: object) -> Explanation:
    """The kernels that would compute these arrays now. Nothing runs."""
    return Explanation(_core.explain(*arrays))


class profile:
    """Counts what runs inside a `with` block. Work that is still pending at its end is not counted."""

    def __init__(self) -> None:
        self._counts: _core.Profile | None = None

    def __enter__(self) -> Self:
        self._counts = _core.Profile()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._started.stop()

    @property
    def _started(self) -> _core.Profile:
        if self._counts is None:
            raise RuntimeError("this profile has not started; use `with numfuse.profile() as p:`")
        return self._counts

    @property
    def kernels(self) -> list[Kernel]:
        """One for each run, in order."""
        return self._started.kernels

    @property
    def plans(self) -> int:
        """How many were made, not found in the cache."""
        return self._started.plans

    @property
    def compiles(self) -> int:
        return self._started.compiles

    @property
    def peak_bytes(self) -> int:
        """The most in use at once, beyond those in use at the start."""
        return self._started.peak_bytes

    @property
    def waits(self) -> "list[Wait]":
        """The lines whose look at a value made pending work run, the slowest first."""
        from .tallies import Tallies

        return Tallies(self._started).waits

    @property
    def fallbacks(self) -> "list[Fallback]":
        """The calls that ran in NumPy, by line and function, the slowest first."""
        from .tallies import Tallies

        return Tallies(self._started).fallbacks

    def report(self, rows: int | None = 15) -> str:
        """What printing the profile shows: the slowest `rows` of each table, or with None all of them."""
        from . import tables

        if rows is not None and rows < 1:
            raise ValueError(f"rows must be at least 1, or None for all of them, not {rows}")
        return tables.describe(self._started, rows)

    def export_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes every kernel, wait and fallback as Chrome's trace JSON, which Perfetto opens."""
        from . import trace

        trace.write(self._started, path)

    def __repr__(self) -> str:
        return "a profile that has not started" if self._counts is None else self.report()
