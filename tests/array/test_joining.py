"""Joining and splitting."""

import numpy as np
import pytest

from support.arrays import sample


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("extent", [2, 70])
def test_concatenate_promotes_and_keeps_the_layout(agree, extent, axis):
    def body(xp, x, y):
        return [xp.concatenate(parts, axis) for parts in ((x, y), [x.T, y.T], (x * 2, -y.T, x[::-1]), [x])]

    agree(body, sample((extent, extent)), sample((extent, extent), "int16"))


def test_pieces_may_be_empty_or_not_yet_arrays(agree, size):
    def body(xp, x):
        return xp.concatenate([x[:0], [1, 2], x, np.ones(3, "int8")]), xp.concat([x[:0], x[:0]]), xp.hstack([x, 5])

    agree(body, sample(size))


def test_joins_take_a_dtype(agree, size):
    def body(xp, x):
        return xp.concatenate([x, x], dtype="float16"), xp.stack([x, x], dtype="int8", casting="unsafe")

    agree(body, sample(size))


@pytest.mark.parametrize("shape", [(), (3,), (3, 1), (100,), (40, 3), (2, 20, 3)])
@pytest.mark.parametrize("name", ["hstack", "vstack", "dstack", "stack", "column_stack"])
def test_stacks(agree, name, shape):
    agree(lambda xp, x, y: getattr(xp, name)((x, y + 1)), sample(shape), sample(shape, seed=1))


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_stack_and_unstack_along_any_axis(agree, axis):
    def body(xp, x):
        stacked = xp.stack([x, x * 2, -x], axis)
        return stacked, xp.unstack(stacked, axis=axis)

    agree(body, sample((20, 7)))


def test_joining_1500_arrays(agree):
    def body(xp):
        pieces = [xp.asarray([k, -k, k * k]) + 1 for k in range(1500)]
        return xp.stack(pieces, axis=1), xp.concatenate([piece[: k % 4] for k, piece in enumerate(pieces)]) * 2

    agree(body)


@pytest.mark.parametrize(
    ("name", "shape", "cuts", "options"),
    [
        ("array_split", (8,), 3, {}),
        ("array_split", (3, 200), 3, {"axis": -1}),
        ("array_split", (2,), 5, {}),
        ("split", (9,), 3, {}),
        ("split", (9,), [3, 5, 6, 10], {}),
        ("split", (9,), np.array([5, -7, -1]), {}),
        ("hsplit", (4,), 2, {}),
        *[(name, (4, 4), cuts, {}) for name in ("hsplit", "vsplit") for cuts in (2, [3, 6])],
        *[(name, (2, 2, 40), cuts, {}) for name in ("hsplit", "vsplit", "dsplit") for cuts in (2, [3, 6])],
    ],
)
def test_splits_are_views(agree, name, shape, cuts, options):
    def body(xp, x):
        parts = getattr(xp, name)(x, cuts, **options)
        parts[0][...] = -1
        return parts

    agree(body, sample(shape))
