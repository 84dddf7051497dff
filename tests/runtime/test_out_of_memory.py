"""Running out of memory is a MemoryError, after which every array is usable."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import cpu_only, run_python

PETABYTE = 2**50


@pytest.mark.parametrize("make", [nf.empty, nf.ones, lambda count, dtype: nf.arange(count).astype(dtype)])
def test_an_impossible_array_is_a_memory_error(make):
    with pytest.raises(MemoryError):
        nf.eval(make(PETABYTE, "int8"))
    assert nf.ones(5000).sum() == 5000


def test_arrays_that_were_asked_for_with_it_are_unharmed():
    (x,) = put(sample(5000))
    before = x * 2
    x[1:] += x[:-1]
    after = x + 1
    huge = nf.broadcast_to(after, (PETABYTE // 5000, 5000)) * 2
    for _ in range(2):
        with pytest.raises(MemoryError):
            nf.eval(before, x, huge, after)
    want = sample(5000)
    want[1:] += want[:-1]
    assert_same((before, x, after), (sample(5000) * 2, want, want + 1))


def test_a_loop_runs_while_an_impossible_array_is_pending():
    huge = nf.ones(PETABYTE, "int8")
    with pytest.raises(MemoryError):
        nf.eval(huge)
    x = nf.zeros(100)
    for _ in range(20_000):
        x = x + 1
    assert_same(x, np.full(100, 20_000.0))


@cpu_only
def test_the_array_that_failed_is_computed_once_there_is_room():
    code = """
        import resource
        x = nf.arange(2**26)
        nf.eval(x)
        before = x[::-1] * 2
        x += 1
        after = x * x[::-1]
        small = (x[:1000] + 1).sum()

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + x.nbytes * 3 // 2, hard))
        try:
            nf.eval(before, x, after, small)
        except MemoryError:
            print("no room")
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        print(before[0], x[0], x[-1], after[1], small)
    """
    want = f"no room\n{2 * (2**26 - 1)} 1 {2**26} {2 * (2**26 - 1)} {sum(range(2, 1002))}"
    assert run_python(code) == want
