"""Times ONNX models on numfuse and on a peer, each cell in a fresh process.

    python models.py                  numfuse, and the programs that it compiles, beside ONNX Runtime
    python models.py --device cuda    numfuse beside PyTorch eager, on the same networks with random weights

Per cell: the median time of a call with its results computed, and the peak memory of the whole process. Inputs are on
the device already. Every result is compared with the peer's; a wrong one gets no time. `speed` is the peer's time over
the engine's. Each engine has its default settings, and as many threads as there are usable cores. Both libraries
multiply in full float32 on a GPU. `compiled` is the program of `numfuse compile`, built with OpenMP and without BLAS.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import networks

PEERS = {"cpu": "onnxruntime", "cuda": "torch"}
THREADS = len(os.sched_getaffinity(0))
WARM_UP_SECONDS = 1.0
TIMED_SECONDS = 1.5
SAMPLED_ELEMENTS = 4096
TOLERANCE = 1e-3


@dataclass
class Engine:
    call: Callable[[], Any]
    get: Callable[[Any], np.ndarray] = np.asarray
    wait: Callable[[], Any] = lambda: None


def load_engine(name: str, network: str, batch: int, options: argparse.Namespace) -> Engine:
    path, inputs = networks.path_of(network, options.folder, options.random), networks.inputs(network, batch)
    if name == "onnxruntime":
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
        return Engine(lambda: session.run(None, inputs)[0])
    if name == "torch":
        import torch

        torch.set_grad_enabled(False)
        torch.backends.cudnn.allow_tf32 = False
        module = networks.in_torch(network, options.random).to(options.device)
        tensors = [torch.tensor(array, device=options.device) for array in inputs.values()]
        wait = torch.cuda.synchronize if options.device == "cuda" else lambda: None
        return Engine(lambda: module(*tensors), lambda tensor: tensor.cpu().numpy(), wait)
    import numfuse as nf

    model = nf.onnx.load(path, device=options.device)
    arrays = {key: nf.array(array, device=options.device) for key, array in inputs.items()}

    def call() -> Any:
        result = model.run(arrays)[model.outputs[0].name]
        nf.eval(result)
        return result

    return Engine(call, np.asarray, nf.synchronize)


def times_during(engine: Engine, seconds: float, least_calls: int) -> list[float]:
    times: list[float] = []
    while len(times) < least_calls or sum(times) < seconds:
        start = time.perf_counter()
        engine.call()
        engine.wait()
        times.append(time.perf_counter() - start)
    return times


def sample(result: np.ndarray) -> list[float]:
    return result.flat[np.random.default_rng(0).integers(result.size, size=SAMPLED_ELEMENTS)].tolist()


def peak_bytes(process: int | str = "self") -> int:
    """Unlike `getrusage`, this does not count the parent. It is 0 for a process that has ended."""
    words = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()
    return 1024 * int(words[0]) if words else 0


def measure(engine: Engine) -> dict[str, Any]:
    values = sample(engine.get(engine.call()))
    times_during(engine, WARM_UP_SECONDS, 1)
    return {
        "seconds": statistics.median(times_during(engine, TIMED_SECONDS, 3)),
        "bytes": peak_bytes(),
        "sample": values,
    }


def build_program(network: str, inputs: dict[str, np.ndarray], path: Path, folder: Path) -> tuple[Path, str]:
    """The program, and the name of its first output."""
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    sizes = {
        dimension.dim_param: extent
        for port in graph.input
        for dimension, extent in zip(port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=True)
        if dimension.dim_param
    }
    dimensions = [f"--dim={name}={size}" for name, size in sizes.items()]
    for command in (
        [sys.executable, "-m", "numfuse", "compile", path, *dimensions, "--name", network, "-o", folder],
        ["cmake", "-S", folder, "-B", folder / "build", f"-D{network.upper()}_OPENMP=ON"],
        ["cmake", "--build", folder / "build", "--parallel", str(THREADS)],
    ):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / "build" / network, graph.output[0].name


def measure_program(network: str, batch: int, options: argparse.Namespace) -> dict[str, Any]:
    inputs = networks.inputs(network, batch)
    with tempfile.TemporaryDirectory() as folder:
        path = networks.path_of(network, options.folder, options.random)
        program, output = build_program(network, inputs, path, Path(folder))
        for name, array in inputs.items():
            np.save(Path(folder, name), array)
        files = [f"{name}={folder}/{name}.npy" for name in [*inputs, output]]

        def run(calls: int) -> dict[str, Any]:
            with subprocess.Popen([program, *files, "--time", str(calls)], stdout=subprocess.PIPE, text=True) as child:
                peak = 0
                while child.poll() is None:
                    peak = max(peak, peak_bytes(child.pid))
                    time.sleep(0.05)
                return {"seconds": float(child.communicate()[0].split()[3]) / 1e3, "bytes": peak}

        cell = run(max(3, round(TIMED_SECONDS / run(1)["seconds"])))
        return cell | {"sample": sample(np.load(f"{folder}/{output}.npy"))}


def in_own_process(engine: str, network: str, batch: int, cache: str) -> dict[str, Any]:
    command = [sys.executable, __file__, *sys.argv[1:], "--cell", engine, network, str(batch)]
    done = subprocess.run(command, env=os.environ | {"NUMFUSE_CACHE_DIR": cache}, capture_output=True, text=True)
    if done.returncode:
        return {"error": (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1][:100]}
    return json.loads(done.stdout.splitlines()[-1])


def checked(cell: dict[str, Any], peer: dict[str, Any]) -> dict[str, Any]:
    if "error" in cell or "error" in peer:
        return cell
    got, want = np.array(cell["sample"]), np.array(peer["sample"])
    return cell if np.abs(got - want).max() <= TOLERANCE * np.abs(want).max() else {"error": "wrong values"}


def speed(cell: dict[str, Any], peer: dict[str, Any]) -> float:
    return peer.get("seconds", float("nan")) / cell.get("seconds", float("nan"))


def spelt(cell: dict[str, Any], peer: dict[str, Any]) -> str:
    if "error" in cell:
        return f"  {cell['error']:>26}"
    return f"{cell['seconds'] * 1e3:13.2f}{cell['bytes'] / 2**20:8.0f}{speed(cell, peer):7.2f}"


def race(options: argparse.Namespace, cache: str) -> bool:
    print(f"{options.device}, {THREADS} threads")
    print(f"{'':18}{''.join(f'{engine:>28}' for engine in options.engines)}")
    print(f"{'network':12}{'batch':>6}" + f"{'ms':>13}{'MB':>8}{'speed':>7}" * len(options.engines))
    rows = []
    for network in options.only:
        for batch in options.batches:
            cells = [in_own_process(engine, network, batch, cache) for engine in options.engines]
            rows.append([checked(cell, cells[0]) for cell in cells])
            print(f"{network:12}{batch:6}{''.join(spelt(cell, cells[0]) for cell in rows[-1])}", flush=True)
    means = np.exp(np.log([[speed(cell, row[0]) for cell in row] for row in rows]).mean(axis=0))
    print(f"{'geometric mean':18}{''.join(f'{mean:28.2f}' for mean in means)}")
    return bool(np.isfinite(means).all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="*", help="the peer first: onnxruntime, torch, numfuse, compiled")
    parser.add_argument("--device", choices=PEERS, default="cpu")
    parser.add_argument("--only", nargs="+", choices=networks.NETWORKS, default=networks.NETWORKS)
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 16])
    parser.add_argument(
        "--folder", type=Path, default=Path(__file__).parents[1] / "build/models", help="for the models"
    )
    parser.add_argument("--random", action="store_true", help="random weights, which need no download")
    parser.add_argument("--cell", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.engines = options.engines or [PEERS[options.device], "numfuse", *["compiled"] * (options.device == "cpu")]
    options.random |= "torch" in options.engines
    if options.cell:
        engine, network, batch = options.cell
        if engine == "compiled":
            print(json.dumps(measure_program(network, int(batch), options)))
        else:
            print(json.dumps(measure(load_engine(engine, network, int(batch), options))))
        return 0
    for network in options.only:
        networks.provide(network, options.folder, options.random)
    with tempfile.TemporaryDirectory() as cache:
        return 0 if race(options, cache) else 1


if __name__ == "__main__":
    sys.exit(main())
