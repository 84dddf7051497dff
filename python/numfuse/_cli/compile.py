"""Writes an ONNX model out as a CMake project that needs only a C++17 compiler."""

import argparse
import sys
from pathlib import Path

from .. import _core
from .._export.project import export_arrays


def _dimension(word: str) -> tuple[str, int]:
    name, _, size = word.rpartition("=")
    if not name or not size.isdecimal():
        raise argparse.ArgumentTypeError(f"{word!r} is not a name and a size, such as batch=1")
    return name, int(size)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="numfuse compile", description=__doc__, allow_abbrev=False)
    parser.add_argument("model", type=Path, help="an .onnx file")
    parser.add_argument(
        "--dim", type=_dimension, action="append", default=[], metavar="NAME=SIZE", help="fix a free dimension"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--name", help="of the library and the program; by default that of the file")
    return parser


def _compile(path: Path, sizes: dict[str, int], folder: Path, name: str) -> None:
    from ..onnx import load

    with _core.Device("cpu"):
        model = load(path)
        ports = zip(model.inputs, model._input_shapes(sizes), strict=True)
        examples = [(port.name, _core.zeros(shape, port.dtype)) for port, shape in ports]
        names = [port.name for port in model.inputs]
        export_arrays(lambda arrays: model.run(dict(zip(names, arrays, strict=True))), examples, folder, name)


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        _compile(options.model, dict(options.dim), options.output, options.name or options.model.stem)
    except (OSError, ValueError, TypeError, IndexError, NotImplementedError, MemoryError, ModuleNotFoundError) as error:
        print(f"numfuse compile: {error}", file=sys.stderr)
        return 1
    return 0
