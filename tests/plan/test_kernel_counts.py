"""Fusion, seen as the number of kernels and the bytes that they move."""

import itertools

import numpy as np
import pytest

import numfuse as nf
from plan.bodies import AROUND_A_SUM, forces_and_energy
from support.arrays import assert_same, put, sample
from support.engine import ON_CPU, cpu_only

SHAPE = (1024, 1024)


def softmax(xp, x):
    e = xp.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def layer_norm(xp, x):
    return (x - x.mean(axis=1, keepdims=True)) / xp.sqrt(x.var(axis=1, keepdims=True) + 1e-5) + 9


def normalise_points(xp, x):
    points = x.reshape(-1, 4)
    return points / xp.sqrt((points * points).sum(axis=1, keepdims=True))


ONE_KERNEL = {
    "chain": lambda xp, x: x * x + xp.cos(x) / 3,
    "indexing": lambda xp, x: x[0][1] + x[1] + x,
    "transpose": lambda xp, x: (x * 2).T + x,
    "reshape": lambda xp, x: (x + 1).reshape(-1, 16) * 2,
    "stencil": lambda xp, x: x[2:, 1:-1] + x[:-2, 1:-1] - 2 * x[1:-1, 1:-1],
    "join": lambda xp, x: xp.concatenate([x[:, :512] * 2, -x[:, 512:]], axis=1),
    "stack": lambda xp, x: xp.stack([x * 2, x + 1]),
    "generated": lambda xp, x: x * xp.linspace(0, 1, 1024) + xp.ones(SHAPE) + xp.arange(1024)[:, None],
    "choice": lambda xp, x: xp.where(x > 5, xp.clip(x, 6, 7), 0).astype("int8"),
    "softmax": softmax,
    "layer_norm": layer_norm,
    "normalise_points": normalise_points,
    "pairs": lambda xp, x: ((x[:, None, :3] - x[None, :, :3]) ** 2).sum(axis=2).min(axis=1),
}


def profile_of(*arrays):
    with nf.profile() as profile:
        nf.eval(*arrays)
    return profile


@pytest.mark.parametrize("name", ONE_KERNEL)
def test_one_kernel_and_no_temporary(name):
    (x,) = put(sample(SHAPE))
    result = ONE_KERNEL[name](nf, x)
    assert len(nf.explain(result).kernels) == 1
    profile = profile_of(result)
    assert len(profile.kernels) == 1
    assert profile.peak_bytes <= result.nbytes + 2**20
    assert_same(result, ONE_KERNEL[name](np, sample(SHAPE)), rtol=2e-6)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", AROUND_A_SUM)
def test_maps_fuse_into_the_sum(name, axis):
    x, y = put(sample(SHAPE, "int64"), sample(SHAPE, "int64", 1))
    with nf.profile() as profile:
        nf.eval(AROUND_A_SUM[name].body(nf, x, y, axis), x, y)
    assert 1 <= len(profile.kernels) <= AROUND_A_SUM[name].most_kernels


def test_a_chain_moves_each_array_once():
    a, b, c = put(*[sample(SHAPE)] * 3)
    (kernel,) = profile_of(a * b + c * a - b).kernels
    assert (kernel.kind, kernel.bytes) == ("map", 4 * a.nbytes)


def test_a_reduction_stores_only_its_result():
    x, y = put(*[sample(SHAPE)] * 2)
    total = ((x - y) ** 2).sum(axis=1)
    (kernel,) = profile_of(total).kernels
    assert (kernel.kind, kernel.bytes) == ("reduce", 2 * x.nbytes + total.nbytes)


def test_siblings_share_a_pass():
    (x,) = put(sample(SHAPE))
    assert [kernel.bytes for kernel in profile_of(x + 1, x * 2).kernels] == [3 * x.nbytes]
    assert len(profile_of(x.min(axis=1), x.sum(axis=1)).kernels) == 1


def test_updates_in_place_are_one_kernel_and_take_no_memory():
    weight, velocity, gradient = put(*[sample(SHAPE)] * 3)
    with nf.profile() as profile:
        velocity *= 0.9
        velocity += 0.1 * gradient
        weight -= 1e-3 * velocity
        nf.eval(weight, velocity)
    assert [kernel.bytes for kernel in profile.kernels] == [5 * weight.nbytes]
    assert profile.peak_bytes < 2**20


def test_a_small_write_costs_what_it_writes():
    (x,) = put(sample(SHAPE))
    with nf.profile() as profile:
        x[5] *= 2
        nf.eval(x)
    assert sum(kernel.bytes for kernel in profile.kernels) == 2 * x[5].nbytes


def test_what_nobody_can_read_is_not_computed():
    (x,) = put(sample(SHAPE))
    with nf.profile() as profile:
        nf.exp(x).sum()
        nf.eval(x + 1)
    assert [kernel.ops for kernel in profile.kernels] == [["add"]]


def test_a_costly_value_is_not_recomputed_where_it_is_broadcast():
    x, row = put(sample(SHAPE), sample(1024))
    kernels = profile_of(x * nf.tanh(nf.exp(nf.sin(row)))).kernels
    assert ["exp" in kernel.ops for kernel in kernels] == [True, False]
    assert kernels[0].reason


def test_an_intermediate_that_is_needed_again_is_stored():
    (x,) = put(sample(SHAPE))
    named = nf.sqrt(x)
    with nf.profile() as profile:
        for offset in range(10):
            nf.eval(named + offset)
    assert sum("sqrt" in kernel.ops for kernel in profile.kernels) <= 2


def neighbours(xp, x, reach):
    shifts = itertools.product(range(-reach, reach + 1), repeat=x.ndim)
    return sum(xp.roll(x, shift, tuple(range(x.ndim))) for shift in shifts)


@cpu_only
@pytest.mark.parametrize(("shape", "reach"), [((400, 401), 1), ((400, 401), 2), ((40, 50, 70), 1)])
def test_the_rolls_of_a_stencil_are_not_stored(shape, reach):
    values = sample(shape, "int32")
    total = neighbours(nf, *put(values), reach)
    assert len(nf.explain(total).kernels) <= (1 if len(shape) * reach == 2 else 3)
    assert_same(total, neighbours(np, values, reach))


def test_the_rolls_of_a_large_stencil_are_not_stored_on_any_device():
    values = sample((1600, 1601), "uint8")
    total = neighbours(nf, *put(values), 1)
    assert len(nf.explain(total).kernels) == 1
    assert_same(total, neighbours(np, values, 1))


def test_a_gpu_takes_two_steps_of_a_large_stencil_at_once():
    def body(u):
        for _ in range(4):
            u = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 3 * u[1:-1, 1:-1]
        return u

    values = sample((1600, 1601), "float32")
    result = body(*put(values))
    assert len(nf.explain(result).kernels) == (4 if ON_CPU else 2)
    assert_same(result, body(values))


def test_a_total_over_a_stencil_stores_the_stencil_and_not_its_rolls():
    def body(xp, x):
        return (x * (xp.roll(x, 1, 0) + xp.roll(x, -1, 0) + xp.roll(x, 1, 1) - 3 * x)).sum()

    values = sample(SHAPE, "int64")
    total = body(nf, *put(values))
    assert [kernel.kind for kernel in nf.explain(total).kernels] == ["map", "reduce"]
    assert_same(total, body(np, values))


def test_forces_store_the_strengths_that_the_energy_needs():
    forces, energy = forces_and_energy(nf, *put(sample((1024, 3))))
    kernels = nf.explain(forces, energy).kernels
    assert [kernel.kind for kernel in kernels] == ["reduce", "reduce"]
    assert sum(kernel.ops.count("sqrt") for kernel in kernels) == 1


def test_a_costly_operand_that_is_broadcast_does_not_get_its_user_stored():
    (x,) = put(sample((4096, 1024), "float32"))
    scaled = x * nf.exp(nf.sin(nf.tanh(nf.cos(x[0]))))
    results = scaled.sum(axis=0), scaled.sum(axis=1)
    del scaled
    assert profile_of(*results).peak_bytes < x.nbytes / 4


@pytest.mark.skipif(ON_CPU, reason="a quotient is one instruction on the CPU")
def test_a_gpu_divides_the_sums_of_columns_once():
    (x,) = put(sample((4000, 1024), "float32"))
    assert nf.explain(x - x.mean(axis=0)).kernels[-1].ops == ["subtract"]
