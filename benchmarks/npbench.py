"""Runs NPBench's NumPy programs, unedited, on NumPy and on numfuse.

    git clone https://github.com/spcl/npbench ~/npbench
    python npbench.py ~/npbench --preset M

Each cell has a process of its own, in which NumPy and numfuse take turns. A time is the least of the calls after the
first, with the inputs copied beforehand and all results computed. numfuse's results must pass NPBench's validation.
`import` is the program with `import numfuse as np`, and `runner` is the program as `python -m numfuse` runs it.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import numfuse as nf
from numfuse import _runner

ENGINES = ("import", "runner")
# OpenBLAS's threads spin for a while after a call of NumPy's, on the cores that the next engine needs.
REST_SECONDS = 0.15
# A program gets no further turn once its turns have taken this long.
PATIENCE_SECONDS = 8


class Program:
    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        self.info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self._stem = checkout / "npbench" / "benchmarks" / self.info["relative_path"] / self.info["module_name"]
        self._validate = runpy.run_path(str(checkout / "npbench" / "infrastructure" / "utilities.py"))["validate"]
        self._data = dict(self.info["parameters"][preset])
        if init := self.info.get("init"):
            initialise = runpy.run_path(f"{self._stem}.py")[init["func_name"]]
            made = initialise(*(self._data[name] for name in init["input_args"]))
            self._data.update(zip(init["output_args"], made if len(init["output_args"]) > 1 else [made], strict=True))

    def load(self, xp: Any) -> Callable[..., Any]:
        """The program's function, for which `import numpy` gives `xp`."""
        path = Path(f"{self._stem}_numpy.py")
        code = compile(path.read_text(), path, "exec")
        names: dict[str, Any] = {}
        with mock.patch.dict(sys.modules, numpy=xp):
            exec(code, names)
        return names[self.info["func_name"]]

    def run(self, library: Any, function: Callable[..., Any]) -> tuple[float, list[Any]]:
        """The seconds that a call takes, and its outputs."""
        compute = getattr(library, "eval", lambda *arrays: None)
        data = self._data | {name: library.array(self._data[name]) for name in self.info["array_args"]}
        arguments = [data[name] for name in self.info["input_args"]]
        start = time.perf_counter()
        returned = function(*arguments)
        compute(returned, arguments)
        seconds = time.perf_counter() - start
        outputs = [] if returned is None else list(returned) if isinstance(returned, tuple | list) else [returned]
        return seconds, outputs + [data[name] for name in self.info.get("output_args", [])]

    def agree(self, expected: list[Any], outputs: list[Any]) -> bool:
        tolerances = {name: self.info[name] for name in ("rtol", "atol", "norm_error") if name in self.info}
        with contextlib.redirect_stdout(io.StringIO()):
            return bool(self._validate(expected, [np.asarray(output) for output in outputs], **tolerances))


def stand_in_for_numpy(engine: str) -> Any:
    if engine == "import":
        return nf
    _runner.install()
    return _runner.namespace.numpy


def measure(program: Program, engine: str, repeats: int) -> list[float] | None:
    """NumPy's time and numfuse's, or None for a wrong result."""
    functions = {np: program.load(np), nf: program.load(stand_in_for_numpy(engine))}
    times: dict[Any, list[float]] = {library: [] for library in functions}
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(times[np]) < 2 or (len(times[np]) <= repeats and time.monotonic() < deadline):
        outputs = []
        for library, function in functions.items():
            time.sleep(REST_SECONDS)
            seconds, results = program.run(library, function)
            times[library].append(seconds)
            outputs.append(results)
        if not program.agree(*outputs):
            return None
    return [min(seconds[1:]) for seconds in times.values()]


def report(arguments: argparse.Namespace) -> bool:
    """Prints the table. False if any program failed."""
    names = arguments.only or sorted(path.stem for path in (arguments.checkout / "bench_info").glob("*.json"))
    leads: dict[str, list[float]] = {engine: [] for engine in arguments.engines}
    print("| program | NumPy, ms |", " | ".join(leads), "|\n| --- |" + " ---: |" * (1 + len(leads)))
    for name in names:
        cells, numpy_times = [], []
        for engine, found in leads.items():
            command = [sys.executable, *sys.argv, "--child", name, engine]
            times = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout or "null")
            if times:
                numpy_times.append(times[0])
                found.append(times[0] / times[1])
            cells.append(f"{found[-1]:.2f}" if times else "failed")
        print(f"| {name} | {1e3 * min(numpy_times, default=np.nan):.0f} |", " | ".join(cells), "|", flush=True)
    for label, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print(
            f"| **{label}** | |", " | ".join(f"**{summary(found or [np.nan]):.2f}**" for found in leads.values()), "|"
        )
    return all(len(found) == len(names) for found in leads.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, help="a checkout of spcl/npbench")
    parser.add_argument("--preset", default="M", choices=["S", "M", "L", "paper"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", metavar="PROGRAM")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.checkout / "bench_info").is_dir():
        parser.error(f"{arguments.checkout} is not a checkout of NPBench: it has no bench_info folder")
    if arguments.child:
        name, engine = arguments.child
        print(json.dumps(measure(Program(arguments.checkout, name, arguments.preset), engine, arguments.repeats)))
    else:
        sys.exit(not report(arguments))


if __name__ == "__main__":
    main()
