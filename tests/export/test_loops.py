"""Exported maps, folds, gathers and scatters give NumPy's results."""

import re
from pathlib import Path

import numpy as np

import numfuse as nf
from numfuse._export import headers
from support.arrays import DTYPES, sample, whole
from support.commands import output
from support.exporting import Cases, build, call

case = Cases()
TABLE = sample((50, 7))
SPECIAL = np.array([0.0, -0.0, np.nan, np.inf, -np.inf, 1e-45, -2.5], "float32")


@case(sample((5, 37)), sample(37, seed=1), sample((5, 1), "float64"))
def rounding(xp, a, b, c):
    return a * b + a, xp.sqrt(a) / (b - 0.1) + c


@case(SPECIAL, sample(7, "int64"), sample(7, "float16"), sample(7, "complex64"), sample(7, "uint64"))
def numbers(xp, x, i, h, z, u):
    return (
        xp.where(x > 0, np.float32(1e-45), xp.where(x == 0, -np.inf, np.float32(np.nan))),
        xp.maximum(-i, np.iinfo("int64").min) * -3,
        h * 0.1 + h,
        z + (1 - 2j),
        u ^ np.uint64(2**64 - 1),
        ~(x > 1) | True,
    )


@case(*[sample(3, dtype) for dtype in DTYPES])
def dtypes(xp, *arrays):
    return [one + one[::-1] for one in arrays]


@case(sample((6, 8)), sample(5, "complex64"), sample(17, "uint8"))
def views(xp, x, z, b):
    y = x * 2
    return x, y, y, y.T, x[::-2, 1:], x.view("int32") + 1, z.imag, b[1:].view("int32") + 1, x[:0], x[2, 3]


@case(sample((530, 20)), sample((20, 530), seed=1))
def transposes(xp, x, y):
    return x.T + y, y.T.copy()


@case(sample((4, 6)))
def joins(xp, x):
    return xp.concatenate([x, x[::-1] + 1], axis=1), xp.pad(x, 2), xp.arange(6) * x, xp.ones(3), xp.asarray(TABLE) * 2


@case(sample((9, 9)))
def writes(xp, x):
    y = xp.empty((3, 9), "float32")
    y[0], y[1:] = x[4], 2
    y[2, 3] = x[0, 0]
    x[1:-1, 1:-1] = (x[2:, 1:-1] + x[:-2, 1:-1]) / 2
    x[1:] += x[:-1]
    return x, y


@case(sample((3, 100)), sample((40, 300)), rtol=2e-5)
def stages(xp, x, y):
    def softmax(x, axis):
        e = xp.exp(x - x.max(axis, keepdims=True))
        return e / e.sum(axis, keepdims=True)

    return softmax(x, 1), softmax(y, 0), y / y.std(axis=1, keepdims=True), y / xp.sqrt(y.var(axis=0))


@case(whole((6, 20, 35), "float32"), whole((300, 3), "int16"), whole((4, 70), "bool"), whole(40, "complex64"))
def folds(xp, x, i, b, z):
    sums = [x.sum(axes) for axes in (None, 0, 1, 2, (0, 2))]
    return *sums, x[..., :9].prod(2), i.sum(0), i.min(1), b.any(1), b.all(0), z.sum(), x.argmax(2), x.argmin(0)


@case(np.full(1 << 20, 0.1, "float32"), SPECIAL.repeat(20).reshape(7, 20), rtol=3e-7)
def long_folds(xp, x, special):
    return x.sum(), special.max(1), special.min(0)


@case(np.array([[3, -1], [49, -50]], "int32"), sample((4, 5)), sample(9))
def gathers(xp, ids, x, sought):
    table = xp.asarray(TABLE)
    return table[ids], x[:, ids % 5], x[[3, 0], [1, 1]], xp.searchsorted(xp.arange(10.0), sought)


@case(np.array([2, -1, 2, 0], "int8"), sample((4, 3)), sample((5, 3), "float64"))
def scatters(xp, ids, values, table):
    sums, counts, put = table.copy(), xp.zeros(5, "int32"), table.T.copy()
    xp.add.at(sums, ids, values)
    xp.add.at(counts, ids, 1)
    put[:, ids] = values.T
    return sums, counts, put


@case(whole((3, 5, 4), "int32"), np.tile(SPECIAL, (2, 3)), whole(9, "complex64"), whole(9, "bool"))
def lines(xp, i, x, z, b):
    scans = i.cumsum(1), xp.maximum.accumulate(x, 1)
    return *scans, xp.sort(x), xp.argsort(x, stable=True), xp.argsort(i, 1, stable=True), xp.sort(z), xp.sort(b)


@case(sample((1, 40)), sample((40, 1)), rtol=1e-5)
def vectors_times_matrices(xp, row, column):
    weights = xp.asarray(sample((40, 300)))
    return row @ weights, weights.T.copy() @ column


def test_results_are_numpys(tmp_path):
    case.check(build(case.export(tmp_path)) / "cases")


def test_every_op_comes_with_its_definition(tmp_path):
    """A project gets only the headers that it needs, and for each op those must be enough."""
    table = (Path(__file__).parents[2] / "src/ops/table.inc").read_text()
    ops = re.findall(r"^NUMFUSE_OP\((\w+),", table, re.M)
    assert len(ops) > 90
    assert [op for op in ops if not headers.defining_ops(f"op::{op}(v0)")] == []
    project = nf.export(lambda x: x + 1, (TABLE,), tmp_path)
    written = {path.name for path in project.rglob("*.*")}
    assert "arithmetic.h" in written
    assert not written & {"routines.cpp", "product.h", "sort.h", "functions.h", "complex_powers.h", "indices.h"}


def test_complex_overloads_are_found(tmp_path):
    project = nf.export(lambda z: nf.arcsin(nf.exp(z)) ** z / nf.sqrt(z), (sample(3, "complex64"),), tmp_path)
    output(call("c++", "-std=c++17", "-fsyntax-only", f"-I{project / 'src'}", project / "src/loops.cpp"))
