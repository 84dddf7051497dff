"""The parts of a project's C++ that follow from its program."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from . import headers
from .names import distinct, string_literal
from .ports import Port
from .program import Address, Function, IndexCheck, Program

_WIDTH = 120
_INDENT = "    "
_LONGEST_NAME = 48


def _listed(start: str, items: Sequence[str], end: str) -> str:
    """`start`, the items and `end`, with further lines aligned behind `start`."""
    lines = [start]
    for position, item in enumerate(items):
        piece = item + ("," if position + 1 < len(items) else end)
        if position and len(lines[-1]) + 1 + len(piece) > _WIDTH:
            lines.append(" " * len(start) + piece)
        else:
            lines[-1] += " " * bool(position) + piece
    return "\n".join(lines) if items else start + end


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _wrapped(line: str) -> str:
    """Breaks a long statement at its spaces. Kernels hold no strings."""
    margin = line[: len(line) - len(line.lstrip())]
    return textwrap.fill(
        line, _WIDTH, subsequent_indent=margin + _INDENT, break_long_words=False, break_on_hyphens=False
    )


def _heading(function: Function, *, defines: bool) -> str:
    comment = textwrap.fill(function.comment, _WIDTH, initial_indent="/// ", subsequent_indent="/// ")
    words = set(re.findall(r"\w+", function.body))  # The indices of a table with one row are not read.
    parameters = [
        f"{'const ' * (not is_written)}{kind}*{' __restrict' * (is_apart and defines)} "
        + (name if name in words else f"/*{name}*/")
        for name, kind, is_written, is_apart in function.parameters
    ]
    return _lines([comment, _listed(f"void {function.name}(", parameters, ") {" if defines else ");")])


def _definition(function: Function) -> str:
    body = _lines(_wrapped(_INDENT + line) for line in function.body.splitlines())
    return f"{_heading(function, defines=True)}{body}}}\n"


class Sources:
    def __init__(self, program: Program, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        self._program = program
        self._ports = {"inputs": inputs, "outputs": outputs}
        names = distinct(one.name[:_LONGEST_NAME].rstrip("_x") for one in program.functions)
        self._functions = [one._replace(name=name) for one, name in zip(program.functions, names, strict=True)]

    def declarations(self) -> str:
        return "\n".join(_heading(one, defines=False) for one in self._functions)

    def definitions(self, *, routines: bool) -> dict[str, str] | None:
        """The includes and the functions of the routines, or of the loops; None if there are none."""
        functions = [one for one in self._functions if bool(one.header) == routines]
        if not functions:
            return None
        code = "\n".join(map(_definition, functions))
        paths = headers.defining_ops(code) | {headers.moved(one.header) for one in functions if one.header}
        return {"includes": _lines(f'#include "{path}"' for path in headers.outermost(paths)), "definitions": code}

    def _pointer(self, address: Address, kind: str) -> str:
        space, port, offset = address
        start = f"{space}.{self._ports[space][port].identifier}" if space in self._ports else space
        return f"at<{kind}>({start}{f', {offset}' * (offset != 0 or space not in self._ports)})"

    def _check(self, check: IndexCheck) -> str:
        source = " and ".join(self._ports["inputs"][position].identifier for position in check.inputs)
        extremes = [f"*{self._pointer(address, 'i64')}" for address in (check.least, check.greatest)]
        return _listed(f"{_INDENT}check_indices(", [*extremes, str(check.axis), str(check.extent), f'"{source}"'], ");")

    def steps(self) -> str:
        def call(function: Function, addresses: Sequence[Address]) -> str:
            pointers = [self._pointer(to, one.type) for to, one in zip(addresses, function.parameters, strict=True)]
            return _listed(f"{_INDENT}{function.name}(", pointers, ");")

        calls = [call(self._functions[function], addresses) for function, addresses in self._program.calls]
        return _lines([*calls, *map(self._check, self._program.checks)])

    def unpacking(self) -> str:
        """What a build with BLAS does to the weights once they are read."""
        lines = [
            f"{_INDENT}unpack(at<{kind}>(weights_.data(), {offset}), {depth}, {columns});"
            for offset, kind, depth, columns in self._program.panels
        ]
        return _lines(["#ifdef NUMFUSE_BLAS", *lines, "#endif"]) if lines else ""

    def model_includes(self) -> str:
        needs = {"indices": self._program.checks, "unpack": self._program.panels, "weights": True}
        return _lines(f'#include "support/{name}.h"' for name, is_needed in needs.items() if is_needed)

    def members(self, role: str) -> str:
        """Of the struct of the inputs or outputs."""
        const = "const " * (role == "inputs")
        return _lines(
            f"{_INDENT}{const}{port.cpp_type}* {port.identifier};  ///< {port.dtype} {port.shape}"
            for port in self._ports[role]
        )

    def command_ports(self, role: str) -> str:
        def describe(port: Port) -> str:
            array = f'{{"{port.dtype.str}", {port.dtype.itemsize}, {{{", ".join(map(str, port.shape))}}}}}'
            items = [f'"{port.identifier}"', string_literal(port.name), array]
            return _listed(f"{_INDENT}command.{role}.push_back({{", items, "});")

        return _lines(map(describe, self._ports[role]))

    def command_pointers(self, role: str) -> str:
        return _lines(
            f"{_INDENT}{role}.{port.identifier} = command.{role}[{position}].array.as<{port.cpp_type}>();"
            for position, port in enumerate(self._ports[role])
        )
