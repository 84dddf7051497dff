"""From a function, or a model, to the files of its project."""

import hashlib
import importlib.resources
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._core import ndarray
from .._host import map_nested
from .._version import __version__
from . import headers
from .folder import Content, earlier_files, write_folder
from .names import identifier, program_name
from .ports import Port, is_array, make_ports, named_leaves, parameter_names
from .program import Program, compile_program
from .sources import Sources

_WEIGHTS_VERSION = 1
_WORDS_AT_A_TIME = 1 << 20


def _filled(template: str, fields: dict[str, Any]) -> str:
    """A field that stands alone on its line is whole lines, or none."""
    text = (importlib.resources.files(__package__) / "templates" / f"{template}.in").read_text()
    return re.sub(r"^@(\w+)@\n|@(\w+)@", lambda found: str(fields[found[1] or found[2]]), text, flags=re.M)


def _weights_header(weights: bytes, layout: int) -> bytes:
    """See src/export/support/weights.h."""
    words = np.frombuffer(weights, "<u8")
    checksum = 0
    for first in range(0, words.size, _WORDS_AT_A_TIME):
        some = words[first : first + _WORDS_AT_A_TIME]
        checksum += int(some @ (2 * np.arange(first, first + some.size, dtype=np.uint64) + 1))
    return struct.pack("<8s4Q24x", b"NFWEIGHT", _WEIGHTS_VERSION, layout, len(weights), checksum % 2**64)


def _readme_fields(inputs: Sequence[Port], outputs: Sequence[Port]) -> dict[str, str]:
    rows = [
        f"| `{port.identifier}` | {role} | {port.dtype} | {port.shape} |\n"
        for role, ports in (("input", inputs), ("output", outputs))
        for port in ports
    ]
    return {
        "table": "".join(rows),
        "files": " ".join(f"{port.identifier}={port.identifier}.npy" for port in [*inputs, *outputs]),
        "input_list": ", ".join(port.identifier for port in inputs),
        "output_list": ", ".join(port.identifier for port in outputs),
    }


def _files(program: Program, name: str, inputs: Sequence[Port], outputs: Sequence[Port]) -> dict[str, Content]:
    sources = Sources(program, inputs, outputs)
    word = identifier(name, "model")
    fields: dict[str, Any] = {
        "name": word,
        "NAME": word.upper(),
        "program": program_name(name),
        "version": __version__,
        "weights_bytes": len(program.weights),
        "arena_bytes": program.arena_bytes,
        "declarations": sources.declarations(),
        "steps": sources.steps(),
        "unpacking": sources.unpacking(),
        "includes": sources.model_includes(),
        "complex": "#include <complex>\n" * any(port.dtype.kind == "c" for port in [*inputs, *outputs]),
        **_readme_fields(inputs, outputs),
    }
    for role in ("inputs", "outputs"):
        fields[f"{role}_members"] = sources.members(role)
        fields[f"{role}_ports"] = sources.command_ports(role)
        fields[f"{role}_pointers"] = sources.command_pointers(role)
    fields["routine_types"] = '#include "support/sort.h"\n' * ("SortItem" in fields["declarations"])

    code = {}
    for path, routines in (("src/loops.cpp", False), ("src/routines.cpp", True)):
        if definitions := sources.definitions(routines=routines):
            code[path] = _filled("kernels.cpp", fields | definitions)
    layout = int(hashlib.sha256("".join([*code.values(), fields["steps"]]).encode()).hexdigest()[:16], 16)
    fields |= {"layout": f"{layout:#018x}", "sources": " ".join(["src/model.cpp", *code])}
    code |= {f"src/{path}": _filled(path, fields) for path in ("kernels.h", "model.cpp", "main.cpp")}
    code |= {f"src/{path}": text for path, text in headers.included_by(code.values()).items()}
    code |= {path: _filled(path, fields) for path in ("CMakeLists.txt", "README.md")}
    code[f"include/models/{word}.h"] = _filled("model.h", fields)

    files: dict[str, Content] = {path: [text.encode()] for path, text in code.items()}
    return files | {f"{fields['program']}.weights": [_weights_header(program.weights, layout), program.weights]}


def export_arrays(
    function: Callable[[list[ndarray]], Any], examples: Sequence[tuple[str, ndarray]], folder: Path, name: str
) -> Path:
    """For a function of a list of arrays, whose examples come with their names."""
    earlier_files(folder)  # A folder that will not do is refused before the work.
    output_names: list[str] = []

    def flattened(arrays: list[ndarray]) -> list[ndarray]:
        leaves = list(named_leaves(function(arrays), "output", is_root=True))
        for _, leaf in leaves:
            if not is_array(leaf):
                raise TypeError(f"cannot export a function that returns {type(leaf).__name__}; it must return arrays")
        output_names.extend(name for name, _ in leaves)
        return [_core.asarray(leaf) for _, leaf in leaves]

    program = compile_program(flattened, [array for _, array in examples])
    inputs, outputs = make_ports(
        [(name, array.dtype, array.shape) for name, array in examples],
        [(name, *output) for name, output in zip(output_names, program.outputs, strict=True)],
    )
    write_folder(folder, _files(program, name, inputs, outputs))
    return folder


def export_function(function: Callable[..., Any], arguments: Sequence[Any], folder: Path, name: str | None) -> Path:
    if not callable(function):
        raise TypeError(f"export takes a function, not {type(function).__name__}")
    if not isinstance(arguments, tuple | list):
        raise TypeError(f"example_args must be a tuple of the function's arguments, not {type(arguments).__name__}")
    examples = [
        (path, _core.asarray(leaf))
        for parameter, argument in zip(parameter_names(function, len(arguments)), arguments, strict=True)
        for path, leaf in named_leaves(argument, parameter)
        if is_array(leaf)
    ]

    def call(arrays: list[ndarray]) -> Any:
        unknown = iter(arrays)

        def replace(leaf: Any) -> Any:
            if not is_array(leaf):
                return leaf
            return next(unknown)[()] if isinstance(leaf, np.generic | _core.scalar) else next(unknown)

        return function(*map_nested(replace, list(arguments)))

    return export_arrays(call, examples, folder, name or getattr(function, "__name__", type(function).__name__))
