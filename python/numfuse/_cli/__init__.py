"""The command line. Each module here is the command of its name, with a `main(arguments)` that gives the status."""

import importlib
import pkgutil
import sys
from pathlib import Path

_DEFAULT = "script"
_NEED_NO_DEVICE = ("cache", "info")


def commands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def needs_no_device() -> bool:
    """Whether this process is such a command. It is asked while the package is imported, so before `main` runs."""
    if len(sys.argv) < 2 or sys.argv[1] not in _NEED_NO_DEVICE:
        return False
    if sys.argv[0] == "-m":  # As it is until Python has found the module.
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "numfuse"
    return Path(sys.argv[0]).name == "numfuse"


def main() -> int:
    arguments = sys.argv[1:]
    command = arguments.pop(0) if arguments and arguments[0] in commands() else _DEFAULT
    return int(importlib.import_module(f"{__name__}.{command}").main(arguments))
