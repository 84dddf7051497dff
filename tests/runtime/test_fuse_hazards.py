"""Random bodies that read and write overlapping views. Borrowed memory is the hard case: no write may move it."""

import random

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample
from support.fusing import counted

VIEWS = ["{}", "{}.T", "{}[::-1]", "{}[:, ::-1]"]
PARTS = [
    ("[1:]", "[:-1]"),
    ("[:-1]", "[1:]"),
    ("[::2]", "[1::2]"),
    ("[2:3]", "[:, 3]"),
    ("[...]", "[0]"),
    ("[...]", ""),
]
STATEMENTS = [
    "{new} = {a} * 3 + {b}",
    "{new} = {a} - {b}.sum(axis={axis}, keepdims=True)",
    "{new} = {a}.copy()",
    "{new} = {a}",
    "{new} = {a}[[*range(len(x))][::-1]] + {b}[1, 2]",
    "{new} = xp.concatenate([{a}[3:], {b}[:3]])",
    "{new} = xp.cumsum({a}, axis={axis})",
    "{a}{to} = {b}{source}",
    "{a}{to} = {b}{source} + {c}{source}",
    "{a}{to} += {b}{source} * 2",
    "{a}[1, 2] = {b}.max()",
    "{a}[[0, 2]] = {b}[1:3] + 1",
    "xp.add.at({a}, [1, 3, 1], {b}[:3] * 2)",
]


def random_source(rng):
    names, lines = ["x", "y", "z"], []
    for step in range(rng.randint(2, 10)):
        a, b, c = (rng.choice(VIEWS).format(rng.choice(names)) for _ in range(3))
        (to, source), statement = rng.choice(PARTS), rng.choice(STATEMENTS)
        lines.append(statement.format(new=f"t{step}", a=a, b=b, c=c, to=to, source=source, axis=rng.randrange(2)))
        if "{new}" in statement:
            names.append(f"t{step}")
    return "\n    ".join(["def body(xp, x, y, z):", *lines, f"return [{', '.join(rng.sample(names, 2))}]"])


@pytest.mark.parametrize("borrowed", [False, True], ids=["ours", "borrowed"])
@pytest.mark.parametrize("batch", range(2))
def test_random_bodies(batch, borrowed):
    rng = random.Random(batch)
    for _ in range(20):
        source, side, shift, scope = random_source(rng), rng.choice([4, 40]), rng.randrange(3), {}
        exec(source, scope)
        fused, runs = counted(scope["body"])
        for seed in range(3):
            theirs = [sample((side + 2, side), "int64", seed), sample((side, side), "int64", seed + 5)]
            ours = [array.copy() for array in theirs] if borrowed else put(*theirs)
            got, want = (
                [*call(xp, wide[:side], wide[shift : shift + side], other), wide, other]
                for call, xp, (wide, other) in ((fused, nf, ours), (scope["body"], np, theirs))
            )
            for one, expected in zip(got, want, strict=True):
                np.testing.assert_array_equal(nf.asnumpy(one), expected, source)
        assert len(runs) == 1, source
