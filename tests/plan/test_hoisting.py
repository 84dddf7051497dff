"""An update runs as soon as the routine that it waits for has."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import ON_CPU

LAYERS = 6


def inputs():
    return [np.round(sample((256, 256), "float64", seed) / 8) for seed in range(LAYERS + 1)]


def step(x, *weights):
    """Records every product before the first update, and updates in the opposite order."""
    gradients = [x @ w for w in weights]
    for w in reversed(weights):
        w[...] = gradients.pop() - w
    return weights


@pytest.mark.parametrize("prepare", [lambda body: body, nf.fuse], ids=["plain", "fused"])
def test_one_product_is_alive_at_a_time(prepare):
    theirs, ours, call = inputs(), put(*inputs()), prepare(step)
    for _ in range(3):
        with nf.profile() as profile:
            nf.eval(call(*ours))
        assert_same(ours[1:], list(step(*theirs)))
    assert [kernel.kind for kernel in profile.kernels] == ["library", "map"] * LAYERS
    assert profile.peak_bytes < 2 * ours[0].nbytes + (0 if ON_CPU else 32 << 20)  # cuBLAS has a workspace


def test_an_update_waits_for_the_readers_of_the_old_values(agree):
    def body(xp, x, a, b, c):
        first, second = x @ a, x @ b
        third, fourth = a @ c, b[:100] @ c
        a -= first
        b[50:] += second[50:]
        c[...] = c * 2 + a
        return third, fourth, x @ a

    agree(body, *inputs()[:4])
