"""Reductions over any axes."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import COMPLEX, DTYPES, FLOATS, assert_same, for_dtypes, put, sample

AXES = [None, 0, 1, -1, (0, 2), (2, 1), ()]
RTOL = {"float16": 4e-3, "float32": 2e-6, "complex64": 2e-6}


@for_dtypes(DTYPES)
@pytest.mark.parametrize("shape", [(2, 3, 4), (5, 33, 7)])
@pytest.mark.parametrize("name", ["sum", "min", "max", "any", "all", "argmin", "argmax"])
def test_each_reduction_in_each_dtype(agree, name, shape, dtype):
    def body(xp, x):
        return [getattr(xp, name)(x, axis) for axis in (None, 1)]

    agree(body, sample(shape, dtype) if dtype == "bool" else (sample(shape, "int8") // 3).astype(dtype))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 4), (17, 3, 130), (1, 5000, 2)])
@pytest.mark.parametrize("name", ["sum", "prod", "max", "all", "mean"])
def test_any_axes_of_any_layout(agree, name, shape, keepdims):
    def body(xp, x):
        views = x, x.transpose(2, 0, 1)[::-1]
        return [getattr(view, name)(axis, keepdims=keepdims) for view in views for axis in AXES]

    agree(body, sample(shape, "int32") | (name == "prod"))


@for_dtypes(["bool", "int8", "uint64", *FLOATS, *COMPLEX])
@pytest.mark.parametrize("axis", [None, 1, (0, 2)])
def test_mean_variance_and_deviation(agree, axis, dtype):
    def body(xp, x):
        return x.mean(axis), xp.var(x, axis), x.std(axis, ddof=1, keepdims=True), xp.var(x, axis, correction=0.5)

    agree(body, sample((3, 9, 4), dtype), rtol=RTOL.get(dtype, 1e-14))


def test_variance_with_a_mean_a_mask_or_an_output(agree):
    def body(xp, x, out):
        given = x.var(1, mean=x.mean(1, keepdims=True)), xp.std(x, 1, where=x > 2), x.var(dtype="float32")
        return given, xp.std(x, axis=1, out=out) is out

    agree(body, sample((6, 40), "float64"), np.zeros(6, "float32"), rtol=2e-6)


def test_dtype_is_that_of_the_accumulator(agree, size):
    def body(xp, x):
        return x.sum(dtype="int8"), x.prod(dtype="uint16"), x.sum(dtype=bool), x.mean(dtype="float32"), x.sum(0, float)

    agree(body, sample(size, "int32") | 1)


@pytest.mark.parametrize(("dtype", "count"), [("int16", 2**16), ("uint16", 2**15), ("int8", 2**24), ("uint8", 2**23)])
@pytest.mark.parametrize("share", [0.499, 0.999, 1.01])
def test_a_sum_of_narrow_integers_never_wraps(agree, dtype, count, share):
    def body(xp, x):
        return x.sum(), x.mean(), x.sum(dtype="uint64"), x.sum(dtype=float, initial=0.5), x.sum(where=x != 0)

    limits = np.iinfo(dtype)
    agree(body, np.full(int(count * share), limits.min or limits.max, dtype))


@for_dtypes(["bool", "int8", "uint16", "float32"])
@pytest.mark.parametrize("shape", [(300, 20), (70, 2053), (3, 40, 130)])
def test_an_argmin_across_rows_takes_the_first_tie(agree, shape, dtype):
    def body(xp, x):
        return x.argmin(-2), xp.maximum(x, x[::-1]).argmax(-2, keepdims=True)

    agree(body, (sample(shape, "int8") % 3).astype(dtype))


def test_initial_values_and_masks(agree, size):
    def body(xp, x):
        return x.sum(initial=5), x.max(initial=99), x[:0].min(initial=3), x.sum(where=x > 4), x.all(where=x > 0)

    agree(body, sample(size, "int32"))


@pytest.mark.parametrize("name", ["sum", "prod", "any", "all"])
def test_reducing_nothing_gives_the_identity(agree, name):
    agree(lambda xp, x: [getattr(x, name)(axis) for axis in (None, 0, 1)], np.zeros((0, 100), "float32"))


def test_reducing_a_single_value(agree):
    agree(lambda xp, x: (x.sum(), x.max(), x.argmax(), x.var(), x[()].mean(), xp.sum(3), xp.amin([3, 2])), sample(()))


def test_ufuncs_reduce(agree, size):
    def body(xp, x):
        ufuncs = xp.add, xp.multiply, xp.maximum, xp.minimum, xp.logical_and, xp.logical_or
        return [(ufunc.reduce(x), ufunc.reduce(x, axis=1, keepdims=True)) for ufunc in ufuncs]

    agree(body, sample((2, size), "int16"))


def test_argmax_finds_the_first_nan(agree):
    def body(xp, x):
        return x.argmax(), x.argmin(), x.argmax(1), x.argmin(1, keepdims=True), x.argmax(0), x.max(1), x.min()

    values = sample((4, 3001)) - 5
    values[1, [1700, 2900]] = values[2, 3000] = values[3, [0, 1700]] = np.nan
    values[2, 0] = np.inf
    agree(body, values)


@pytest.mark.parametrize("shape", [(3, 5), (300, 500)])
def test_a_flat_argmin_counts_in_the_views_order_and_takes_the_first_tie(agree, shape):
    def body(xp, x):
        x *= x
        return x.T.argmin(), x.T.argmax(), x[::-1].T.argmin(), (-x.T).argmax()

    agree(body, sample(shape).round() - 4)


def test_a_long_float16_sum_does_not_stall(agree):
    def body(xp):
        quarters = xp.full((3, 8000), 0.25, dtype=xp.float16)
        return quarters[0].sum(), quarters.sum(axis=1), (quarters * 400).mean()

    agree(body)


def test_a_float16_sum_accumulates_in_float32_along_any_axis():
    assert_same(nf.full((8000, 3), 0.25, "float16").sum(axis=0), np.full(3, 2000, "float16"))


@pytest.mark.parametrize("values", [np.full(3_000_001, 0.1, "float32"), sample(3_000_001)], ids=["constant", "random"])
def test_a_long_sum_is_as_accurate_as_a_pairwise_one(values):
    (x,) = put(values)
    exact = values.sum(dtype="float64")
    # NumPy adds 16 terms in a row and the rest in pairs: at most one rounding for each, and for each level.
    assert abs(float(x.sum()) - exact) <= (16 + np.log2(values.size)) * np.finfo("float32").eps / 2 * exact


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("length", [5, 7, 12, 16])
def test_short_rows_are_folded_in_sequence(dtype, length):
    x = np.random.default_rng(0).standard_normal((1001, length)).astype(dtype)
    x[5, 3], x[40], x[1000, -1] = np.nan, -0.0, np.inf
    for name in ("add", "multiply", "maximum"):
        want = getattr(np, name).accumulate(x, axis=1)[:, -1] + (0.0 if name == "add" else -0.0)
        assert_same(getattr(nf, name).reduce(nf.array(x), axis=1), want)
