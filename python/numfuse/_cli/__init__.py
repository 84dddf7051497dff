"""The command line. Each module here is the command of its name, with a `main(arguments)` that gives the status."""

import importlib
import pkgutil
import sys

_DEFAULT = "script"


def commands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def main() -> int:
    arguments = sys.argv[1:]
    command = arguments.pop(0) if arguments and arguments[0] in commands() else _DEFAULT
    return int(importlib.import_module(f"{__name__}.{command}").main(arguments))
