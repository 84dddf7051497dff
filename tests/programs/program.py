"""A program is a list of lines of Python, and the extents and offsets to run them with."""

import functools
import inspect
from dataclasses import dataclass

import numpy as np

PARAMETERS = "abcij"  # three extents and two offsets
ERRORS = (IndexError, OverflowError, TypeError, ValueError)


def data(shape, dtype, seed, special=False):
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    if kind == "c":
        values = np.empty(shape, dtype)
        values.real, values.imag = data(shape, "float64", seed, special), data(shape, "float64", seed + 1)
        return values
    values = np.array(rng.uniform(0 if kind == "u" else -9, 9, shape))
    values = np.array(values > 0 if kind == "b" else values.round() if seed % 3 == 0 else values).astype(dtype)
    if special and kind != "b":
        odd = [0, -0.0, np.inf, -np.inf, np.nan] if kind == "f" else [0, np.iinfo(dtype).min, np.iinfo(dtype).max]
        np.copyto(values, rng.choice(np.array(odd, dtype), shape), where=rng.random(shape) < 3 / (9 + values.size**0.5))
    return values


@dataclass(frozen=True)
class Inexact:
    """A call whose last bits may differ from NumPy's: `function(*operands, **options)`."""

    function: str
    operands: tuple[str, ...]
    options: tuple[tuple[str, object], ...] = ()


@dataclass(frozen=True)
class Step:
    code: str
    result: str | None = None  # the variable that it makes or writes to
    inexact: Inexact | None = None
    numpy_code: str | None = None  # what NumPy runs instead
    raises: bool = False


@functools.lru_cache(4096)
def _compiled(code):
    return compile(code, "<program>", "exec")


class Scope(dict):
    """The variables of one run. `see(x)` reads an array, and `start(x, ...)` computes some without reading them."""

    def __init__(self, xp, arguments, **functions):
        super().__init__(np=np, xp=xp)
        self.restart(arguments, **functions)

    def restart(self, arguments, data=data, see=lambda array: None, start=lambda *arrays: None):
        for name in self.arrays():
            del self[name]
        self.update(zip(PARAMETERS, arguments, strict=True), data=data, see=see, start=start)

    def run(self, code):
        exec(_compiled(code), self)

    def arrays(self):
        return {name: value for name, value in self.items() if name[1:].isdigit()}


SCRIPT = """\
import contextlib, numpy as np, numfuse as nf
{data}
def program(xp, lazy, a, b, c, i, j):
    nf.config.lazy, seen, start = lazy, [], nf.eval
    see = lambda array: seen.append(nf.asnumpy(array))
{body}
    return seen

nf.config.threads, nf._core.settings.cpu_tier, nf._core.settings.device = {settings}
for arguments in {runs}:
    for got, want in zip(program(nf, {lazy}, *arguments), program({reference}, False, *arguments)):
        np.testing.assert_array_equal(got, want, strict=True)
"""


@dataclass(frozen=True)
class Program:
    steps: tuple[Step, ...]
    runs: tuple[tuple[int, ...], ...]  # values of the parameters
    threads: int

    def script(self, fused, tier, device):
        """Source that compares fused with unfused, or else unfused with NumPy."""
        lines = (f"with contextlib.suppress(Exception): {s.code}" if s.raises else s.code for s in self.steps)
        return SCRIPT.format(
            data=inspect.getsource(data),
            body="\n".join(f"    {line}" for line in lines),
            settings=f"{self.threads}, {tier!r}, {device!r}",
            runs=list(self.runs),
            lazy=fused,
            reference="nf" if fused else "np",
        )
