"""Manages the compiled kernels that are kept on disk."""

import argparse
import contextlib
import re
import stat
import sys
from pathlib import Path

from .. import _core

# As src/core/disk_cache.cpp names an entry, and one that is still being written.
_ENTRY = re.compile(r"[0-9]{20}|draft-[0-9]+-[0-9]+")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="numfuse cache", description=__doc__, allow_abbrev=False)
    parser.add_argument("action", choices=["clear"], help="clear: remove them, and leave any other file")
    return parser


def folder() -> Path | None:
    """None if there is no place for one."""
    return Path(_core.settings.cache_dir, "kernels") if _core.settings.cache_dir else None


def entries() -> dict[Path, int]:
    """Each one's size. Another process may remove any of them at any time."""
    place = folder()
    if place is None or not place.is_dir():
        return {}
    sizes = {}
    for path in place.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if _ENTRY.fullmatch(path.name) and stat.S_ISREG((status := path.lstat()).st_mode):
                sizes[path] = status.st_size
    return sizes


def summary(sizes: dict[Path, int]) -> str:
    return f"{len(sizes)} kernel{'' if len(sizes) == 1 else 's'}, {sum(sizes.values()) / 1e6:.2f} MB"


def main(arguments: list[str]) -> int:
    _parser().parse_args(arguments)
    try:
        sizes = entries()
        for path in sizes:
            path.unlink(missing_ok=True)
    except OSError as error:
        print(f"numfuse cache: {error}", file=sys.stderr)
        return 1
    print(f"removed {summary(sizes)}")
    return 0
