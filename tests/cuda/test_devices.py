"""Choosing a device, with and without a GPU."""

import pickle

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from support.arrays import DTYPES, assert_same, for_dtypes, put, sample
from support.engine import needs_gpu, needs_no_gpu, run_python, start_python


def test_the_cpu_is_always_there():
    assert nf.devices()[0] == nf.device("cpu") == "cpu"
    with nf.device("cpu") as device:
        assert nf.ones(3).device == device == pickle.loads(pickle.dumps(device))


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", ""])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(ValueError, match="unknown device"):
        nf.zeros(3, device=name)


def test_with_the_gpus_hidden_the_cpu_works():
    code = "print(*nf.devices(), nf.ones(5000).sum())"
    assert run_python(code, CUDA_VISIBLE_DEVICES="", NUMFUSE_DEVICE=None) == "cpu 5000.0"


def test_with_the_gpus_hidden_asking_for_one_says_what_is_missing():
    process = start_python("nf.ones(3)", CUDA_VISIBLE_DEVICES="", NUMFUSE_DEVICE="cuda")
    assert process.returncode == 1
    assert any(word in process.stderr.splitlines()[-1] for word in ("driver", "GPU"))


@needs_no_gpu
@pytest.mark.parametrize(
    "ask",
    [
        lambda: nf.zeros(3, device="cuda"),
        lambda: nf.array([1], device="cuda:1"),
        lambda: nf.ones(3).to_device("cuda"),
        lambda: nf.device("cuda").__enter__(),
    ],
)
def test_without_a_gpu_asking_for_one_fails_at_the_call(ask):
    with pytest.raises(RuntimeError, match=r"driver|GPU"):
        ask()
    assert nf.ones(3).device == "cpu"


@needs_no_gpu
@for_dtypes(DTYPES)
def test_each_kind_of_kernel_compiles_without_a_gpu(dtype):
    x, points = put(sample((600, 600), dtype), sample((5000, 3), dtype))
    for result in (x + x.T, x * x.sum(1, keepdims=True), x.max(0), x.argmin(), points.prod(1)):
        assert _core.compile_for_cuda(result) == len(nf.explain(result).kernels) > 0


@needs_gpu
def test_a_device_block_chooses_where_new_arrays_go():
    outside = nf.ones(3).device
    with nf.device("cuda"):
        with nf.device("cpu"):
            inner = nf.ones(3)
        made = nf.arange(3), nf.linspace(0, 1), nf.eye(2), nf.zeros_like(inner), inner + 1
    assert [str(array.device) for array in made] == ["cuda:0"] * 3 + ["cpu"] * 2
    assert nf.ones(3).device == outside


@needs_gpu
@pytest.mark.parametrize("combine", [nf.add, nf.dot, lambda x, y: nf.concatenate([x, y]), nf.copyto])
def test_mixing_devices_is_an_error_that_names_both(combine):
    with pytest.raises(ValueError, match=r"cpu and cuda:0.*to_device"):
        combine(nf.ones(3, device="cpu"), nf.ones(3, device="cuda"))


@needs_gpu
def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(RuntimeError, match="cuda:99"):
        nf.ones(3, device="cuda:99")


@needs_gpu
@for_dtypes(DTYPES)
def test_views_move_between_devices(dtype):
    theirs = sample((40, 50), dtype)
    there = nf.array(theirs, device="cpu").T[::-2].to_device("cuda")
    assert there.device == "cuda:0"
    assert_same((there + there)[1:].to_device("cpu"), (theirs.T[::-2] + theirs.T[::-2])[1:].copy("K"))


@needs_gpu
def test_numpy_gets_a_copy_of_a_gpu_array():
    x = nf.zeros(100, device="cuda")
    np.asarray(x)[0] = 1
    assert x.sum() == 0
    with pytest.raises(ValueError):
        np.asarray(x, copy=False)
    with pytest.raises(BufferError):
        np.from_dlpack(x)
