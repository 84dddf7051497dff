"""Folds over the sliding windows of an array, and over its blocks."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import for_dtypes, put, sample, whole
from support.engine import cpu_only, settings

pytestmark = cpu_only

WINDOWS = [(2, 2), (3, 3), (1, 9), (5, 11), (30, 11), (15, 15), (16, 16), (1, 70), (3, 70)]
for_windows = pytest.mark.parametrize("window", WINDOWS, ids=str)


def windows(xp, x, window):
    return xp.lib.stride_tricks.sliding_window_view(x, window)


def blocks(x, window):
    rows, columns = np.floor_divide(x.shape, window)
    return x[: rows * window[0], : columns * window[1]].reshape(rows, window[0], columns, window[1])


@for_dtypes(["bool", "uint8", "int32", "float16", "float32", "float64", "complex64"])
@for_windows
def test_windows_and_blocks_fold_as_in_numpy(agree, window, dtype):
    def body(xp, x):
        views = [
            (windows(xp, x, window), (2, 3)),
            (windows(xp, x, window)[::2, 1:], (2, 3)),
            (blocks(x, window), (1, 3)),
        ]
        return [(view.sum(axes), view.min(axes), view.max(axes)) for view, axes in views]

    agree(body, whole((61, 203), dtype))


@for_dtypes(["float32", "float64"])
@for_windows
def test_weighted_windows_sum_as_in_numpy(agree, window, dtype):
    def body(xp, x, weights):
        view = windows(xp, x, window)
        return (view * weights).sum((2, 3)), xp.einsum("ijkl,kl->ij", view, weights[::-1, ::-1])

    agree(body, whole((61, 203), dtype), whole(window, dtype, seed=1))


@for_dtypes(["float32", "float64"])
@for_windows
def test_a_sum_of_windows_has_the_same_bits_however_it_is_run(window, dtype):
    x, weights = put(sample((61, 403), dtype), sample(window, dtype, seed=1))

    def sums():
        view = windows(nf, x, window)
        totals = [view.sum((2, 3)), (view * weights).sum((2, 3)), blocks(x, window).sum((1, 3))]
        return [total.get().tobytes() for total in totals]

    want = sums()
    for changed in ({"lazy": False}, {"threads": 1}, {"threads": 5}):
        with settings(**changed):
            assert sums() == want


@pytest.mark.parametrize("window", [(3, 3), (5, 5), (11, 11), (17, 15), (50, 5), (700, 3)], ids=str)
def test_a_sum_of_blocks_has_an_error_of_numpys_size(window):
    values = sample((4, window[0], 500, window[1]))
    exact = values.sum((1, 3), "float64")
    ours, theirs = nf.array(values).sum((1, 3)).get(), values.sum((1, 3))
    assert np.std(ours - exact) <= 1.5 * np.std(theirs - exact)


def test_a_weighted_window_is_one_kernel_that_stores_only_its_result():
    x, weights = put(sample((200, 300)), sample((5, 5)))
    nf.eval(x, weights)
    with nf.profile() as profile:
        filtered = (windows(nf, x, (5, 5)) * weights).sum((2, 3))
        nf.eval(filtered)
    assert len(profile.kernels) == 1
    assert profile.peak_bytes < 2 * filtered.nbytes
