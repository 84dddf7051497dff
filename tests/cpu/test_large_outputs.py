"""Outputs too large for the cache take ways of their own to memory."""

import numpy as np
import pytest

from support.arrays import sample
from support.engine import needs_compiler, settings


def stencil(xp, x):
    x[1:-1, 1:-1] = x[:-2, 1:-1] + x[2:, 1:-1] - x[1:-1, 2:]


def points(xp, x):
    p = x.reshape(-1, 3)
    return p / xp.sqrt(p[:, :1] * p[:, 1:2] + p[:, 2:])


def columns(xp, x):
    flat = x.reshape(-1)[::3]
    return xp.stack([flat * 2, flat, flat + 1, flat + 1], axis=1)


def swap(xp, x):
    y = x * 2
    float(y[0, 0])
    x[...], y[...] = x * y + 1, x - y
    return y


BODIES = {
    "stencil": stencil,
    "points": points,
    "columns": columns,
    "swap": swap,
    "transpose": lambda xp, x: x * 2 + x.T,
    "rows": lambda xp, x: (x - x.max(axis=1, keepdims=True)) * 3,
    "across_rows": lambda xp, x: x.reshape(9, -1) - x.reshape(9, -1).min(axis=0),
}


@pytest.mark.parametrize("tier", ["interpreter", pytest.param("compiled", marks=needs_compiler)])
@pytest.mark.parametrize("name", BODIES)
def test_large_outputs_have_numpys_bits(agree, name, tier):
    with settings(cpu_tier=tier):
        agree(BODIES[name], np.abs(sample((2103, 2103), "float32")) + 1)
