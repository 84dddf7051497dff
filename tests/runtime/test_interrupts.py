"""Ctrl-C stops long work, and every array keeps its value."""

import pytest

from support.engine import cpu_only, run_python

pytestmark = cpu_only

PRELUDE = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(300)

        def interrupted(work, *arguments):
            timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
            try:
                timer.start()  # It can only fire if the GIL is released.
                work(*arguments)
            except KeyboardInterrupt:
                return True

        def endless(x):
            return nf.sin(x[:, None, None] * x[:, None] + x)
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_a_kernel_stops_and_its_result_stays_pending(threads):
    code = """
        x = nf.arange(40_000.0)
        for total in (endless(x).sum((1, 2)), endless(x).sum((0, 1)), endless(x[:8000]).max()):
            assert interrupted(nf.eval, total)
            assert interrupted(nf.asnumpy, total)
        print(x.sum())
    """
    assert run_python(PRELUDE + code, NUMFUSE_THREADS=threads) == str(20_000 * 39_999.0)


def test_a_kernel_that_works_in_place_is_undone():
    code = """
        x = nf.array(np.linspace(1, 2, 3000))
        y = nf.array(np.ones(3000))
        y += nf.sin(x[:, None, None] * x[:100, None] + x).sum((1, 2))
        assert interrupted(nf.eval, y)
        first = x[:20].get()
        print(np.allclose(y[:20], 1 + np.sin(first[:, None, None] * x[:100, None].get() + x.get()).sum((1, 2))))
    """
    assert run_python(PRELUDE + code, NUMFUSE_THREADS=1, NUMFUSE_CPU_TIER="interpreter") == "True"


def test_a_loop_keeps_the_steps_that_it_has_made():
    code = """
        x, steps = nf.array(np.zeros(2**20)), nf.array(np.zeros(2**20, int))
        def loop():
            global x, steps
            while True:
                x, steps = x + 0.5, steps + 1
        for _ in range(3):
            assert interrupted(loop)
            assert (x == steps / 2).all()
        print(steps[0] > 0)
    """
    assert run_python(PRELUDE + code) == "True"


def test_a_replay_changes_all_of_its_arrays_or_none():
    code = """
        a, b = nf.array(np.zeros(2**20)), nf.array(np.zeros(2**20 + 1))
        @nf.fuse
        def step(a, b):
            a += 1
            b += 1
        def loop():
            while True:
                step(a, b)
        for _ in range(5):
            assert interrupted(loop)
            assert a.min() == a.max() == b.min() == b.max()
        print(a[0] > 0)
    """
    assert run_python(PRELUDE + code) == "True"


def test_a_product_stops():
    code = """
        a = nf.array(np.ones((2000, 2000), "float32"))
        power = a
        for _ in range(400):
            power = power @ a
        print(interrupted(nf.eval, power), a.sum())
    """
    assert run_python(PRELUDE + code, NUMFUSE_THREADS=1) == "True 4e+06"


def test_a_thread_that_waits_for_another_ones_kernel_is_interrupted():
    code = """
        x = nf.arange(40_000.0)
        threading.Thread(target=nf.eval, args=[endless(x).sum((1, 2))], daemon=True).start()
        def wait():
            while True:
                x[0]
        print(interrupted(wait), flush=True)
        os._exit(0)
    """
    assert run_python(PRELUDE + code) == "True"


def test_the_programs_own_handler_runs_afterwards():
    code = """
        heard = []
        signal.signal(signal.SIGINT, lambda *_: heard.append(float(x.sum())))
        x = nf.array(np.ones(2**22))
        def loop():
            while not heard:
                nf.eval(nf.sin(x))
        print(interrupted(loop), heard)
    """
    assert run_python(PRELUDE + code) == f"None [{2.0**22}]"
