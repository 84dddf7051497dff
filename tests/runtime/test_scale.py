"""Huge arrays and long programs. benchmarks/scale.py has their times."""

import runpy
import tracemalloc

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put
from support.engine import ROOT, cpu_only, run_python

RESIDENT = """
        import resource, time
        def resident():
            with open("/proc/self/statm") as sizes:
                return int(sizes.read().split()[1]) * resource.getpagesize()
"""


def test_an_array_of_more_than_two_billion_elements():
    # In a process of its own, whose pool takes the memory with it.
    code = """
        n = 2**31 + 1000
        x = nf.empty(n, "int8")
        x[...] = 1
        x[n - 5 :] = [2, 3, 9, 4, 5]
        nf.add.at(x, np.full(2000, n - 10), np.int8(1))
        assert x[n - 10] == np.int8(2001 % 256 - 256)
        x[n - 10] = 1
        x += 1
        assert (x.sum(), x.argmax(), x[::-1].argmax(), x[n - 3]) == (2 * n + 18, n - 3, 2, 10)
        assert x[np.arange(n - 3000, n)].sum() == 6018
        table = x.reshape(-1, 8)
        assert table.max(axis=0).tolist() == [2, 2, 2, 3, 4, 10, 5, 6]
        assert table.T[5, -1000:].sum() == 2008
        assert nf.flatnonzero(x > 5).tolist() == [n - 3, n - 1]
    """
    run_python(code)


def test_a_million_unread_operations_stay_small():
    (x,) = put(np.zeros(1000, "int64"))
    with nf.profile() as profile:
        for _ in range(500_000):
            x = (x + 3) - 2
        assert (x == 500_000).all()
    assert profile.plans <= 10
    assert profile.peak_bytes <= 10 * x.nbytes


@pytest.mark.parametrize(
    "combine", [sum, lambda arrays: nf.stack(arrays).sum(axis=0), lambda arrays: sum(map(int, map(nf.max, arrays)))]
)
def test_ten_thousand_operands_are_read_a_few_times(combine):
    arrays = put(*(np.full(600, n) for n in range(10_000)))
    with nf.profile() as profile:
        assert nf.all(combine(arrays) == sum(range(10_000)))
    assert sum(kernel.bytes for kernel in profile.kernels) <= 3.1 * 10_000 * arrays[0].nbytes
    assert profile.plans <= 20


def test_changing_shapes_and_numbers_keep_memory_and_caches_flat():
    code = f"""
        import runpy
        loop = runpy.run_path({str(ROOT / "benchmarks" / "scale.py")!r})["changing_shapes"]
        with nf.profile() as early:
            loop(5000)
        with nf.profile() as late:
            loop(10_000)
        before = resident()
        loop(100_000)
        print(early.plans < 100, late.plans, resident() - before < 2**21)
    """
    assert run_python(RESIDENT + code, NUMFUSE_CPU_TIER="interpreter") == "True 0 True"


@cpu_only
@pytest.mark.parametrize(("count", "size"), [(2, 2**27), (1024, 2**18)])
def test_an_idle_pool_gives_its_memory_back(count, size):
    code = f"""
        kept = nf.array(np.arange({size // 8}))
        before = resident()
        arrays = [kept + n for n in range({count})]
        nf.eval(arrays)
        assert resident() - before > 2**27
        del arrays
        deadline = time.monotonic() + 120
        while resident() - before > 2**24:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        again = kept * 2
        nf.eval(again)
        print(nf.array_equal(again, np.arange({size // 8}) * 2))
    """
    assert run_python(RESIDENT + code) == "True"


def race_workloads():
    return runpy.run_path(str(ROOT / "benchmarks" / "workloads.py"))["WORKLOADS"].values()


@cpu_only
@pytest.mark.parametrize("workload", race_workloads(), ids=lambda workload: workload.name)
def test_the_race_takes_no_more_memory_than_numpy(workload):
    inputs = workload.inputs(2**20)
    arrays = put(*inputs)
    with nf.profile() as profile:
        nf.eval(workload.body(nf, *arrays))
    tracemalloc.start()
    try:
        workload.body(np, *inputs)
        assert profile.peak_bytes <= tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_crowd_of_generated_arrays_does_not_stay_in_the_record():
    arrays = [nf.full(600, n % 100, "int8") for n in range(40_000)]
    assert nf.explain(arrays[:10_000]).kernels == []
    assert [int(array[7]) for array in arrays[::10_001]] == [0, 1, 2, 3]
