"""Runs an ONNX model on .npy files. An output that is given no file is printed."""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="numfuse run", description=__doc__, allow_abbrev=False)
    parser.add_argument("model", type=Path, help="an .onnx file")
    parser.add_argument("files", nargs="*", metavar="NAME=FILE", help="an input to read, or an output to write")
    parser.add_argument("--device", help="cpu, cuda or cuda:N")
    return parser


def _files(words: list[str], inputs: list[str], outputs: list[str]) -> dict[str, Path]:
    files = {}
    for word in words:
        name = max((name for name in inputs + outputs if word.startswith(f"{name}=")), key=len, default=None)
        if name is None:
            raise ValueError(f"{word!r} is not NAME=FILE for one of the inputs {inputs} or the outputs {outputs}")
        if name in files:
            raise ValueError(f"{name!r} is given twice")
        files[name] = Path(word[len(name) + 1 :])
    return files


def _read(path: Path) -> Any:
    try:
        return np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise ValueError(f"{path}: it is truncated, or is not a .npy file of numbers ({error})") from None


def _run(options: argparse.Namespace) -> None:
    from ..onnx import load

    model = load(options.model, device=options.device)
    inputs, outputs = [port.name for port in model.inputs], [port.name for port in model.outputs]
    files = _files(options.files, inputs, outputs)
    results = model.run({name: _read(files.pop(name)) for name in inputs if name in files})
    if others := [name for name in files if results[name] is None or isinstance(results[name], list)]:
        raise ValueError(f"output {others[0]!r} is not one array, so a .npy file cannot hold it")
    for name, result in results.items():
        if name in files:
            with files[name].open("wb") as file:
                np.save(file, result.get())
        else:
            print(f"{name!r}: {result!r}")


def main(arguments: list[str]) -> int:
    try:
        _run(_parser().parse_intermixed_args(arguments))
    except (OSError, ValueError, TypeError, IndexError, RuntimeError, MemoryError, ModuleNotFoundError) as error:
        print(f"numfuse run: {error}", file=sys.stderr)
        return 1
    return 0
