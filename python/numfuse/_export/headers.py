"""Picks the support headers that some code needs, from those that the extension holds."""

import functools
import re
from collections.abc import Iterable

from .. import _core

_MOVES = {"export/support/": "support/", "cpu/routines/": "support/", "ops/scalar/": "scalar/"}
_INCLUDE = re.compile(r'(?<=#include ")[^"]+')


def moved(path: str) -> str:
    """Where one of our headers lies in a project's src."""
    folder, _, name = path.rpartition("/")
    return _MOVES[f"{folder}/"] + name


@functools.cache
def _texts() -> dict[str, str]:
    return {moved(path): _INCLUDE.sub(lambda found: moved(found[0]), text) for path, text in _core.export_headers()}


def defining_ops(code: str) -> set[str]:
    """The headers that define the ops which the code calls, or overload them for its types."""
    ops = set(re.findall(r"\bop::(\w+)", code))
    has_complex = re.search(r"\bc(64|128)\b", code) is not None
    return {
        path
        for path, text in _texts().items()
        if path.startswith("scalar/")
        and (has_complex or "complex" not in path)
        and ops & set(re.findall(r"^(?:NUMFUSE_INLINE |static ).*?(\w+)\(", text, re.M) + _made_by_macros(text))
    }


def _made_by_macros(text: str) -> list[str]:
    return re.findall(r"^NUMFUSE_\w+\((\w+),", text, re.M)


def included_by(sources: Iterable[str]) -> dict[str, str]:
    """The text of each header that the sources reach."""
    found: dict[str, str] = {}
    unread = list(sources)
    while unread:
        for path in _INCLUDE.findall(unread.pop()):
            if path in _texts() and path not in found:
                found[path] = _texts()[path]
                unread.append(found[path])
    return found


def outermost(paths: set[str]) -> list[str]:
    """Without those that the others include."""
    return sorted(paths - included_by(_texts()[path] for path in paths).keys())
