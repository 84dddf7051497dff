"""Sliding products and interpolation, on arrays so large that the CPU does not leave them to NumPy."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import for_dtypes, put, sample, whole
from support.engine import cpu_only

MODES = ("full", "same", "valid")


@for_dtypes(["bool", "int8", "int64", "float16", "float32", "complex128"])
@pytest.mark.parametrize(("length", "taps"), [(1_100_000, 1), (600_000, 2), (40_000, 32), (40_000, 33), (12_000, 300)])
def test_sliding_products(agree, route, dtype, length, taps):
    def body(xp, x, k):
        return [(xp.convolve(x, k, mode), xp.correlate(k, x, mode)) for mode in MODES]

    signal, kernel = whole(length, dtype), whole(taps, dtype, seed=1)
    agree(body, signal + 4 if dtype == "complex128" else signal, kernel)


@pytest.mark.parametrize("taps", [6, 50])
def test_an_infinite_tap_meets_nothing_beyond_the_ends(agree, route, taps):
    kernel = whole(taps)
    kernel[[0, -1]] = np.inf
    agree(lambda xp, x, k: [xp.convolve(x, k, mode) for mode in MODES], whole(200_000), kernel)


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("taps", [7, 16, 32, 300])
def test_the_error_is_numpys_or_half_a_unit(route, dtype, taps):
    x, k = sample(150_000 if taps < 300 else 5000, dtype), sample(taps, dtype, seed=1)
    exact = np.convolve(x.astype(np.longdouble), k, "valid")
    ours, theirs = (
        np.std(each / exact) for each in (nf.convolve(*put(x, k), "valid").get(), np.convolve(x, k, "valid"))
    )
    assert ours <= max(theirs, np.finfo(dtype).eps / 2)


@pytest.mark.parametrize("taps", [7, 31])
def test_a_filter_is_one_kernel_and_stores_no_windows(taps):
    x, k = put(sample(200_000), sample(taps))
    with nf.profile() as recording:
        nf.eval(nf.convolve(x, k, "valid"))
    assert len(recording.kernels) == 1
    assert recording.peak_bytes < 1.5 * x.nbytes


@pytest.mark.parametrize("knots", [np.sort(sample(500, "float64")), np.sort(sample(500, "int8")), np.arange(9.0)])
def test_interpolation_at_scattered_points(agree, knots):
    def body(xp, x, knots, heights):
        return (
            xp.interp(x, knots, heights),
            xp.interp(x.T, knots, heights, -1, 2),
            xp.interp(x, knots, heights, period=11),
        )

    points = sample((300, 200), "float64", seed=1) * 1.2 - 1
    points[0, :5] = np.nan, np.inf, -np.inf, knots[0], knots[-1]
    agree(body, points, knots, np.floor(knots) ** 2 + 1)


@cpu_only  # NumPy's answer is an accident of its search.
def test_knots_out_of_order_give_numpys_answer(agree):
    agree(lambda xp, *arrays: xp.interp(*arrays), sample(50_000), sample(500, seed=1), sample(500, seed=2))


def test_interpolation_at_scattered_points_is_recorded():
    x, knots = put(sample(50_000), np.arange(0, 10, 0.01))
    assert nf.explain(nf.interp(x, knots, knots)).kernels
