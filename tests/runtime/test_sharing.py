"""Memory that is shared with NumPy stays in step."""

import gc
import weakref

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, sample

EXPORTS = {
    "asarray": np.asarray,
    "buffer": lambda array: np.asarray(memoryview(array)),
    "dlpack": np.from_dlpack,
}
IMPORTS = {"asarray": lambda array: nf.asarray(array, device="cpu", copy=False), "dlpack": nf.from_dlpack}


def assert_in_step(ours, theirs):
    before = ours + 1
    theirs[0] = 5
    ours += 2
    assert (theirs[0], theirs[1], float(ours[0]), float(before[0])) == (7, 2, 7, 1)
    ours[1:] += ours[:-1]
    assert (theirs[1], theirs[2]) == (9, 4)


@pytest.mark.parametrize("way", EXPORTS)
def test_our_memory_is_shared_with_numpy(way, size):
    ours = nf.zeros(2 * size, device="cpu")[::2]
    assert_in_step(ours, EXPORTS[way](ours))


@pytest.mark.parametrize("way", IMPORTS)
def test_numpys_memory_is_shared_with_us(way, size):
    theirs = np.zeros(2 * size)[::-2]
    assert_in_step(IMPORTS[way](theirs), theirs)


def test_sharing_first_runs_the_pending_readers(size):
    ours = nf.array(sample(size), device="cpu")
    before = ours * 2
    np.asarray(ours)[:] = 0
    assert_same((before, ours), (sample(size) * 2, np.zeros(size, "float32")))


def test_two_arrays_over_one_numpy_array_may_overlap():
    memory, want = np.arange(10_000), np.arange(10_000)
    target, source = IMPORTS["asarray"](memory[1:]), IMPORTS["asarray"](memory[:-1])
    target += source
    want[1:] += want[:-1]
    assert np.array_equal(memory, want)


def test_laziness_returns_when_the_sharing_ends():
    ours = nf.ones(5000, device="cpu")
    theirs = np.asarray(ours)[1:]
    assert nf.explain(ours * 2).kernels == []
    del theirs
    assert len(nf.explain(ours * 2).kernels) == 1


def test_shared_memory_outlives_its_first_owner():
    theirs = np.asarray(nf.arange(100_000, device="cpu") * 2)
    source = np.arange(100_000)
    ours, alive = IMPORTS["asarray"](source), weakref.ref(source)
    del source
    gc.collect()
    nf.eval(nf.full(100_000, -1, device="cpu"))
    assert np.array_equal(theirs, (ours * 2).get())
    del ours
    gc.collect()
    assert alive() is None


def test_read_only_memory_stays_read_only():
    assert not np.asarray(nf.broadcast_to(nf.ones(3, device="cpu"), (2, 3))).flags.writeable
    ours = IMPORTS["asarray"](np.frombuffer(bytes(800)))
    with pytest.raises(ValueError, match="read-only"):
        ours += 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        ours.flags.writeable = True
