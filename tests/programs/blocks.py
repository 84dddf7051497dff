"""Wraps runs of a program's lines in `nf.fuse`."""

import itertools
import re
import textwrap
import zlib

from .program import Step

OUTSIDE = re.compile(r"\b(data|see|start|h\d+)\b")


def _chance(code, probability):
    """Follows from the text, so that it stays the same while a failing program is cut down."""
    return zlib.crc32(code.encode()) < probability * 2**32


def _block(lines):
    """A line that defines the fused function, once in a scope's life, and calls it."""
    dropped = [line.removeprefix("del ") for line in lines if line.startswith("del ")]
    made = [match[1] for line in lines if (match := re.search(r"^(v\d+) = ", line, re.MULTILINE))]
    body = [line for line in lines if not line.startswith("del ") or line.removeprefix("del ") in made]
    used = sorted(set(re.findall(r"\bv\d+\b", "\n".join(body))) - set(made))
    captured = [name for name in used if _chance(name + lines[0], 0.1)]
    arguments = ", ".join(name for name in used if name not in captured)
    results = ", ".join(name for name in made if name not in dropped)
    function = f"block_{zlib.crc32(repr(lines).encode())}"
    source = [
        f"if {function!r} not in globals():",
        "    @xp.fuse",
        f"    def {function}({arguments}):",
        *(f"        global {name}" for name in captured),
        *(textwrap.indent(line, " " * 8) for line in body),
        f"        return [{results}]",
        f"[{results}] = {function}({arguments})",
        *(f"del {name}" for name in dropped if name not in made),
    ]
    return Step("\n".join(source))


def in_blocks(trace):
    """The same steps and what they must see, with those that only compute gathered into fused functions."""

    def can_be_inside(entry):
        step, _ = entry
        return not (step.raises or OUTSIDE.search(step.code) or _chance(step.code, 0.1))

    for is_inside, group in itertools.groupby(trace, can_be_inside):
        entries = list(group)
        yield from [(_block([step.code for step, _ in entries]), None)] if is_inside else entries
