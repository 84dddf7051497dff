"""Writes an array function out as a CMake project. The extension makes its kernels, and this package the rest."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


def export(
    function: Callable[..., Any], example_args: Sequence[Any], out: str | os.PathLike[str], *, name: str | None = None
) -> Path:
    """Writes `function` into the folder `out` as a C++17 library and a program, and returns that folder.

    The arrays among `example_args` become its inputs, with those shapes and dtypes; their values do not matter. The
    other arguments, and all arrays that it finds elsewhere, become constants. The project is called `name`, or else
    as the function is.
    """
    from .project import export_function

    return export_function(function, example_args, Path(out), name)
