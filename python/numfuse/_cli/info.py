"""Shows what numfuse has to work with on this machine, and says why a GPU is not usable."""

import argparse
import importlib.metadata
import os
import platform
import shutil
import stat
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .. import __version__, _core
from . import cache

_COMPILER_SECONDS = 5


def _parser() -> argparse.ArgumentParser:
    return argparse.ArgumentParser(prog="numfuse info", description=__doc__, allow_abbrev=False)


def _device(name: str) -> str:
    """Its name if it starts, and else the reason."""
    try:
        return str(_core.Device(name))
    except (RuntimeError, MemoryError) as error:
        return str(error)


def _gpus() -> str:
    names = [str(device) for device in (*_core.devices(), _core.settings.device) if device != "cpu"]
    return "; ".join(map(_device, dict.fromkeys(names or ["cuda"])))


def _compiler() -> str:
    if _core.settings.cpu_tier == "interpreter":
        return "none is used for hot kernels, as NUMFUSE_CPU_TIER is interpreter"
    path = shutil.which(_core.settings.compiler)
    if path is None:
        return f"{_core.settings.compiler} is not found, so CPU kernels stay interpreted"
    answer = subprocess.run(
        [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMPILER_SECONDS, check=True
    )
    version = answer.stdout.decode(errors="replace").partition("\n")[0]
    return f"{path}: {version}"


def _cache() -> str:
    folder = cache.folder()
    if folder is None:
        return "in memory only, as neither NUMFUSE_CACHE_DIR nor HOME is set"
    for path in filter(Path.exists, (folder.parent, folder)):
        status = path.stat()
        if not stat.S_ISDIR(status.st_mode):
            return f"in memory only, as {path} is not a folder"
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            return f"in memory only, as another user can write to {path}"
    nearest = next(filter(Path.exists, (folder, *folder.absolute().parents)))
    is_writable = nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
    return f"{folder.parent}: {cache.summary(cache.entries())}{'' if is_writable else '; it cannot be written'}"


def _openblas() -> str:
    matrix = _core.ones((64, 64), device="cpu")
    _core.eval(matrix @ matrix)  # Loads the library, or says why not.
    return f"scipy-openblas32 {importlib.metadata.version('scipy-openblas32')}"


_FACTS: dict[str, Callable[[], object]] = {
    "numfuse": lambda: f"{__version__}, in {Path(_core.__file__).parent}",
    "Python": platform.python_version,
    "NumPy": lambda: np.__version__,
    "system": platform.platform,
    "default device": lambda: _core.settings.device,
    "GPUs": _gpus,
    "vector instructions": _core.cpu_isa,
    "threads": lambda: _core.settings.threads,
    "compiler": _compiler,
    "cache": _cache,
    "OpenBLAS": _openblas,
}


def main(arguments: list[str]) -> int:
    _parser().parse_args(arguments)
    for name, find in _FACTS.items():
        try:
            fact = find()
        except (OSError, ValueError, RuntimeError, ImportError, subprocess.SubprocessError) as error:
            fact = f"error: {error}"
        print(f"{name:{max(map(len, _FACTS))}}  {fact}")
    return 0
