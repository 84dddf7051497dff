"""Python's threads share the engine, and run while it does."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import cpu_only, run_python

SIZE = 100_000


def test_threads_share_the_record():
    def body(x, steps):
        for step in range(steps):
            x = x * 0.5 + x[::-1]
            x[step] = float(x.max())
            x /= 2
        return x

    (shared,) = put(sample(SIZE))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(body, [shared] * 8, range(20, 28)))
    assert_same(results, [body(sample(SIZE), steps) for steps in range(20, 28)])


def test_threads_write_their_own_rows_of_one_array():
    def fill(row):
        for _ in range(30):
            table[row] += row
            assert table[row].min() == table[row, -1]

    (table,) = put(np.zeros((6, SIZE), "int32"))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(fill, range(6)))
    assert_same(table, np.repeat(np.arange(6, dtype="int32")[:, None] * 30, SIZE, axis=1))


def test_every_way_into_the_engine_at_once():
    host = sample(SIZE, "float64")
    (x,) = put(host)
    square = nf.fuse(lambda x: x * x)

    def in_cycle():
        cycle = [x + 1, nf.fuse(lambda x: x + 1)]
        cycle.append(cycle)
        result = cycle[1](x)
        del cycle
        gc.collect(0)
        return result

    ways = [
        (lambda: square(x), host * host),
        (lambda: nf.grad(lambda x: (x * x).sum())(x), 2 * host),
        (lambda: nf.sort(x), np.sort(host)),
        (lambda: nf.asarray(np.asarray(x + 1)), host + 1),
        (lambda: nf.unwrap(x, period=1e9), host),
        (lambda: nf.array([x[i] + 1 for i in range(50)]), host[:50] + 1),
        (lambda: x.reshape(-1, 100).T @ nf.eye(1000), host.reshape(-1, 100).T.copy()),
        (in_cycle, host + 1),
    ]

    def repeat(way):
        for _ in range(15):
            assert np.array_equal(nf.asnumpy(way[0]()), way[1])

    with ThreadPoolExecutor(len(ways)) as pool:
        list(pool.map(repeat, ways))


def test_a_thread_that_runs_kernel_after_kernel_starves_nobody():
    (x,) = put(sample(2**20))
    is_done = threading.Event()

    def hog():
        while not is_done.is_set():
            nf.eval(x + 1)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(hog)
        try:
            assert [float((nf.ones(SIZE) * n).sum()) for n in range(20)] == [SIZE * n for n in range(20)]
        finally:
            is_done.set()


def test_a_fused_body_may_wait_for_a_thread_that_computes():
    (x,) = put(sample(SIZE, "int64"))
    with ThreadPoolExecutor(1) as pool:
        step = nf.fuse(lambda x: x + pool.submit(lambda: int((x * 2).sum())).result())
        assert_same(step(x), sample(SIZE, "int64") + 2 * sample(SIZE, "int64").sum())


BUSY_THREADS = """
        import os, signal, threading
        signal.alarm(300)
        x = nf.arange(2**20) + 1
        def spin(work):
            while True:
                work()
        step = nf.fuse(lambda x: nf.eval(x * 3))
        for work in (lambda: nf.eval(x * x), lambda: (x + 1).sum().item(), lambda: nf.unwrap(x), lambda: step(x)):
            threading.Thread(target=spin, args=[work], daemon=True).start()
"""


@cpu_only
def test_a_fork_waits_for_another_threads_kernel():
    code = """
        for _ in range(10):
            child = os.fork()
            if child == 0:
                os._exit(int((x * 2).max() != 2**21))
            print(os.waitpid(child, 0)[1], end="")
    """
    assert run_python(BUSY_THREADS + code) == "0" * 10


@pytest.mark.parametrize("attempt", range(3))
def test_the_interpreter_shuts_down_under_busy_threads_and_live_arrays(attempt):
    code = """
        class Late:
            def __del__(self, x=x, write=os.write):
                write(1, b"%d" % (x * 2).max())
        pending, view = x * 5, x[::2]
        cycle = [pending, Late()]
        cycle.append(cycle)
        for _ in range(20):
            nf.eval(x - 1)
        del cycle, Late
    """
    assert run_python(BUSY_THREADS + code) == str(2**21)
