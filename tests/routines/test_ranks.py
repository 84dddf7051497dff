"""Medians and quantiles of arrays that are large enough for selection, or for a sorting network."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import FLOATS, INTEGERS, assert_same, for_dtypes, put, sample
from support.engine import cpu_only, settings

RNG = np.random.default_rng(0)
LONG = 300_001  # Threads share such a line.
NORMAL = RNG.standard_normal(LONG)
SPREADS = {
    "normal": NORMAL,
    "ascending": np.sort(NORMAL),
    "constant": np.full(LONG, 2.5),
    "few_values": np.ceil(NORMAL) + 0.5,
    "close": 1 + np.abs(NORMAL) * 1e-13,
    "all_exponents": np.ldexp(NORMAL, RNG.integers(-1000, 1000, LONG)),
    "one_outlier": np.append(1 + NORMAL[1:] * 1e-9, 1e300),
    "infinities": np.where(np.abs(NORMAL) > 2, NORMAL * np.inf, NORMAL),
}


def quantiles(xp, x, axis=None):
    return xp.median(x, axis), xp.quantile(x, [1, 0.3, 0, 0.3, 0.999], axis, method="lower")


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_line(agree, spread, threads):
    with settings(threads=threads):
        agree(quantiles, SPREADS[spread])


@for_dtypes(INTEGERS)
def test_integers_over_their_whole_range(agree, dtype):
    limits = np.iinfo(dtype)
    agree(quantiles, np.random.default_rng(1).integers(limits.min, limits.max, 50_000, dtype, endpoint=True))


@for_dtypes(FLOATS)
@pytest.mark.parametrize("shape", [(1500, 26), (300, 128), (300, 129), (40, 1000), (2, 140_000)])
def test_a_nan_spreads_to_its_line_alone(agree, dtype, shape):
    x = sample(shape, dtype) + 1
    x[1, 7] = np.nan
    agree(lambda xp, x: (quantiles(xp, x, 1), quantiles(xp, x.T.copy(), 0), xp.percentile(x, [5, 50], 1)), x)


def test_each_line_skips_its_own_nans(agree):
    x = np.where(sample((70, 700), seed=1) < np.arange(70)[:, None] / 8, np.nan, sample((70, 700), "float64"))
    agree(lambda xp, x: (xp.nanmedian(x, 1), xp.nanpercentile(x, [20, 90], 1), xp.nanmedian(x)), x)


def test_a_zero_has_the_sign_that_the_sort_gives_it():
    x = NORMAL * (np.abs(NORMAL) > 1) * np.random.default_rng(2).choice([-1, 1], LONG)
    fractions = np.linspace(0, 1, 101)
    want = np.sort(x, stable=True)[np.floor(fractions * (LONG - 1)).astype(int)]
    assert len(set(np.signbit(want[want == 0]))) == 2
    assert_same(nf.quantile(*put(x), fractions, method="lower"), want)


@pytest.mark.parametrize("length", range(1, 27))
def test_the_median_of_a_few_images(agree, length):
    x = sample((length, 190, 180))
    x[length // 3, 5, 5] = np.nan
    agree(lambda xp, x, bytes: (xp.median(x, 0), xp.median(bytes, 0, keepdims=True)), x, (x > 5).view("uint8"))


@pytest.mark.parametrize("window", [(3, 3), (2, 4)])
def test_a_median_filter_is_one_kernel(agree, window):
    def body(xp, x):
        return xp.median(xp.lib.stride_tricks.sliding_window_view(x, window), (2, 3))

    agree(body, sample((100, 120)))
    assert len(nf.explain(body(nf, *put(sample((100, 120))))).kernels) == 1


@cpu_only
def test_a_long_median_sorts_nothing():
    (x,) = put(NORMAL)
    with nf.profile() as recording:
        nf.eval(nf.median(x))
    ops = [op for kernel in recording.kernels for op in kernel.ops]
    assert "select_ranks" in ops
    assert "sort" not in ops


@pytest.mark.parametrize("shape", [(5, 8000), (201, 200)])
def test_the_gradient_goes_to_the_middle_element(shape):
    x = sample(shape, "float64")
    assert_same(nf.grad(lambda x: nf.median(x, 0).sum())(*put(x)), 1.0 * (x == np.median(x, 0)))


def test_a_replay_selects_from_its_own_arguments():
    fused = nf.fuse(lambda x: quantiles(nf, x))
    for x in (NORMAL, NORMAL + 1, NORMAL * 3):
        assert_same(fused(*put(x)), quantiles(np, x))
