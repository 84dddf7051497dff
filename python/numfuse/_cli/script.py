"""Runs a NumPy program on numfuse, unchanged."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

from .. import __version__, _core, _runner
from .._reports import profile
from .._runner import program
from . import commands


def _parser() -> argparse.ArgumentParser:
    others = ", ".join(name for name in commands() if name != "script")
    parser = argparse.ArgumentParser(
        prog="numfuse",
        usage="%(prog)s [--device DEVICE] [--profile] [--trace FILE] (script.py | -m module) [arguments ...]",
        description=__doc__,
        epilog=f"Other commands, each with its own --help: {others}." if others else None,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"numfuse {__version__}")
    parser.add_argument("--device", help="where arrays go: cpu, cuda or cuda:N")
    parser.add_argument("--profile", action="store_true", help="at the end, print what took the time, and where")
    parser.add_argument("--trace", metavar="FILE", type=_json_file, help="at the end, write a trace for Perfetto")
    parser.add_argument("-m", metavar="module", help="run a module, as python -m does")
    parser.add_argument("script", nargs="?", help="a file, a folder or a zip file")
    return parser


@contextlib.contextmanager
def _profiled(prints: bool, trace: Path | None) -> Iterator[None]:
    counts = profile()
    try:
        with counts:
            yield
    finally:
        if prints:
            print(f"numfuse: {counts}", file=sys.stderr)
        if trace is not None:
            counts.export_trace(trace)


def _json_file(name: str) -> Path:
    """Checked before a long run, and made absolute, as the program may change its folder."""
    path = Path(name).absolute()
    if path.suffix != ".json":  # Or `--trace script.py input` would overwrite the script.
        raise argparse.ArgumentTypeError(f"the trace's name must end in .json, and {name!r} does not")
    try:
        path.open("a").close()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write {name!r}: {error.strerror}") from None
    return path


def _count_options(arguments: list[str]) -> int:
    """The rest are the program's, and must not meet argparse, which would drop a `--` among them."""
    count = 0
    while count < len(arguments) and arguments[count].startswith("-") and not arguments[count].startswith("-m"):
        count += 2 if arguments[count] in ("--device", "--trace") else 1
    return count


def main(arguments: list[str]) -> int:
    parser = _parser()
    count = _count_options(arguments)
    options, target = parser.parse_args(arguments[:count]), arguments[count:]
    is_module = bool(target) and target[0].startswith("-m")
    if is_module:
        target = target[1:] if target[0] == "-m" else [target[0].removeprefix("-m"), *target[1:]]
    if not target:
        parser.error("give a script, or a module after -m")
    try:
        _core.settings.device = options.device or _core.settings.device
    except (ValueError, RuntimeError) as error:
        parser.error(str(error))

    _runner.install(target[0].partition(".")[0] if is_module else None)
    with _profiled(options.profile, options.trace) if options.profile or options.trace else contextlib.nullcontext():
        (program.run_module if is_module else program.run_script)(target)
    return 0
