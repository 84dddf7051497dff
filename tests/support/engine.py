"""The engine's settings, and what this machine can test."""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import numfuse as nf
from numfuse import _core

ROOT = Path(__file__).parents[2]
ON_CPU = _core.settings.device == "cpu"


@functools.cache
def has_gpu():
    return len(nf.devices()) > 1


cpu_only = pytest.mark.skipif(not ON_CPU, reason="the default device is not the CPU")
needs_gpu = pytest.mark.skipif(not has_gpu(), reason="there is no GPU")
needs_no_gpu = pytest.mark.skipif(has_gpu(), reason="there is a GPU")
needs_compiler = pytest.mark.skipif(not shutil.which(_core.settings.compiler), reason="there is no C++ compiler")


@contextlib.contextmanager
def settings(**values):
    earlier = {name: getattr(_core.settings, name) for name in values}
    try:
        for name, value in values.items():
            setattr(_core.settings, name, value)
        yield
    finally:
        for name, value in earlier.items():
            setattr(_core.settings, name, value)


def start_python(code, under=(), **variables):
    """Runs `code` in a new process that has `np`, `nf` and these modules. A variable set to None is removed.

    `under` is a command that runs Python in its turn.
    """
    path = os.pathsep.join([str(Path(nf.__file__).parents[1]), str(ROOT / "tests"), *sys.path])
    environment = os.environ | {"PYTHONPATH": path} | variables
    return subprocess.run(
        [*under, sys.executable, "-c", "import numpy as np, numfuse as nf\n" + textwrap.dedent(code)],
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=3600,
        check=False,
    )


def run_python(code, **variables):
    """What `code` prints. It must succeed."""
    process = start_python(code, **variables)
    assert process.returncode == 0, f"exit status {process.returncode}\n{process.stdout}{process.stderr}"
    return process.stdout.strip()
