"""Writes coverage.md, which lists NumPy's functions by where they run: `python docs/write_coverage.py`."""

import importlib
from pathlib import Path

PAGE = Path(__file__).with_name("coverage.md")
SECTIONS = ["numpy", "numpy.ndarray", "numpy.linalg", "numpy.fft", "numpy.random", "numpy.lib.stride_tricks"]
INTRODUCTION = """\
# Coverage

<!-- Written by docs/write_coverage.py. -->

Every public name of NumPy resolves in numfuse. A **native** function takes bool, the 8 to 64 bit integers, \
float16/32/64 and complex64/128, and runs on every device; a call with other dtypes or an unusual option goes to \
NumPy. The others are [NumPy's own code](differences.md#what-runs-in-numpy), on the CPU. Classes, dtypes and \
constants are not listed.
"""


def namespace(library, section):
    path = section.replace("numpy", library, 1)
    return importlib.import_module(library).ndarray if section == "numpy.ndarray" else importlib.import_module(path)


def functions_of(section):
    """Their names in the installed NumPy."""
    theirs = namespace("numpy", section)
    values = {name: getattr(theirs, name) for name in getattr(theirs, "__all__", dir(theirs)) if name[0] != "_"}
    return {
        name
        for name, value in values.items()
        if (callable(value) and not isinstance(value, type)) or name in ("c_", "mgrid", "ogrid", "r_")
    }


def is_native(section, name):
    theirs = getattr(namespace("numpy", section), name, None)
    ours = getattr(namespace("numfuse", section), name, theirs)
    if section == "numpy.random":  # Ours are the methods of one generator.
        theirs = getattr(namespace("numpy", section).Generator, name, theirs)
    return ours is not theirs and (theirs is None or getattr(ours, "__wrapped__", None) != theirs)


def render(names):
    """The page for these names of NumPy's, by section."""
    parts = [INTRODUCTION]
    for section in SECTIONS:
        parts.append(f"## `{section}`\n")
        for title, wanted in (("Native", True), ("In NumPy", False)):
            if chosen := sorted(name for name in names[section] if is_native(section, name) == wanted):
                parts.append(f"**{title}** ({len(chosen)}): {', '.join(f'`{name}`' for name in chosen)}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render({section: functions_of(section) for section in SECTIONS}))
