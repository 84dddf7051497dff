"""A fused function gives its body's results, and runs that body once for each signature."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, for_dtypes, put, sample
from support.fusing import counted


def update_through_views(xp, x, y):
    x[1:] += x[:-1]
    y[::2] = x[1::2] * 2
    return x[3:], y


def swap(xp, x, y):
    kept = x.copy()
    x[...] = y
    y[...] = kept


def fill_an_empty_array(xp, x, y):
    out = xp.empty((2, *x.shape), x.dtype)
    out[0], out[1] = x, -y
    return out, out[1]


def change_a_constant(xp, x, y):
    table = xp.array([1, 2, 3])
    table[1] += x[0, 0]
    return table, xp.array([4, 5])


def elements(xp, x, y):
    x[0, 1] = y[1, 2] * x[2, 0] + 1
    x[3, 3] = 7
    return x[0, 1] - y[0, 0], x[3, 3]


def many_kernels(xp, x, y):
    for _ in range(4):
        x = (x - x.sum(axis=0)).T % 7
        y[1:-1] = y[2:] + y[:-2] + x.max(axis=0)
    return x


def scatter_and_gather(xp, x, y):
    xp.add.at(x, [0, 2, 2, -1], y[:4] * 2)
    return x[[3, 1]] + 1


BODIES = [
    lambda xp, x, y: x * y + 1,
    lambda xp, x, y: (x.sum(axis=0) + y, (x * y).max()),
    lambda xp, x, y: xp.concatenate([x.T, y * 2])[::-1],
    lambda xp, x, y: (xp.zeros(3), xp.arange(5), x[:0] + 1),
    lambda xp, x, y: xp.cumsum(xp.sort(x * 3 % 5, axis=0) + y, axis=1).sum(axis=0),
    update_through_views,
    swap,
    fill_an_empty_array,
    change_a_constant,
    elements,
    many_kernels,
    scatter_and_gather,
]


@pytest.mark.parametrize("side", [4, 100])
@pytest.mark.parametrize("body", BODIES)
def test_a_replay_gives_the_results_and_updates_of_the_body(body, side):
    fused, runs = counted(lambda x, y: body(nf, x, y))
    calls = []
    for seed in range(5):
        theirs = [sample((side, side), "int64", seed + offset) for offset in (0, 10)]
        ours = put(*theirs)
        calls.append(((fused(*ours), ours), (body(np, *theirs), theirs)))
    assert len(runs) == 1
    for got, want in calls:
        assert_same(got, want)


@for_dtypes(["float16", "float32", "float64", "complex64"])
def test_a_replay_has_the_bits_of_the_plain_call(dtype, size):
    def body(x):
        e = nf.exp(x - x.mean())
        return e / e.sum(), x[0] * x[1]

    fused = nf.fuse(body)
    for seed in range(3):
        (x,) = put(sample(size, dtype, seed) / 4)
        assert_same(fused(x), tuple(one.get()[()] for one in body(x)))


def test_a_time_loop_replays_on_its_own_results():
    def body(u, v):
        u[1:-1] += v[2:] - v[:-2]
        return u, v - u[::-1] + u.sum() % 3 + v.max() % 5

    fused, runs = counted(body)
    theirs = sample(3000, "int64"), sample(3000, "int64", 1)
    ours = put(*theirs)
    for step in range(40):
        ours, theirs = fused(*ours), body(*theirs)
        if step % 10 == 0:
            assert ours[0][5] == theirs[0][5]
    assert_same(ours, theirs)
    assert len(runs) == 1


def test_many_kernels_are_replayed_between_other_work():
    """On a GPU they become a graph, which the larger sums leave with stale addresses of shared scratch memory."""

    def body(x, total):
        for _ in range(3):
            x[1:] = (x[:-1] + x.sum()) % 1000
        total += x.max()

    fused, runs = counted(body)
    theirs = [sample(200_000, "int64"), np.zeros(1, "int64")]
    ours = put(*theirs)
    for rows in (2, 20, 200):
        for _ in range(12):
            fused(*ours)
            body(*theirs)
        assert_same(nf.broadcast_to(ours[0], (rows, 200_000)).sum(axis=1), np.full(rows, theirs[0].sum()))
    assert_same(ours, theirs)
    assert len(runs) == 1


def test_a_replay_is_seen_by_a_profile_and_plans_nothing():
    fused = nf.fuse(lambda x, y: (x * y + 1, x - y))
    x, y = put(sample(5000), sample(5000, seed=1))
    fused(x, y)
    with nf.profile() as profile:
        fused(x, y)
    assert [kernel.kind for kernel in profile.kernels] == ["map"]
    assert (profile.plans, profile.compiles, profile.peak_bytes) == (0, 0, 2 * x.nbytes)


def test_an_update_is_replayed_in_place():
    @nf.fuse
    def step(x, y):
        x += y
        y[:10] = 0

    x, y = put(sample(5000), sample(5000, seed=1))
    step(x, y)
    with nf.profile() as profile:
        step(x, y)
    assert profile.peak_bytes == 0


def test_the_steps_of_a_long_body_share_their_temporaries():
    @nf.fuse
    def smooth(x):
        for _ in range(30):
            x = x[::-1] - x.sum(axis=0)
        return x

    (x,) = put(sample((300, 300), "int64"))
    smooth(x)
    with nf.profile() as profile:
        smooth(x)
    assert profile.peak_bytes < 4 * x.nbytes


def test_pending_arguments_and_their_pending_readers_keep_their_values(size):
    @nf.fuse
    def step(x):
        x += 1

    for seed in range(3):
        x = put(sample(size, seed=seed))[0] * 2
        before = x + 0
        step(x)
        assert_same((before, x), (sample(size, seed=seed) * 2, sample(size, seed=seed) * 2 + 1))
