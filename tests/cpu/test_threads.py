"""The thread pool."""

import pytest

import numfuse as nf
from support.arrays import for_dtypes, put, sample
from support.engine import cpu_only, run_python, settings

pytestmark = cpu_only


@for_dtypes(["float32", "complex128"])
@pytest.mark.parametrize("shape", [(1_000_003, 1), (3, 200_001), (200_001, 3), (701, 1025)])
def test_the_thread_count_changes_no_bit(shape, dtype):
    (x,) = put(sample(shape, dtype) - 5)

    def bits(threads):
        with settings(threads=threads):
            results = [(x * x).sum(axis) for axis in (None, 0, 1)] + [x.T.var(), x / x.mean(0), abs(x).argmax()]
            return [result.tobytes() for result in results]

    assert bits(1) == bits(2) == bits(3) == bits(16)


def test_the_pool_and_pending_arrays_survive_a_fork():
    code = """
        import os, signal
        x = nf.arange(2**21)
        for _ in range(100):  # long enough to start the threads, and a compiler
            nf.eval(x, x * x // 3)
        pending = (x + 1).sum()
        child = os.fork()
        signal.alarm(120)
        for _ in range(100):
            nf.eval(x * x // 5)
        print(pending, (x * 2).max(), flush=True)
        if child:
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    values = [str(2**20 * (2**21 + 1)), str(2**22 - 2)]
    assert run_python(code, NUMFUSE_THREADS=3, PYTHONUNBUFFERED=None).split() == [*values, *values, "0"]


def test_arrays_pass_to_and_from_worker_processes():
    code = """
        import multiprocessing
        def total(x):
            return (x * 2).sum()
        x = nf.arange(2**20) + 1
        print(x.sum())
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map_async(total, [x, x[:10]]).get(120))
    """
    assert run_python(code).split() == [str(2**19 * (2**20 + 1)), str(2**20 * (2**20 + 1)), "110"]


def test_more_than_four_billion_elements():
    ones = nf.broadcast_to(nf.array(sample(2**16, "bool") | True).view("uint8"), (2**16 + 1, 2**16))
    assert ones.max(axis=1).sum() == 2**16 + 1
