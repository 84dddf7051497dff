"""Writes a profile in Chrome's Trace Event Format, one event at a time.

A profile waits for each kernel, so on every device it is a slice of the thread that ran it, inside the wait that it
served.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import _core
from . import words
from .tallies import Fallback, Runs, Tallies, Tally

_LONGEST_NAME = 60


def _slice_of(tally: Tally) -> tuple[str, str, dict[str, Any]]:
    """The name, category and arguments that all its repeats share."""
    if isinstance(tally, Runs):
        kernel = tally.kernel
        details = {"device": str(kernel._device), "ops": " ".join(kernel.ops), "cut": kernel.reason}
        name = words.shortened(f"{kernel.kind}: {words.ops(kernel)}", _LONGEST_NAME)
        return name, "kernel", details | {"source": "; ".join(words.origins(kernel))}
    details = {"source": words.quoted((tally.file, tally.line))}
    if isinstance(tally, Fallback):
        return f"NumPy: {tally.function}", "fallback", details
    return f"wait at {words.places([(tally.file, tally.line)])}", "wait", details


def _events(profile: _core.Profile) -> Iterator[dict[str, Any]]:
    count = profile.event_count  # First, since a profile that is still active may grow.
    slices = [_slice_of(tally) for tally in Tallies(profile).numbered]
    process = os.getpid()
    threads = set()
    yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": "numfuse"}}
    for position in range(count):
        tally, thread, moved, start, time = profile.event(position)
        track = {"pid": process, "tid": thread}
        if thread not in threads:
            threads.add(thread)
            yield {"ph": "M", "name": "thread_name", **track, "args": {"name": "thread"}}
        name, category, details = slices[tally]
        if category == "kernel":
            details = details | {"bytes": moved, "GB/s": round(moved / max(time, 1), 2)}
        yield {"ph": "X", "name": name, "cat": category, **track, "ts": start / 1e3, "dur": time / 1e3, "args": details}


def write(profile: _core.Profile, path: str | os.PathLike[str]) -> None:
    with Path(path).open("w", encoding="ascii") as file:
        separator = '{"traceEvents": [\n'
        for event in _events(profile):
            file.write(separator + json.dumps(event))
            separator = ",\n"
        file.write("\n]}\n")
