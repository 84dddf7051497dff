"""A plan or a kernel is reused exactly when it may be."""

import numpy as np

import numfuse as nf
from support.arrays import put, sample


def computed(array):
    nf.eval(array)
    return array


def test_new_scalars_and_sizes_plan_and_compile_nothing_new():
    with nf.profile() as profile:
        for step in range(200):
            nf.eval((nf.ones(2**20 + 16 * step, "float32") * (0.3 + step) + 0.25).sum())
    assert len(profile.kernels) >= 200
    assert profile.plans <= 3
    assert profile.compiles <= 3


def test_new_arrays_meet_the_same_plan():
    def new_plans(seed):
        x, y = put(sample((50, 60), seed=seed), sample(60, seed=seed))
        with nf.profile() as profile:
            nf.eval((nf.arctan2(x, y) / nf.cbrt(y).max() - seed).prod(axis=0))
        return profile.plans

    assert [new_plans(seed) for seed in (3, 4, 5)] == [1, 0, 0]


def test_the_same_expression_with_new_scalars(agree, size):
    def body(xp, x):
        bounds = (2.5, 4.5, 6.5, 2.5, 1, 1.0, 3, 3.0000000000000004)
        clipped = [computed(xp.clip(x - 5, -bound, bound) * bound) for bound in bounds]
        return clipped, [computed(x * zero) for zero in (0.0, -0.0, 0, 0.0)]

    agree(body, sample(size, "int32"))


def test_the_same_expression_with_new_input_dtypes(agree, size):
    def body(xp):
        pairs = ["int32 int32", "uint32 int32", "int32 uint32", "float32 int8", "uint8 float16"]
        operands = [[xp.asarray(bits.astype(dtype)) for dtype in pair.split()] for pair in pairs]
        return [computed(a.astype(xp.float64) * 2 - b[::-1].astype(xp.float64)) for a, b in operands]

    bits = np.resize([0, 1, 100, 200, -7, -30000], size)
    agree(body)


def test_the_same_update_with_new_overlap(agree):
    def body(xp):
        results = []
        for write, read in [(0, 5000), (0, 0), (1, 0), (0, 1), (37, 0), (5000, 0), (4999, 0)]:
            memory = computed(xp.arange(10_000) ** 2)
            target, operand = memory[write : write + 5000], memory[read : read + 5000]
            target += operand * 3
            target -= operand
            results.append(computed(memory))
        return results

    agree(body)


def test_the_same_expression_with_new_aliasing(agree):
    def body(xp, x, y):
        results = []
        for first, second in [(x, y), (x, x), (y, x), (x, x.T), (y, y)]:
            first += 1
            results.append(computed(first * second))
        return results

    agree(body, sample((40, 40)), sample((40, 40), seed=1))


def test_the_same_expression_while_other_arrays_are_kept(agree):
    def body(xp, x):
        kept = []
        for keep in (False, True, False, True):
            doubled = x * 2
            x += doubled
            if keep:
                kept.append(doubled)
            del doubled
            computed(x)
        return kept

    agree(body, sample(5000))
