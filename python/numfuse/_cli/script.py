"""Runs a NumPy program on numfuse, unchanged."""

import argparse
import collections
import contextlib
import sys
from collections.abc import Iterator

from .. import __version__, _control, _core, _fallback, _runner
from .._runner import program
from . import commands

_MOST_LISTED = 10


def _parser() -> argparse.ArgumentParser:
    others = ", ".join(name for name in commands() if name != "script")
    parser = argparse.ArgumentParser(
        prog="numfuse",
        usage="%(prog)s [--device DEVICE] [--profile] (script.py | -m module) [arguments ...]",
        description=__doc__,
        epilog=f"Other commands, each with its own --help: {others}." if others else None,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"numfuse {__version__}")
    parser.add_argument("--device", help="where arrays go: cpu, cuda or cuda:N")
    parser.add_argument("--profile", action="store_true", help="at the end, print which kernels took the time")
    parser.add_argument("-m", metavar="module", help="run a module, as python -m does")
    parser.add_argument("script", nargs="?", help="a file, a folder or a zip file")
    return parser


def _summary(profile: _control.profile) -> str:
    """Kernels with the same ops share a line, as a loop repeats them."""
    groups: dict[str, list[float]] = collections.defaultdict(list)
    for kernel in profile.kernels:
        groups[f"{kernel.kind}: {' '.join(kernel.ops)}"].append(kernel.seconds)
    total = sum(map(sum, groups.values()))
    lines = [f"numfuse: {profile._headline()}, {total * 1e3:.3f} ms in kernels"]
    for name, times in sorted(groups.items(), key=lambda group: -sum(group[1]))[:_MOST_LISTED]:
        lines.append(f"{sum(times) * 1e3:12.3f} ms {len(times):7} x  {name:.90}")
    if _fallback.noticed():
        lines.append(f"ran in NumPy: {', '.join(_fallback.noticed())}")
    return "\n".join(lines)


@contextlib.contextmanager
def _profiled() -> Iterator[None]:
    with _control.profile() as profile:
        try:
            yield
        finally:
            print(_summary(profile), file=sys.stderr)


def _count_options(arguments: list[str]) -> int:
    """The rest are the program's, and must not meet argparse, which would drop a `--` among them."""
    count = 0
    while count < len(arguments) and arguments[count].startswith("-") and not arguments[count].startswith("-m"):
        count += 2 if arguments[count] == "--device" else 1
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
    with _profiled() if options.profile else contextlib.nullcontext():
        (program.run_module if is_module else program.run_script)(target)
    return 0
