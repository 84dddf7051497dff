"""Times ResNet-50's layers and whole training steps beside PyTorch, each engine in a fresh process.

    python training.py --device cpu
    python training.py --device cuda --only 3x3,resnet torch numfuse

All work in float32 without TF32, unless --dtype says otherwise. A cell is the median time of a call with its results
computed. Results are compared with the first engine's, and a wrong one gets no time. `lead` is the best peer's time
over numfuse's. A step's memory is the most that it holds at once, beyond the parameters, velocities and batch.
"""

from __future__ import annotations

import argparse
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from layers import Layer, Mlp, Network, ResNet, network_arrays, numfuse_step, resnet50_layers, torch_step
from race import CACHE_VARIABLES, KEEP_FREED_MEMORY

LAYERS = {str(layer): layer for layer in resnet50_layers()}
NETWORKS: dict[str, Network] = {"resnet": ResNet(), "mlp": Mlp()}
PASSES = ("forward", "input", "weight")
BATCHES = {"cpu": {"layer": 8, "resnet": 32, "mlp": 256}, "cuda": {"layer": 64, "resnet": 256, "mlp": 4096}}
FASTEST_LAYOUTS = {"cpu": "last", "cuda": "first"}  # PyTorch's, in float32
TOLERANCES = {"float32": 1e-4, "float16": 1e-2}
STEP_TOLERANCE = 1e-2  # a ReLU whose input is nearly 0 may go either way

Call = Callable[[], Any]
Cells = dict[tuple[str, str], dict[str, Any]]


class Torch:
    def __init__(self, device: str, compiles: bool) -> None:
        import torch

        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.torch, self.device = torch, device
        self.prepare = partial(torch.compile, dynamic=False) if compiles else lambda function: function

    def put(self, array: np.ndarray) -> Any:
        return self.torch.from_numpy(array).to(self.device, copy=True)

    def get(self, result: Any) -> np.ndarray:
        return np.asarray(result.cpu())

    def wait(self) -> None:
        if self.device == "cuda":
            self.torch.cuda.synchronize()

    def passes(self, layer: Layer, arrays: list[Any]) -> dict[str, Call]:
        self.torch.compiler.reset()
        return {name: partial(self.prepare(body), *arrays) for name, body in layer.in_torch(self.torch).items()}

    def step(self, network: Network, arrays: list[Any]) -> Call:
        return torch_step(self.torch, self.prepare, network, arrays)

    def peak_bytes(self, call: Call) -> int:
        if self.device == "cuda":
            self.torch.cuda.reset_peak_memory_stats()
            before = self.torch.cuda.memory_allocated()
            call()
            return self.torch.cuda.max_memory_allocated() - before
        with self.torch.autograd.profiler.profile(profile_memory=True) as profile:
            call()
        events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
        return max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))


class Numfuse:
    def __init__(self) -> None:
        import numfuse

        self.nf, self.put, self.get, self.wait = numfuse, numfuse.array, numfuse.asnumpy, numfuse.synchronize

    def computed(self, body: Callable[..., Any], *arrays: Any) -> Any:
        results = body(*arrays)
        self.nf.eval(results)
        return results

    def passes(self, layer: Layer, arrays: list[Any]) -> dict[str, Call]:
        return {name: partial(self.computed, body, *arrays) for name, body in layer.in_numfuse(self.nf).items()}

    def step(self, network: Network, arrays: list[Any]) -> Call:
        return partial(self.computed, numfuse_step(self.nf, network, arrays))

    def peak_bytes(self, call: Call) -> int:
        with self.nf.profile() as profile:
            call()
        return profile.peak_bytes


Engine = Torch | Numfuse


def arranged(array: np.ndarray, options: argparse.Namespace) -> np.ndarray:
    """Its numbers are random, so giving it other strides serves as well as moving them."""
    if array.ndim == 4 and options.channels == "last":
        array = array.reshape(len(array), *array.shape[2:], -1).transpose(0, 3, 1, 2)
    return array.astype(options.dtype, copy=False) if array.dtype.kind == "f" else array


def calls(engine: Engine, options: argparse.Namespace, names: list[str]) -> Iterator[tuple[str, str, Call]]:
    for name in names:
        batch = options.batch or BATCHES[options.device].get(name, BATCHES[options.device]["layer"])
        arrays = LAYERS[name].arrays(batch) if name in LAYERS else network_arrays(NETWORKS[name], batch)
        arrays = [engine.put(arranged(array, options)) for array in arrays]
        found = engine.passes(LAYERS[name], arrays) if name in LAYERS else {"step": engine.step(NETWORKS[name], arrays)}
        yield from ((name, part, call) for part, call in found.items())


def steady_seconds(engine: Engine, call: Call, budget: float) -> float:
    """The first half of the budget warms up."""

    def seconds_each(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        engine.wait()
        return (time.perf_counter() - start) / count

    warm = time.perf_counter() + budget / 2
    once = seconds_each(1)
    while time.perf_counter() < warm:
        once = seconds_each(1)
    return statistics.median(seconds_each(max(1, int(budget / 14 / once))) for _ in range(7))


def work(name: str, options: argparse.Namespace, names: list[str], report: Path | None) -> None:
    """Without a report to write, it only fills the engine's kernel cache."""
    engine = Numfuse() if name == "numfuse" else Torch(options.device, compiles=name == "torch.compile")
    cells: Cells = {}
    for key, part, call in calls(engine, options, names):
        results = call()
        if report is None:
            continue
        parts = [result[:: max(1, len(result) // 2)] if result.ndim == 4 else result for result in results]
        cell = cells[key, part] = {"samples": [np.array(engine.get(each), "float32") for each in parts]}
        cell["seconds"] = steady_seconds(engine, call, options.seconds * (20 if part == "step" else 1))
        if part == "step":
            cell["bytes"] = engine.peak_bytes(call)
    if report is not None:
        report.write_bytes(pickle.dumps(cells))


def start_worker(
    engine: str, options: argparse.Namespace, folder: Path, names: list[str], *report: Path
) -> subprocess.Popen[bytes]:
    caches = {variable: str(folder / engine / variable) for variable in CACHE_VARIABLES}
    variables = {"NUMFUSE_DEVICE": options.device, "TORCHINDUCTOR_COMPILE_THREADS": "1" if names[0] in LAYERS else "6"}
    command = [sys.executable, *sys.argv, "--worker", engine, ",".join(names), *map(str, report)]
    return subprocess.Popen(command, env=os.environ | KEEP_FREED_MEMORY | caches | variables)


def fill_caches(options: argparse.Namespace, folder: Path) -> None:
    """Has the engines compile their kernels side by side, before anything is timed."""
    layers = [name for name in options.names if name in LAYERS]
    count = min(len(layers), max(len(os.sched_getaffinity(0)) // 2, 1))
    shares = [[name] for name in options.names if name in NETWORKS] + [layers[i::count] for i in range(count)]
    jobs = [("torch.compile", share) for share in shares] if "torch.compile" in options.engines else []
    if "numfuse" in options.engines and options.device == "cuda":
        jobs.append(("numfuse", options.names))
    for process in [start_worker(engine, options, folder, names) for engine, names in jobs]:
        process.wait()


def run_engine(engine: str, options: argparse.Namespace, folder: Path) -> Cells:
    print(f"timing {engine}", file=sys.stderr)
    report = folder / f"{engine}.pickle"
    if start_worker(engine, options, folder, options.names, report).wait() != 0:
        raise SystemExit(f"{engine} failed")
    return pickle.loads(report.read_bytes())


def strike_wrong_results(report: dict[str, Cells], dtype: str) -> None:
    first, *others = report.values()
    for cells in others:
        for key, cell in cells.items():
            tolerance = max(TOLERANCES[dtype], STEP_TOLERANCE * (key[1] == "step"))
            for got, want in zip(cell["samples"], first[key]["samples"], strict=True):
                if got.shape != want.shape or not np.abs(got - want).max() <= tolerance * np.abs(want).max():
                    cell["seconds"] = float("nan")


def print_tables(report: dict[str, Cells], names: list[str]) -> None:
    def lead(key: tuple[str, str]) -> float:
        peers = [cells[key]["seconds"] for name, cells in report.items() if name != "numfuse"]
        return min(peers) / report["numfuse"][key]["seconds"] if peers and "numfuse" in report else float("nan")

    def cell(key: tuple[str, str], figure: str = "seconds", form: str = ",.0f", unit: float = 1e-6) -> str:
        return " / ".join(format(cells[key][figure] / unit, form).replace("nan", "wrong") for cells in report.values())

    def print_table(heads: list[str], rows: list[list[str]]) -> None:
        for row in [heads, ["---"] + ["---:"] * (len(heads) - 1), *rows]:
            print("|", " | ".join(row), "|")
        print()

    print("cells:", " / ".join(report), "\n")
    if layers := [name for name in names if name in LAYERS]:
        rows = [[name, *(t for p in PASSES for t in (cell((name, p)), f"{lead((name, p)):.2f}"))] for name in layers]
        print_table(["layer", *(head for part in PASSES for head in (f"{part}, µs", "lead"))], rows)
        leads = {part: [lead((name, part)) for name in layers] for part in PASSES}
        leads["all"] = [each for part in PASSES for each in leads[part]]
        rows = [[part, f"{np.exp(np.log(each).mean()):.2f}", f"{np.min(each):.2f}"] for part, each in leads.items()]
        print_table(["pass", "geometric mean of the lead", "least lead"], rows)
    if steps := [(name, "step") for name in names if name in NETWORKS]:
        rows = [[key[0], cell(key), f"{lead(key):.2f}", cell(key, "bytes", ".1f", 1e6)] for key in steps]
        print_table(["training step", "µs", "lead", "peak memory, MB"], rows)


def main() -> None:
    engines = ["torch", "torch.compile", "numfuse"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("engines", nargs="*", default=engines, help=f"of {', '.join(engines)}; all by default")
    parser.add_argument("--device", choices=BATCHES, default="cpu")
    parser.add_argument("--only", default="", help="the layers and networks whose names hold one of these, by commas")
    parser.add_argument("--channels", choices=["first", "last"], help="in memory; by default as suits PyTorch best")
    parser.add_argument("--dtype", choices=TOLERANCES, default="float32")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--seconds", type=float, help="spent on a layer's pass; a step gets 20 times as many")
    parser.add_argument("--worker", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.channels = options.channels or FASTEST_LAYOUTS[options.device]
    options.seconds = options.seconds or (0.5 if options.device == "cpu" else 0.08)
    options.names = [name for name in LAYERS | NETWORKS if any(part in name for part in options.only.split(","))]
    if not options.names or not set(options.engines) <= set(engines):
        parser.error(f"the engines are {', '.join(engines)}; the cases are {', '.join(LAYERS | NETWORKS)}")
    if options.worker:
        name, names, *report = options.worker
        work(name, options, names.split(","), Path(report[0]) if report else None)
        return

    with tempfile.TemporaryDirectory() as scratch:
        fill_caches(options, Path(scratch))
        report = {name: run_engine(name, options, Path(scratch)) for name in options.engines}
    strike_wrong_results(report, options.dtype)
    print_tables(report, options.names)


if __name__ == "__main__":
    main()
