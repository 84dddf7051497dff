"""Programs whose parts fuse in different ways give NumPy's results."""

import itertools

import numpy as np
import pytest

from plan.bodies import AROUND_A_SUM, forces_and_energy
from support.arrays import DTYPES, REALS, for_dtypes, sample, whole


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 1)])
@pytest.mark.parametrize("shape", [(3, 4), (300, 300)])
@pytest.mark.parametrize("name", AROUND_A_SUM)
def test_maps_around_a_sum(agree, refuse, name, shape, axis):
    def body(xp, x, y):
        return AROUND_A_SUM[name].body(xp, x, y, axis)

    inputs = [sample(shape, "int64", seed) for seed in (0, 1)]
    if shape == (3, 4) and axis in (1, -1) and AROUND_A_SUM[name].broadcasts_the_sum:
        refuse(lambda xp, x, y: body(xp, x, y.copy()), *inputs)  # y is updated before the line that fails
    else:
        agree(body, *inputs, rtol=1e-11)


@pytest.mark.parametrize("shape", [(3, 4, 5), (4, 70, 90)])
def test_stages_of_reductions(agree, shape):
    agree(lambda xp, x: x.prod(axis=1).sum(axis=1), sample(shape, "int64") | 1)
    agree(lambda xp, x: (xp.sqrt(x).prod(axis=0) + x).sum(axis=1) * 2, sample(shape, "int64"), rtol=1e-12)


@pytest.mark.parametrize("shape", [(3, 4), (90, 90)])
@pytest.mark.parametrize(("first", "second"), list(itertools.product([None, 0, 1], repeat=2)))
def test_two_reductions(agree, refuse, first, second, shape):
    inputs = [sample(shape, "int64", seed) for seed in (0, 1)]
    agree(lambda xp, x, y: (x.sum(first), y.sum(second), x.max(second)), *inputs)
    check = refuse if shape == (3, 4) and {first, second} == {0, 1} else agree
    check(lambda xp, x, y: x.sum(first) + y.sum(second), *inputs)


@for_dtypes(REALS)
@pytest.mark.parametrize("shape", [(3, 4), (3, 40)])
def test_several_outputs(agree, shape, dtype):
    def swap(xp, x, y, z):
        w = x * y + z
        x, w = w, x
        return z * w + y + x

    def recast(xp, x, y, z):
        x = x.astype("int32")
        y = x.astype("float32")
        return x + y, y + z, z + x

    for body in (swap, recast, lambda xp, x, y, z: (x + y, y + z, z * x, x)):
        agree(body, *(sample(shape, dtype, seed) for seed in range(3)))


@for_dtypes(["int8", "int64", "uint32", "float32", "float64"])
@pytest.mark.parametrize("shape", [(3, 4), (30, 40)])
def test_updates_between_reductions(agree, shape, dtype):
    def body(xp, x, y):
        total = x + y
        first = xp.sum(total, axis=0, dtype=dtype)
        x += first
        second = xp.sum(x, axis=0, dtype=dtype)
        y += second
        return second, first, total

    agree(body, *(sample(shape, "int8", seed).astype(dtype) for seed in range(2)))


@pytest.mark.parametrize(
    ("first", "second", "width"),
    [(*pair, 4) for pair in zip(DTYPES, DTYPES[::-1], strict=True)]
    + [(*pair, 70) for pair in itertools.pairwise([*DTYPES, DTYPES[0]])],
)
def test_indexing_inside_expressions(agree, first, second, width):
    def body(xp, x, y, z):
        return (
            x + y[1],
            x + z[0] + y,
            x + x[0] + x[1],
            x + x[0, 1] + x[1] + x + x[2, 1],
            x[0][1] + x[1][0],
            x[0][1] + x[1] + y[0] + x[1][0] + x,
        )

    agree(body, sample((3, width), first), sample(width, second, 1), sample(1, first, 2))


def test_an_expression_with_600_operands(agree, size):
    def body(xp, *terms):
        total = xp.zeros(size, dtype=xp.int64)
        for weight, value in zip(terms[::2], terms[1::2], strict=True):
            total = total + weight * value
        return total

    agree(body, *sample((600, size), "int64"))


@pytest.mark.parametrize("length", [6, 100])
def test_deep_chains_are_dropped_and_computed(agree, length):
    def body(xp):
        unread = xp.arange(float(length))
        for _ in range(100_000):
            unread = 1.0 - unread
        del unread
        state = xp.arange(length)
        for step in range(3000):
            state = (state * state + step) % 10007
        return state

    agree(body)


def test_a_short_reduction_inside_a_longer_one(agree):
    def body(xp, position, mass):
        offset = position[None, :, :] - position[:, None, :]
        squares = xp.sum(offset * offset, axis=2) + 1
        return xp.sum(offset * (mass[None, :] * 1000 // squares)[:, :, None], axis=1), squares.argmax(axis=1)

    agree(body, sample((257, 3), "int32"), np.arange(257, dtype="int32"))


@pytest.mark.parametrize("shape", [(9, 3), (40, 2), (300, 1), (301, 3), (700, 4), (700, 5)])
def test_forces_and_their_energy(agree, shape):
    agree(forces_and_energy, whole(shape))


@pytest.mark.parametrize("weights", [(3, 1, 700), (2, 2, 1, 700), (3, 3, 1, 700)])
@pytest.mark.parametrize("joined", [False, True])
def test_rows_that_share_a_stored_value_all_read_its_old_input(agree, weights, joined):
    def body(xp, x, w):
        w = xp.concatenate([w[:1] + 1, w[1:]]) if joined else w
        x = xp.floor(xp.sqrt(x * x * x / 2) * 5 / 3 % 7)
        return (w * x).sum(axis=-1), x.sum()

    agree(body, whole((600, 700)), whole(weights))
