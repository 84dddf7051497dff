"""Memory that is shared with PyTorch and JAX on the CPU. Each test is skipped without its library."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, assert_same, for_dtypes, put, sample
from support.engine import cpu_only

pytestmark = cpu_only


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices("cpu")[0]):
        yield jax


@for_dtypes(DTYPES)
def test_a_round_trip_through_pytorch_keeps_the_memory(torch, dtype):
    values = sample((40, 60), dtype)
    x = put(values)[0].T[::2]
    tensor = torch.from_dlpack(x)
    back = nf.from_dlpack(tensor)
    assert tensor.data_ptr() == x.ctypes.data == back.ctypes.data
    assert_same(back, values.T[::2])


def test_pytorch_sees_pending_work_and_later_writes(torch):
    x = nf.arange(5000.0) * 2
    tensor = torch.from_dlpack(x)
    x += 1
    assert np.array_equal(tensor.numpy(), np.arange(5000.0) * 2 + 1)


def test_a_write_in_pytorch_reaches_only_later_results(torch):
    tensor = torch.ones(5000)
    x = nf.from_dlpack(tensor)
    before = x * 2
    tensor += 1
    assert_same((before, x * 2), (np.full(5000, 2, "float32"), np.full(5000, 4, "float32")))


def test_jax_shares_our_memory(jax):
    values = sample((40, 60))
    x = put(values)[0] * 2
    theirs = jax.numpy.from_dlpack(x)
    assert theirs.unsafe_buffer_pointer() == x.ctypes.data
    assert np.array_equal(theirs, values * 2)


def test_we_share_jaxs_memory_and_do_not_write_it(jax):
    theirs = jax.numpy.arange(5000, dtype="int32")
    x = nf.from_dlpack(theirs)
    assert x.ctypes.data == theirs.unsafe_buffer_pointer()
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    assert_same(x, np.arange(5000, dtype="int32"))
