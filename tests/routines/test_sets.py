"""Sorts, partitions, distinct values and selections."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, for_dtypes, put
from support.cases import INPUTS, case, for_cases


@for_cases("""
    xp.unique(many), xp.unique(m), xp.unique(ints.T, True, True, True), xp.unique(none, True, True, True), xp.unique(3)
    xp.unique(holes, return_counts=True), xp.unique(holes, True, equal_nan=False), xp.unique(mask, return_inverse=True)
    xp.unique(z.round() + 0, return_counts=True), xp.unique(long.round(1) + 5, True, True), xp.unique(i, axis=0)
    xp.unique(points > 5, True, True, True, 0), xp.unique(ints[:2] // 4, axis=1)
    xp.unique(cube[:, :1, :2] // 6, axis=0)
    tuple(xp.unique_all(many)), xp.unique_counts(holes).counts, xp.unique_inverse(ints).inverse_indices
    xp.sort(xp.unique_values(many))
    xp.isin(ints.T, [1, -2]), xp.isin(i, j, invert=True), xp.isin(long, long[::7]), xp.isin(odd, odd), xp.isin(3, i)
    xp.isin(v, []), xp.isin(i, m.round()), xp.isin(z, z[:3]), xp.isin(i, [2], kind="table")
    xp.union1d(i, j), xp.intersect1d(i, j), xp.setdiff1d(ints, j), xp.setxor1d(i, j), xp.setxor1d(none, none)
    xp.intersect1d(ints, j, return_indices=True), xp.intersect1d(long, long[::3], True), xp.setdiff1d(v, v[9:], True)
    xp.lexsort((v, i)), xp.lexsort(ints[:3] // 3), xp.lexsort([m, ints > 0], 0), xp.lexsort((odd,))
""")
def test_sets_and_orders(agree, route, text):
    agree(*case(text))


def test_an_intersection_of_integers_that_round_to_one_float_ends_as_in_numpy(agree, refuse, route):
    def body(xp, first, second):
        return xp.intersect1d(first, second, return_indices=True)

    integers, floats = np.array([2**60, 2**60 + 1, 2**60 + 2]), np.array([1.0, 2.0**60])
    agree(body, integers, floats)
    refuse(body, floats, integers)


@for_dtypes(["bool", "uint8", "int64", "float32"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_descending_sort_is_stable_and_ends_with_nan(fallbacks, dtype, axis):
    values = (INPUTS["holes"].round() if dtype == "float32" else INPUTS["ints"]).astype(dtype)
    order = np.argsort(-values.astype(float), axis, stable=True)
    ordered = np.take_along_axis(values, order, axis)
    (x,) = put(values)
    assert_same([nf.sort(x, axis, descending=True), x.argsort(axis, descending=True)], [ordered, order])
    x.sort(axis, descending=True)
    assert_same(x, ordered)
    assert not fallbacks


@for_cases("""
    p = xp.partition(v, 7); p[7], xp.sort(p[:7]), xp.sort(p[8:])
    p = xp.argpartition(m, (2, -1), 0); p[2], p[-1], xp.sort(p[:2], 0)
    xp.partition(m, 5, None)[5], v.argpartition(-3)[-3]
    v.partition(4); fifth = v[4]; v.sort(); fifth
""")
def test_partitions(agree, route, text):
    agree(*case(text))


@for_cases("""
    xp.select([v < 0, w > 5], [v, i], -1), xp.select([m.T > 0], [1.5]), xp.select([mask, True], [half, 2], np.int8(1))
    xp.choose(i % 3, [v, w, 0]), (ints.T > 0).choose([1, 2.5]), xp.choose(ints, few, mode="wrap"), xp.choose(1, [3, 4])
    xp.choose(ints, [m, -m], mode="clip"), xp.choose(i * 0, [half]), xp.choose(mask, [v, 1], out=w)
    xp.piecewise(v, [v < 0, v > 2], [lambda x: -x, 5, xp.square]), xp.piecewise(i, i > 2, [lambda x, k: x / k], 2)
    xp.extract(ints > 0, m), xp.extract(i % 3, v)
    xp.putmask(v, mask, few), xp.putmask(m.T, ints.T > 0, 0), xp.putmask(i, v > 0, [1.5, 2]), xp.putmask(w, mask, v)
    xp.place(v, mask, few), xp.place(m.T, ints > 0, [1, 2, 3]), xp.place(i, v > 0, 0)
""")
def test_selections(agree, text):
    agree(*case(text))


@for_cases("""
    xp.unique(m, axis=2)
    xp.isin(v, w, kind="table")
    xp.lexsort((v, j))
    xp.partition(v, 600)
    xp.argpartition(v, 1.5)
    xp.select([v], [v])
    xp.select([mask], [v, w])
    xp.choose(i, [v, w])
    xp.piecewise(v, [mask], [1, 2, 3])
    xp.putmask(i, mask, v)
    xp.putmask(v, mask[:5], 0)
    xp.place(v, mask, [])
""")
def test_errors(refuse, route, text):
    refuse(*case(text))
