"""Running folds, sorts and `nonzero`. The sizes lie on both sides of the blocks that each device works in."""

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from support.arrays import COMPLEX, DTYPES, FLOATS, assert_same, for_dtypes, put, sample
from support.engine import ON_CPU, cpu_only, needs_no_gpu, settings

SHAPES = [(1,), (65,), (1025,), (2049,), (140_001,), (3, 9001), (2100, 70), (70_000, 3), (5, 300, 7), (0, 4), (9, 1)]
EXACT_FOLDS = """subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin gcd lcm bitwise_and
    bitwise_or bitwise_xor left_shift right_shift logical_and logical_or logical_xor copysign nextafter heaviside
    equal less""".split()  # noqa: SIM905
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1.0, -1.0, 6e-8]


def scattered(shape, dtype):
    """Values from all over the dtype's range, with ties and special values among them."""
    rng = np.random.default_rng(1)
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype in COMPLEX:
        return scattered((*shape, 2), np.finfo(dtype).dtype.name).view(dtype)[..., 0]
    if dtype in FLOATS:
        values, common = rng.normal(0, 100, shape).astype(dtype), np.array(SPECIAL, dtype)
    else:
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        common = np.array([limits.min, limits.max, 0, 1, 2], dtype)
    return np.where(rng.random(shape) < 0.3, rng.choice(common, shape), values)


def layouts(x):
    return x, x.T, x[::-1, ::2], x.transpose(1, 0, 2), x[:, :1]


@for_dtypes(DTYPES)
def test_running_totals_have_numpys_dtypes_and_bits(agree, dtype):
    def body(xp, x):
        return x.cumsum(1), xp.cumsum(x[0]), xp.cumsum(x, -1, dtype), xp.add.accumulate(x)

    agree(body, sample((40, 6, 9), dtype))
    agree(lambda xp, x: x.cumprod(1), sample((40, 4), dtype), rtol=2e-6 if dtype in COMPLEX else 0)


@pytest.mark.parametrize("shape", [*SHAPES, (1_100_000,)], ids=str)
@for_dtypes(["int8", "int64", "float32", "complex128"])
def test_a_running_sum_goes_along_any_axis(agree, dtype, shape):
    whole_numbers = sample(shape, "int8").astype(dtype)
    agree(lambda xp, x: [x.cumsum(axis, dtype) for axis in range(x.ndim)], whole_numbers)


@pytest.mark.parametrize("shape", [(100_000,), (5000, 3)], ids=str)
@for_dtypes([*FLOATS, *COMPLEX])
def test_a_long_running_sum_errs_no_more_than_numpys(dtype, shape):
    x = sample(shape, dtype) / 100
    exact = x.cumsum(0, np.clongdouble)
    got = nf.array(x).cumsum(0).get()
    assert abs(got - exact).max() <= abs(x.cumsum(0) - exact).max()
    if ON_CPU:
        np.testing.assert_array_equal(got, x.cumsum(0))


@for_dtypes(FLOATS)
def test_a_running_product_stays_zero_before_large_factors(agree, dtype):
    factors = np.tile(np.array([2, -0.25, 2], dtype), 1000)
    agree(lambda xp, x, y: (x.cumprod(), y.cumprod()), np.arange(3000).astype(dtype), factors)


@pytest.mark.parametrize("name", EXACT_FOLDS)
@for_dtypes(["bool", "int16", "uint64", "float16", "float64"])
def test_every_ufunc_accumulates_or_refuses_as_in_numpy(agree, refuse, dtype, name):
    def body(xp, x):
        return getattr(xp, name).accumulate(x, axis=1), getattr(xp, name).accumulate(x)

    x = sample((50, 12), dtype) if dtype in FLOATS else scattered((1100, 70), dtype)
    try:
        with np.errstate(all="ignore"):
            body(np, x)
    except TypeError:
        refuse(body, x, words=name not in ("gcd", "lcm"))
    else:
        agree(body, x)


@for_dtypes(DTYPES)
def test_running_extremes_carry_a_nan_on(agree, dtype):
    x = sample(5000, dtype) + np.ones((), dtype)
    if dtype in FLOATS + COMPLEX:
        x[3000] = np.nan
    agree(lambda xp, x: (xp.maximum.accumulate(x), xp.fmin.accumulate(x)), x)


def test_inexact_ufuncs_accumulate(agree):
    agree(lambda xp, x: (xp.logaddexp.accumulate(x), xp.hypot.accumulate(x)), sample(3000, "float64"), rtol=1e-13)
    agree(lambda xp, x: xp.power.accumulate(x), np.array([-2, 3, 2, 1]))


def test_results_lie_in_memory_as_numpys_do(agree):
    def body(xp, x):
        return [
            (view.cumsum(axis), xp.sort(view, axis), view.argsort(axis, stable=True))
            for view in (*layouts(x), xp.broadcast_to(x[0], x.shape))
            for axis in (0, 1, -1, None)
        ]

    agree(body, sample((4, 6, 5), "int32"))


@for_dtypes(["int8", "int64", "float64"])
def test_out_takes_part_in_the_dtype_and_may_be_the_input(agree, dtype):
    def body(xp, x, out):
        xp.cumsum(x, 0, out=out[::-1])
        assert xp.maximum.accumulate(x, 1, out=(x,)) is x

    agree(body, sample((30, 20), "int8") * 9, np.zeros((30, 20), dtype))


@pytest.mark.parametrize("include_initial", [False, True])
def test_cumulative_functions_may_start_from_the_identity(agree, include_initial):
    def body(xp, x, out):
        assert xp.cumulative_sum(x, axis=-1, out=out, include_initial=include_initial) is out
        return (
            xp.cumulative_sum(x[0], include_initial=include_initial),
            xp.cumulative_prod(x, axis=0, dtype="float32", include_initial=include_initial),
        )

    agree(body, sample((5, 30), "uint8"), np.ones((5, 30 + include_initial)))


def test_an_array_with_no_axes_counts_as_a_vector(agree):
    def body(xp, x):
        return x.cumsum(), x.cumprod(0), x.argsort(), xp.sort(x, None), xp.flatnonzero(x), xp.argwhere(x)

    agree(body, np.array(3))


@pytest.mark.parametrize("shape", [(19,), (7, 100), (2048,), (2, 9001), (140_001,)], ids=str)
@for_dtypes(DTYPES)
def test_sorts_are_stable_with_nans_last(agree, dtype, shape):
    agree(lambda xp, x: (xp.sort(x, kind="stable"), xp.argsort(x, kind="stable")), scattered(shape, dtype))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sorts_go_along_any_axis(agree, shape):
    def body(xp, x):
        return [(xp.sort(x, axis, stable=True), x.argsort(axis, stable=True)) for axis in range(x.ndim)]

    agree(body, scattered(shape, "float32"))


@pytest.mark.parametrize("pattern", ["equal", "rising", "falling", "outlier", "clustered"])
def test_sorts_take_any_distribution(agree, pattern):
    ramp = np.arange(600_000)
    x = {
        "equal": ramp * 0,
        "rising": ramp,
        "falling": -ramp,
        "outlier": np.append(ramp * 7919 % 1000, 2**62),
        "clustered": (1 << ramp % 62) + ramp * 7919 % 50,
    }[pattern]
    agree(lambda xp, x: (xp.sort(x), x.argsort(stable=True)), x)


def test_the_method_sorts_a_view_in_place_after_its_readers(agree, size):
    def body(xp, x):
        before = x + 1
        assert x[::-2].sort(axis=0) is None
        return before

    agree(body, sample((size, 3)))


@pytest.mark.parametrize("density", [0, 0.001, 0.5, 1])
@pytest.mark.parametrize("length", [0, 1, 63, 64, 2048, 2049, 131_073, 2_200_000])
def test_nonzero_lists_positions_in_order(agree, length, density):
    agree(lambda xp, mask: mask.nonzero(), np.random.default_rng(0).random(length) < density)


@for_dtypes(DTYPES)
def test_nonzero_takes_any_dtype_and_layout(agree, dtype):
    def body(xp, x):
        found = [(xp.nonzero(view), xp.flatnonzero(view), xp.argwhere(view)) for view in layouts(x)]
        return found, xp.count_nonzero(x), xp.count_nonzero(x, (0, 2), keepdims=True), xp.argwhere(x[:, :0])

    agree(body, scattered((9, 30, 11), dtype))


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, x: x.cumsum(2),
        lambda xp, x: x.cumsum((0,)),
        lambda xp, x: x.cumsum(out=xp.zeros(5, int)),
        lambda xp, x: x.cumsum(0, out=x[:, :2]),
        lambda xp, x: x.cumsum(0, out=xp.broadcast_to(x, x.shape)),
        lambda xp, x: xp.add.accumulate(x[0, 0]),
        lambda xp, x: xp.add.accumulate(x, axis=None),
        lambda xp, x: xp.negative.accumulate(x),
        lambda xp, x: xp.divmod.accumulate(x),
        lambda xp, x: xp.power.accumulate(x - 5, out=x),
        lambda xp, x: xp.cumulative_sum(x),
        lambda xp, x: xp.sort(x[0, 0]),
        lambda xp, x: xp.sort(x, kind="bubble"),
        lambda xp, x: x.argsort(-3),
        lambda xp, x: x.sort(None),
        lambda xp, x: x.sort(kind="stable", stable=True),
        lambda xp, x: x.sort(order="name"),
        lambda xp, x: xp.broadcast_to(x, x.shape).sort(),
        lambda xp, x: xp.nonzero(x[0, 0, ...]),
    ],
)
def test_bad_arguments_raise_numpys_errors(refuse, body):
    refuse(body, sample((20, 5), "int64"))


@cpu_only
def test_threads_change_no_bit():
    (x,) = put(scattered((300_000,), "float64"))
    results = []
    for threads in (1, 7):
        with settings(threads=threads):
            rows = x.reshape(300, -1)
            results.append([each.get() for each in (x.argsort(), nf.sort(rows), rows.cumsum(0), *x.nonzero())])
    assert_same(put(*results[0]), results[1])


@needs_no_gpu
@for_dtypes(["bool", "int64", "float16", "complex128"])
def test_the_cuda_kernels_compile(dtype):
    (x,) = put(sample(3000, dtype))
    results = x.cumsum(dtype=dtype), x.cumprod(dtype=dtype), x.argsort(), nf.sort(x[:1000]), nf.flatnonzero(x)
    assert _core.compile_for_cuda(*results) >= len(results)
