"""Writes random programs. Variables named `v` are the library's under test, and those named `h` are NumPy's."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from support.arrays import DTYPES

from .expressions import OPERATORS, Rejected, room
from .gradients import Gradients
from .oracle import numpy
from .program import ERRORS, Inexact, Program, Scope, Setup, Step
from .table import ROWS

EXTENTS = [1, 2, 3, 3, 4, 5, 16, 17, 33, 64, 65, 128, 257, 513, 1000, 1024, 4096, 5001, 70_001, 300_007]
REDUCTIONS = ["sum"] * 6 + ["max", "min", "mean"] * 2 + ["prod", "var", "any", "all", "argmin", "argmax"]
MATH = ["exp", "log", "tanh", "sin", "cos", "exp", "tanh", "arctan", "log1p", "cbrt"]
LIMITS = [60, 1200, 20_000, 310_000]  # of the product of a program's three extents


@dataclass(frozen=True)
class Mix:
    """How often programs are long, large, and run in the costly ways."""

    lengths: tuple[int, ...]  # of lines, before those that read the results
    limits: tuple[float, ...]  # a weight for each of `LIMITS`
    second_sizes: float  # the share that runs again with other sizes


LONG = Mix(lengths=(4, 8, 12, 16, 24), limits=(1, 4, 4, 1), second_sizes=1)
SHORT = Mix(
    lengths=(3,) * 16 + (4,) * 16 + (6,) * 10 + (8,) * 5 + (12, 12, 24), limits=(20, 52, 25, 3), second_sizes=0.2
)


def choose_arguments(rng, limit):
    """Values for the parameters, and others that are often similar enough to meet the same plans."""
    extents = []
    for _ in range(3):
        fitting = [extent for extent in EXTENTS if extent * math.prod(extents) <= limit]
        extents.append(rng.choice(fitting[-5:] if len(extents) == 1 else fitting))
    extents[:2] = rng.sample(extents[:2], 2)
    others = [rng.choice([n - 1, n + 1, n - 8, n // 2, n]) if n > 16 else n + (rng.random() < 0.15) for n in extents]
    runs = [[*values, rng.randint(1, 2), rng.choice([1, 1, 2, 3, 4, 16])] for values in (extents, others)]
    if rng.random() < 0.08:
        runs[1][rng.randrange(3)] = rng.randint(0, 1)
    return tuple(map(tuple, runs))


class Writer(Gradients):
    """Each method in `WEIGHTS` proposes the next line."""

    made = 0
    rows = ROWS

    def new(self, code, inexact=None, prefix="v"):
        name = f"{prefix}{self.made}"
        return Step(f"{name} = {code}", name, inexact)

    def shape(self):
        if self.scopes[0].arrays() and self.chance(0.6):
            return f"{self.variable()}.shape" + self.rng.choice(["", "", "", "", "[1:]", "[:-1] + (1,)", "[::-1]"])
        shape = self.rng.choice(["a, b"] * 5 + ["a, b, c", "c, a, b", "a * b,", "a * b,", "a,", "b, a", "a, a", "b, b"])
        shape = self.rng.choice([shape] * 8 + ["a, 1, c", "b, 3", "2, a, 3, c", "a, 2, b"])
        if max(room(scope.value(shape)) for scope in self.scopes) > self.limit:
            raise Rejected
        return f"({shape})"

    def data(self):
        return f"data({self.shape()}, {self.dtype()!r}, {self.made}{', True' if self.chance(0.15) else ''})"

    def create(self):
        if self.chance(0.75):
            order = ", order='F'" if self.chance(0.15) else ""
            return self.new(f"xp.array({self.data()}{order})")
        shape, dtype = self.shape(), self.dtype()
        count = f"xp.arange(np.prod({shape}, dtype=int)).reshape({shape})"
        return self.new(self.rng.choice([f"xp.zeros({shape}, {dtype!r})", f"xp.full({shape}, 3, {dtype!r})", count]))

    def make_view(self):
        return self.new(self.view(self.array()))

    def reinterpret(self):
        # Only 0 and 1 are valid bytes for a bool.
        source = self.variable(lambda value: value.ndim and value.dtype != bool and not np.isnan(value).any())
        same_size = [dtype for dtype in DTYPES[1:] if np.dtype(dtype).itemsize == self.value(source).itemsize]
        return self.new(f"{source}.view({self.rng.choice(same_size if self.chance(0.5) else DTYPES[1:])!r})")

    def compute(self):
        source = self.small_view(self.array()) if self.chance(0.25) else self.variable()
        if self.chance(0.07):
            return self.new(f"{source}.copy({self.rng.choice('CFK')!r})")
        return self.new(self.map(source, self.rng.choice([1, 1, 2, 3])))

    def stencil(self):
        source = self.array(1)
        first, second = self.key_pair(self.value(source).ndim)
        return self.new(self.binary(f"{source}[{first}]", f"{self.same_shape(source)}[{second}]"))

    def pairs(self):
        source = self.array(1)
        return self.new(self.binary(f"{source}[:, None]", f"{source}[None, :{self.rng.choice(['', '3', '17'])}]"))

    def compute_inexactly(self):
        source = self.variable(lambda value: value.dtype.kind in "fc")
        if self.kind(source) == "f" and self.chance(0.65):
            name, operands = self.rng.choice(MATH), (source,)
        else:
            operands = (source, self.same_shape(source) if self.chance(0.7) else self.number("f"))
            name = "multiply" if self.kind(*operands) == "c" else self.rng.choice(["maximum", "minimum", "hypot"])
        named = tuple(zip("xy", operands, strict=False))
        rule = "zeros" if name in ("maximum", "minimum") else "ulps"
        formula = f"xp.{name}({', '.join(letter for letter, _ in named)})"
        return self.new(f"xp.{name}({', '.join(operands)})", Inexact(rule, formula, named))

    def reduce(self):
        source = self.variable(lambda value: value.ndim)
        source = self.rng.choice([source] * 3 + [self.small_view(source), self.map(source, 1)])
        ndim, kind = self.value(source).ndim, self.kind(source)
        name = self.rng.choice(REDUCTIONS)
        axes = [None, -1, -1, 0, self.rng.randrange(max(ndim, 1))]
        if not name.startswith("arg"):
            axes.append(tuple(self.rng.sample(range(ndim), self.rng.randint(min(ndim, 1), ndim))))
        options = {"axis": self.rng.choice(axes), "keepdims": self.chance(0.6)}
        if kind == "c" and ("min" in name or "max" in name):
            raise Rejected  # NumPy's choice among complex NaNs depends on its order
        text = ", ".join(f"{key}={value}" for key, value in options.items())
        if name == "sum" and kind != "c" and self.chance(0.15):
            text += ", dtype='float64'" if kind == "f" else f", dtype={self.rng.choice(['int8', 'uint32'])!r}"
        exact = name in ("any", "all", "argmin", "argmax") or (kind in "biu" and name not in ("mean", "var"))
        inexact = Inexact("zeros" if name in ("min", "max") else name, "", (("x", source),), (*options.items(),))
        return self.new(f"{source}.{name}({text})", None if exact else inexact)

    def call_any(self):
        return self.call(self.rng.choice(self.rows))

    def join(self):
        source = self.array(1)
        axis, stacked = self.rng.randrange(self.value(source).ndim), self.chance(0.3)
        pieces = [source, *(self.same_shape(source) for _ in range(self.rng.choice([1, 1, 2, 4])))]
        if not stacked:
            cuts = self.rng.choices([":", ":", "i:", ":i", "::-1", "::2", ":0", "-j:"], k=len(pieces))
            pieces = [f"{piece}[{':, ' * axis}{cut}]" for piece, cut in zip(pieces, cuts, strict=True)]
        pieces = [self.map(piece, self.chance(0.3), within=True) for piece in pieces]
        return self.new(f"xp.{'stack' if stacked else 'concatenate'}([{', '.join(pieces)}], axis={axis})")

    def target_and_source(self):
        """A variable, a key into it, and something that fits there and often overlaps it."""
        name = self.array()
        ndim = self.value(name).ndim
        if ndim and self.chance(0.5):
            key, other = self.key_pair(ndim)
            source = f"{name if self.chance(0.6) else self.same_shape(name)}[{other}]"
        else:
            key = "..." if self.chance(0.5) else self.key(ndim)
            source = self.operand(f"{name}[{key}]", within=True)
        if source[0] == "v":
            source = self.map(source, self.rng.choice([0, 0, 1, 2]), within=True)
        return name, key, source

    def assign(self):
        name, key, source = self.target_and_source()
        dtype = self.value(name).dtype
        if source[0] in "vxh(" and not np.can_cast(self.value(source).dtype, dtype, "safe"):
            source = self.cast(source, dtype.name)
        if source[0] == "-" and dtype.kind == "u":
            raise Rejected
        return Step(f"{name}[{key}] = {source}", name, numpy_code=f"{name}[{key}] = xp.apart({source})")

    def update(self):
        name, key, source = self.target_and_source()
        target, dtype = f"{name}[{key}]", self.value(name).dtype
        if not isinstance(self.value(target), np.ndarray):
            raise Rejected
        if source[0] in "vxh(" and not np.can_cast(self.value(source).dtype, dtype, "same_kind") and self.chance(0.9):
            source = self.cast(source, dtype.name)
        target = name if key == "..." else target
        first = target if self.chance(0.7) else self.partner(target, within=True)
        function = self.binary_name(first, source)
        if first == target and function in OPERATORS and self.chance(0.8):
            return Step(f"{target} {OPERATORS[function]}= {source}", name)
        return Step(f"xp.{function}({first}, {source}, out={target})", name)

    def gather(self):
        return self.new(self.picked())

    def add_up(self):
        table, arguments = self.totals()
        return self.new(f"{table}; xp.add.at(v{self.made}, {arguments})")

    def use_numpy(self):
        if self.chance(0.4):
            return self.new(self.data(), prefix="h")
        name = self.variable(lambda value: value.flags.writeable, prefix="h")
        return Step(f"{name}[{self.key(self.value(name).ndim)}] = {self.rng.randrange(9)}", name)

    def share(self):
        if self.chance(0.6):
            return self.new(f"np.asarray({self.array()})", prefix="h")
        return self.new(f"xp.asarray({self.variable(prefix='h')}, copy=False)")

    def drop(self):
        names = list(self.scopes[0].arrays())
        if len(names) < 3:
            raise Rejected
        return Step(f"del {self.rng.choice(names[:-1])}")

    def read(self):
        name = self.variable()
        element = f"{name}[{', '.join(self.rng.choices(['0', '-1', 'i'], k=self.value(name).ndim)) or '()'}]"
        reads = [
            f"see({name})",
            f"see({self.small_view(name)})",
            f"see({element})",
            f"start({name}, {self.variable()})",
        ]
        return Step(self.rng.choice(reads))

    def attempt(self, step):
        """Runs the step in each scope, and undoes what it defined unless it is good in all."""
        name = step.result if step.result not in self.scopes[0] else None
        try:
            for scope in self.scopes:
                scope.run(step.numpy_code or step.code)
            if name and any(room(scope[name].shape) > self.limit or scope[name].ndim > 5 for scope in self.scopes):
                raise Rejected
        except (Rejected, *ERRORS):
            for scope in self.scopes:
                scope.pop(name, None)
            raise


WEIGHTS = {
    Writer.create: 2,
    Writer.make_view: 4,
    Writer.reinterpret: 1,
    Writer.compute: 7,
    Writer.stencil: 2,
    Writer.pairs: 0.7,
    Writer.compute_inexactly: 2,
    Writer.reduce: 5,
    Writer.call_any: 16,
    Writer.differentiate: 1.2,
    Writer.join: 1.5,
    Writer.assign: 4,
    Writer.update: 5,
    Writer.gather: 4,
    Writer.assign_picked: 3,
    Writer.scatter: 3,
    Writer.add_up: 1,
    Writer.use_numpy: 1,
    Writer.share: 0.7,
    Writer.drop: 5,
    Writer.read: 2,
}


def write_steps(writer, share, lengths):
    rng = writer.rng
    # Each program leaves out some kinds of line, and so has more of the others.
    kinds = [kind for kind in WEIGHTS if rng.random() < 0.75 and (share or kind is not Writer.share)] or [Writer.read]
    length = rng.choice(lengths)
    if writer.rows is not ROWS:
        kinds, length = [Writer.create, Writer.compute, Writer.call_any], 5
    weights = [WEIGHTS[kind] for kind in kinds]
    for _ in range(5 * length):
        (kind,) = rng.choices(kinds, weights) if writer.made else [Writer.create]
        step = None
        try:
            step = kind(writer)
            writer.attempt(step)
        except Rejected:
            continue
        except ERRORS:
            # A few calls and writes that fail stay in: they must fail in numfuse too, and change nothing.
            if not (step and kind in (Writer.assign, Writer.update, Writer.call_any) and rng.random() < 0.2):
                continue
        writer.made += 1
        yield step
        if writer.made == length:
            break


def write_ending(rng, names):
    """Drops some variables and reads the others, at once or one by one."""
    kept = [name for name in names if name == names[-1] or rng.random() < 0.6]
    yield from (Step(f"del {name}") for name in names if name not in kept)
    if rng.random() < 0.5:
        yield Step(f"start({', '.join(kept)})")
    yield from (Step(f"see({name})") for name in rng.sample(kept, len(kept)))


def generate(rng, share, row=None, mix=LONG):
    """A program, which is short and calls the `row` if given one. Only the CPU can `share` memory with NumPy."""
    (limit,) = rng.choices(LIMITS, (*mix.limits[:-1], 0) if row else mix.limits)
    runs = choose_arguments(rng, limit)
    if mix.second_sizes < 1 and rng.random() >= mix.second_sizes:
        runs = (rng.choice(runs),)
    writer = Writer(rng, [Scope(numpy, arguments) for arguments in runs], 2 * max(limit, 600))
    writer.rows = [row] if row else ROWS
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        steps = [*write_steps(writer, share, mix.lengths)]
    ending = write_ending(rng, list(writer.scopes[0].arrays()))
    setup = Setup(rng.choice([1, 2, 3, 5]), plans_small_arrays=rng.random() < 0.5, composes=rng.random() < 0.5)
    return Program((*steps, *ending), runs, setup)
