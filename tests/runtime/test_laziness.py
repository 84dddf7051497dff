"""Deferring the work changes when it runs, and nothing else."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import settings


def test_nothing_runs_until_a_value_is_needed():
    (x,) = put(sample((100, 100)))
    with nf.profile() as profile:
        y = nf.exp(x).T[1:] / x.sum()
        y[0] += 1
        assert (y.shape, y.strides, y.dtype, len(y), np.ndim(y)) == ((99, 100), (4, 396), "float32", 99, 2)
        assert profile.kernels == []
        assert y[0, 0] > 1
    assert profile.kernels


def test_without_laziness_each_operation_runs_at_its_call():
    (x,) = put(sample(5000))
    with settings(lazy=False), nf.profile() as profile:
        y = x * 2 + 1
    assert [kernel.ops for kernel in profile.kernels] == [["multiply"], ["add"]]
    assert nf.explain(y).kernels == []


def test_a_result_ignores_later_writes_to_its_input(agree, size):
    def body(xp, x):
        before = x * 2
        x[::2] = 0
        nf.eval(x)
        return before

    agree(body, sample(size))


def test_a_write_through_a_view_reaches_a_pending_result(agree, size):
    def body(xp, x):
        y = x + 1
        z = y * 2
        y.reshape(2, -1).T[1] = -1
        return y, z

    agree(body, sample(size))


def test_numpy_operands_are_read_at_the_call(size):
    source = sample(size)
    result = nf.asarray(source) * 2 + source
    result[1:] -= source[:-1]
    want = source * 2 + source
    want[1:] -= source[:-1]
    source[:] = 0
    assert_same(result, want)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("shape", [(5, 7), (1000, 3), (301, 517), (5, 70_001)])
def test_looking_at_an_intermediate_changes_no_bit(shape, axis):
    x, y = put(sample(shape), sample(shape[1], seed=1))

    def run(look):
        terms = nf.sin(x) * y
        look(terms)
        total = terms.sum(axis, keepdims=True)
        look(total)
        return (terms / total).get()

    assert run(nf.eval).tobytes() == run(lambda _: None).tobytes()
