"""Fuzzes the parsers: those in C++ with libFuzzer, ASan and UBSan, which need Clang, and ONNX's framing in Python."""

import io
import re
import struct
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fuzz import wire
from support.engine import ROOT

FLAGS = ["-std=c++20", "-O1", "-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
FINDS = ROOT / "build" / "fuzz"


def _npy_files():
    arrays = [np.ones((2, 3), "f4"), np.array(True), np.arange(5, dtype="i2"), np.ones((0, 2), complex)]
    for array in [*arrays, np.arange(6, dtype="u1").reshape(3, 1, 2).T]:
        for version in ((1, 0), (3, 0)):
            np.lib.format.write_array(file := io.BytesIO(), array, version)
            yield file.getvalue()


def _weights_files():
    for count in (0, 8, 16):
        checksum = sum(word * (2 * word + 1) for word in range(count))
        yield struct.pack(f"<8s4Q24x{count}Q", b"NFWEIGHT", 1, 7, 8 * count, checksum, *range(count))


# For each target in tests/fuzz: the sources in src/core that it needs, and inputs to start from.
TARGETS = {
    "disk_cache": (["device", "disk_cache", "processors", "settings"], lambda: [b"key\0binary" + b"0" * 20]),
    "npy": ([], _npy_files),
    "weights": ([], _weights_files),
}


def add_arguments(parser):
    parser.add_argument("--minutes", type=float, default=3, help="for each parser")
    parser.add_argument("--only", nargs="+", default=[*TARGETS, "wire"], choices=[*TARGETS, "wire"])
    parser.add_argument("--compiler", default="clang++")


def _run_libfuzzer(name, options):
    core, seeds = TARGETS[name]
    sources = [ROOT / "tests" / "fuzz" / f"{name}.cpp", *(ROOT / "src" / "core" / f"{each}.cpp" for each in core)]
    FINDS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="numfuse-fuzz-", dir="/dev/shm") as folder:
        program, corpus = FINDS / name, Path(folder, "corpus")
        subprocess.run([options.compiler, *FLAGS, "-I", ROOT / "src", *sources, "-o", program], check=True)
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed)
        limits = [f"-max_total_time={max(1, round(60 * options.minutes))}", "-max_len=512", "-use_value_profile=1"]
        command = [program, corpus, *limits, f"-artifact_prefix={program}-"]
        variables = {"NUMFUSE_CACHE_DIR": str(Path(folder, "cache"))}
        process = subprocess.run(command, env=variables, capture_output=True, text=True, errors="replace", check=False)
    if process.returncode != 0:
        print(f"{name}: FAILED\n{process.stderr[-6000:]}")
        return False
    print(f"{name}: {int(re.search(r'Done ([0-9]+) runs', process.stderr)[1]):,} inputs, and no fault")
    return True


def _run_wire(options):
    deadline = time.monotonic() + 60 * options.minutes
    try:
        for count, _ in enumerate(wire.fuzz(seed=None), 1):
            if time.monotonic() > deadline:
                print(f"wire: {count:,} inputs, and no fault")
                return True
    except AssertionError as fault:
        print(f"wire: FAILED\n{fault}")
    return False


def run(options):
    def fuzz(name):
        return _run_wire(options) if name == "wire" else _run_libfuzzer(name, options)

    with ThreadPoolExecutor(options.jobs) as pool:
        return all(list(pool.map(fuzz, options.only)))
