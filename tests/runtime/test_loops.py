"""Loops cost what their steps cost: no growing work, no copies of a whole array, no planning per step."""

import numpy as np

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import ON_CPU, cpu_only


def profiled(body, *inputs, rtol=0.0):
    """Checks `body` against NumPy and gives the profile of its run."""
    ours = put(*inputs)
    with nf.profile() as profile:
        result = body(*ours)
        nf.eval(result)
    assert_same(result, body(*[array.copy() for array in inputs]), rtol)
    return profile


def op_count(profile):
    return sum(len(kernel.ops) for kernel in profile.kernels)


def test_unread_stencil_steps_take_linear_work_and_few_buffers():
    def body(u):
        for _ in range(200):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return u

    u = sample((512, 512), "float64")
    profile = profiled(body, u)
    assert 0 < op_count(profile) <= 200 * 50
    assert profile.peak_bytes <= 3 * u.nbytes


def test_shrinking_stencil_steps_do_not_inline_without_end():
    def body(u):
        for _ in range(100):
            u = 0.5 * (u[2:] + u[:-2]) - 0.1 * u[1:-1]
        return u

    assert 0 < op_count(profiled(body, sample(2**16))) <= 100 * 50


def test_writing_row_after_row_never_copies_the_array():
    def body(out):
        for i in range(1, len(out)):
            out[i] = out[i - 1] * 0.5 + out[i]
        return out

    out = sample((2000, 2000))
    profile = profiled(body, out)
    assert 0 < sum(kernel.bytes for kernel in profile.kernels) <= 6 * out.nbytes
    assert profile.peak_bytes <= out.nbytes / 4


def test_a_convergence_test_does_not_recompute_earlier_steps():
    def body(a):
        x = a
        for _ in range(300):
            x, last = 0.99 * x + 0.01 * a / x, x
            if abs(x - last).max() < 1e-9:
                break
        return x

    assert 0 < op_count(profiled(body, sample(2**16, "float64") + 1)) <= 300 * 50


def test_a_long_loop_meets_the_same_plans_again():
    def body(x, v):
        for _ in range(10_000):
            for _ in range(7):
                v = v - 0.01 * x
                x = x + 0.01 * v
            x = -(x * -1)
        return x

    assert 0 < profiled(body, sample(4096), sample(4096, seed=1)).plans <= 20


def test_new_offsets_and_extents_need_no_new_plan():
    def body(a, x):
        for i in range(1, len(x)):
            x[i] = float((a[i, :i] * x[:i]).sum()) / (5 * i) + 1
        return x

    assert 0 < profiled(body, sample((2000, 2000), "float64"), np.ones(2000), rtol=1e-10).plans <= 30


def test_a_long_loop_that_reads_nothing_stays_small():
    (x,) = put(np.zeros(2**16, "float32"))
    with nf.profile() as profile:
        for step in range(5000):
            x = x + nf.array(np.full(2**16, step % 2, "float32"))
        nf.eval(x)
    assert_same(x, np.full(2**16, 2500, "float32"))
    assert profile.peak_bytes < 2**28


def test_reading_the_elements_of_a_pending_array_computes_it_once():
    (x,) = put(sample(5000))
    doubled = x * 2
    with nf.profile() as profile:
        values = [float(doubled[position]) for position in range(100)]
    assert values == (sample(5000) * 2)[:100].tolist()
    # On a GPU an element is a pending copy, so the first reads fuse with the array's own work.
    assert 1 <= len(profile.kernels) <= (1 if ON_CPU else 3)


@cpu_only
def test_elements_and_tiny_arrays_need_no_plan():
    def body(x):
        for i in range(1, 50):
            x[i, 0] = x[i - 1, 1] * 0.5 + x[i, 2]
            x[i] += x[i - 1].max() - x[0] / 3
        return x

    profile = profiled(body, sample((50, 30)))
    assert (profile.plans, profile.kernels) == (0, [])
