"""What the array API standard adds to NumPy's functions."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same
from support.engine import needs_gpu


def test_arrays_and_scalars_name_their_namespace():
    x = nf.ones(2)
    assert x.__array_namespace__() is x[0].__array_namespace__(api_version=nf.__array_api_version__) is nf
    with pytest.raises(ValueError, match=r'Version "1999\.12" of the Array API Standard is not supported'):
        x.__array_namespace__(api_version="1999.12")


def test_inspection_agrees_with_numpy_but_for_the_devices():
    ours, theirs = nf.__array_namespace_info__(), np.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.default_device() == nf.ones(1).device
    assert ours.devices() == tuple(nf.devices())
    for device in ours.devices():
        assert ours.default_dtypes(device=device) == theirs.default_dtypes()
        assert ours.dtypes(device=device, kind="integral") == theirs.dtypes(kind="integral")
    with pytest.raises(ValueError, match="abacus"):
        ours.dtypes(device="abacus")


@pytest.mark.parametrize("copy", [None, False, True])
def test_dlpack_shares_unless_asked_to_copy(copy):
    ours, theirs = nf.zeros(4, device="cpu"), np.zeros(4)
    np.from_dlpack(ours[::2], copy=copy)[:] = 1
    nf.from_dlpack(theirs[::2], copy=copy)[:] = 1
    assert ours.tolist() == theirs.tolist() == ([0] * 4 if copy else [1, 0, 1, 0])


@needs_gpu
def test_dlpack_copies_a_gpu_array_only_for_a_consumer_that_asks_for_the_cpu():
    x = nf.arange(3, device="cuda")
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2]
    assert_same(nf.from_dlpack(np.arange(3), device="cuda") + x, np.arange(3) * 2)
    for options in ({}, {"device": "cpu", "copy": False}):
        with pytest.raises(BufferError):
            np.from_dlpack(x, **options)
