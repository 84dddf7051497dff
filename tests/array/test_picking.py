"""The functions that take index arrays, and the search that makes them."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import REALS, assert_same, for_dtypes, put, sample


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize(("mode", "scale"), [("raise", 1), ("wrap", 50), ("clip", 50)])
def test_take(agree, axis, mode, scale, size):
    def body(xp, x, index):
        out = xp.zeros_like(xp.take(x, index, axis, mode=mode))
        same = x.take(index, axis, out, mode) is out
        others = [xp.take(x.T[::-1], other, axis, mode=mode) for other in (index.T, 2, [], [True, False])]
        return out, same, others

    agree(body, sample((3, 4, size)), np.array([[0, -3, 2], [1, 1, -1]]) * scale)


@pytest.mark.parametrize("values", [7, [1, 2], [1, 2, 3, 4, 5], range(9), []])
@pytest.mark.parametrize(("mode", "scale"), [("raise", 1), ("wrap", 9001), ("clip", 9001)])
def test_put(agree, values, mode, scale, size):
    def body(xp, x, index):
        xp.put(x, index, values, mode)
        x.T[::-2].put(index[::-1], values, mode=mode)

    agree(body, sample((3, size)), np.array([0, -3, 11, 0, 5]) * scale)


def test_writing_to_flat(agree, size):
    def body(xp, x):
        x.T.flat[::5] = [1, 2]
        x.flat[[3, -1]] = -x[0, :2]
        x.flat[4] = 9

    agree(body, sample((3, size)))


@pytest.mark.parametrize("shape", [(2, 4, 5), (3, 1, 5), (1, 4, 1)])
def test_along_an_axis(agree, shape):
    axis = 0 if shape[0] == 2 else 1

    def body(xp, x, index):
        taken = xp.take_along_axis(x, index, axis), xp.take_along_axis(x, index.ravel(), None)
        xp.put_along_axis(x, index, taken[0] * 2, axis)
        xp.put_along_axis(x.T, index.T[:1], -1, 2 - axis)
        return taken

    agree(body, sample((3, 4, 5)), sample(shape, "int8") % 6 - 3)


def test_compress_and_where(agree, size):
    def body(xp, x):
        return xp.compress([0, 2, 1], x, axis=0), x.compress(x[0] > 5, 1), x.compress([True, True]), xp.where(x > 5)

    agree(body, sample((3, size)))


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, x: xp.take(x, [12]),
        lambda xp, x: xp.take(x, xp.array([1, -5]), axis=1),
        lambda xp, x: xp.take(x, [0], axis=2),
        lambda xp, x: xp.take(x[:0], [0], axis=0, mode="wrap"),
        lambda xp, x: xp.take(x, x),
        lambda xp, x: xp.take(x, [0], mode="other"),
        lambda xp, x: xp.take(x, [0], out=x),
        lambda xp, x: xp.put(x[:0], [0], 1),
        lambda xp, x: xp.put(x, [12], 1),
        lambda xp, x: xp.take_along_axis(x, xp.array([[4]]), 1),
        lambda xp, x: xp.take_along_axis(x, xp.array([[0], [0]]), 1),
        lambda xp, x: xp.put_along_axis(x, xp.array([0]), 1, 1),
        lambda xp, x: xp.compress([[True]], x),
        lambda xp, x: xp.compress([0, 0, 0, 1], x, 0),
        lambda xp, x: xp.searchsorted(x, 1),
        lambda xp, x: xp.searchsorted(x[0], 1, sorter=[0, 9, 9, 9]),
        lambda xp, x: xp.bincount(xp.array([1, -1])),
        lambda xp, x: xp.bincount([1, 2], x[0]),
        lambda xp, x: xp.bincount([1], minlength=-1),
    ],
)
def test_bad_arguments(refuse, body):
    refuse(body, sample((3, 4)))


@for_dtypes(REALS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(agree, dtype, side, size):
    def body(xp, table, values):
        parts = [table[:count].searchsorted(values.T, side) for count in (0, 1, 2, 7)]
        return parts, xp.searchsorted(table[::2], values, side), xp.searchsorted(table, 3, side=side)

    agree(body, np.sort(sample(size, dtype)), sample((30, 4), dtype))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_puts_nans_last_and_follows_a_sorter(agree, side):
    table = np.array([np.nan, 2, -np.inf, 0.0, -0.0, np.nan, np.inf, 0.1, 2], "float32")

    def body(xp, table, order):
        return [xp.searchsorted(table, values, side, order) for values in (table, 0.1, np.nan, [1, 2])]

    agree(body, table, np.argsort(table))


def test_a_search_fuses():
    table, values = put(np.arange(100.0), sample(5000, "float64"))
    result = nf.searchsorted(table, values * 2) + 1
    assert [kernel.kind for kernel in nf.explain(result).kernels] == ["map"]
    assert_same(result, np.searchsorted(np.arange(100.0), sample(5000, "float64") * 2) + 1)


@for_dtypes(["bool", "int8", "uint16", "int64", "uint64"])
def test_bincount(agree, dtype, size):
    def body(xp, bins, weights):
        counts = xp.bincount(bins), xp.bincount(bins[::-2], minlength=30), xp.bincount(bins[:0], minlength=2)
        return counts, xp.bincount(bins[:1000], weights[:1000] / 3), xp.bincount(bins, weights.astype("int8"), 3)

    agree(body, sample(size, dtype), sample(size, seed=1))
