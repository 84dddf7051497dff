"""A fused function borrows NumPy's arrays, and gives NumPy's."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.fusing import counted


def assert_equal(got, want):
    assert type(got) is type(want)
    if isinstance(want, tuple | list):
        for one, other in zip(got, want, strict=True):
            assert_equal(one, other)
    else:
        np.testing.assert_array_equal(got, want, strict=True)


def update(x, y):
    before = x * 2
    x[1:] += x[:-1]
    y[...] = y[::-1] + x
    x -= 1
    return np.where(x > y, before, np.maximum(x, y)), np.sum(x), x[2:]


CHOICES = {
    "apart": lambda a, b: (a, b),
    "same": lambda a, b: (a, a),
    "overlapping": lambda a, b: (a[2:], a[:-2]),
    "interleaved": lambda a, b: (a[::2], a[1::2]),
    "reversed": lambda a, b: (a[::-1], a),
    "empty": lambda a, b: (a[:0], b[:0]),
}


@pytest.mark.parametrize("name", CHOICES)
def test_arguments_are_updated_in_place(name, size):
    fused, runs = counted(update)
    for seed in range(3):
        ours, theirs = ([sample(size, "int64", seed), sample(size, "int64", 9)] for _ in range(2))
        assert_equal(fused(*CHOICES[name](*ours)), update(*CHOICES[name](*theirs)))
        assert_equal(ours, theirs)
    assert len(runs) == 1


def test_nothing_is_copied_and_the_body_is_one_kernel():
    fused = nf.fuse(lambda x, y, scale: np.sqrt(x) * y + scale)
    x, y = sample(5000), sample(5000, seed=1)
    for scale in [1.0, 1.0, *range(20)]:
        with nf.profile() as profile:
            assert_equal(fused(x, y, scale), np.sqrt(x) * y + scale)
        assert (len(profile.kernels), profile.peak_bytes) == (1, x.nbytes)


def test_an_argument_that_is_returned_is_itself_and_a_view_shares_its_memory():
    fused = nf.fuse(lambda x: (x, x[1:]))
    for _ in range(3):
        x = sample(8)
        same, view = fused(x)
        assert same is x
        assert np.shares_memory(view, x)


def test_a_body_that_looks_at_values(size):
    def body(x):
        x += 1
        doubled = x * 2
        np.asarray(x)[0] = 0
        x += 1
        return doubled + x if x[1] > 5 else doubled

    fused = nf.fuse(body)
    for seed in range(6):
        ours, theirs = sample(size, seed=seed), sample(size, seed=seed)
        assert_equal((fused(ours), ours), (body(theirs), theirs))


def test_a_captured_array_that_is_also_an_argument(size):
    state = np.zeros(size)

    @nf.fuse
    def step(x):
        x += 1
        return x + state * 2

    for count in (1, 2, 3):
        assert_equal(step(np.zeros(size)), np.full(size, 2.0 * count - 1))
        assert_equal(step(state), np.full(size, 3.0 * count))


def test_changes_to_a_container_reach_the_caller():
    @nf.fuse
    def step(weights):
        weights["w"] = weights["w"] + 1

    weights = {"w": np.zeros(100), "b": (bias := np.ones(3))}
    for _ in range(5):
        step(weights)
    assert_equal(weights["w"], np.full(100, 5.0))
    assert weights["b"] is bias


def test_writes_before_an_error_are_done():
    @nf.fuse
    def step(x):
        x += 1
        raise KeyError

    x = np.zeros(5000)
    with pytest.raises(KeyError):
        step(x)
    assert_equal(x, np.ones(5000))


def test_a_read_only_array_is_not_written():
    x = sample(8)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        nf.fuse(lambda x: x.__iadd__(1))(x)


@pytest.mark.parametrize("make", [np.ma.array, lambda x: x.astype(object), lambda x: x.astype(">f4")])
def test_an_array_that_cannot_be_borrowed_is_passed_as_it_is(make):
    fused = nf.fuse(lambda x: x * 2)
    x = make(sample(8))
    for _ in range(3):
        x[0] += 1
        assert_equal(fused(x), x * 2)


def test_beside_one_of_ours_it_is_read_at_each_call():
    fused = nf.fuse(lambda x, y: x * y)
    (x,), y = put(sample(8)), sample(8, seed=1)
    for step in range(4):
        y[0] = step // 2
        assert_same(fused(x, y), sample(8) * y)
