import pickle
from pathlib import Path

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, assert_same, for_dtypes, put, sample
from support.engine import cpu_only

STORED = Path(__file__).with_name("pickles")


def out_of_band(array):
    buffers = []
    return pickle.dumps(array, 5, buffer_callback=buffers.append), buffers


@pytest.mark.parametrize("name", ["unversioned", "1-protocol-4", "1-protocol-5"])
def test_stored_pickles_still_open(name):
    """Add a sample for each new format, and never write one again."""
    turned = np.arange(24, dtype="float32").reshape(2, 3, 4).transpose(1, 2, 0) * 0.5
    want = [turned, np.int64(6), np.array(1 + 2j), np.zeros((0, 2), bool)]
    assert_same(pickle.loads((STORED / f"{name}.pickle").read_bytes()), want)


@for_dtypes(DTYPES)
@pytest.mark.parametrize("protocol", [0, 2, 4, 5, "out of band"])
def test_every_layout_comes_back(dtype, protocol):
    def views(x):
        return x, x.T, x.transpose(1, 2, 0), x[::-1, :, ::2], x[:0], x[0, 0, 0], x[0, 0, 0, ...]

    values = sample((2, 3, 4), dtype)
    ours = views(*put(values))
    data, buffers = out_of_band(ours) if protocol == "out of band" else (pickle.dumps(ours, protocol), None)
    assert_same(pickle.loads(data, buffers=buffers), tuple(view.copy("K") for view in views(values)))


def test_a_broadcast_array_comes_back_dense():
    restored = pickle.loads(pickle.dumps(nf.broadcast_to(nf.arange(3), (2, 3)), 5))
    restored[0] = 7
    assert_same(restored, np.array([[7, 7, 7], [0, 1, 2]]))


@cpu_only
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_out_of_band_nothing_is_copied(axes):
    x = put(sample((20, 30, 40)))[0].transpose(axes) * 2
    data, buffers = out_of_band(x)
    restored = pickle.loads(data, buffers=buffers)
    assert len(data) < 200
    assert (restored.ctypes.data, restored.strides) == (x.ctypes.data, x.strides)


@pytest.mark.parametrize("wrap", [memoryview, lambda buffer: buffer], ids=["memoryview", "bytearray"])
def test_a_buffer_may_be_used_again_after_loading(wrap):
    values = sample(5000)
    data, (buffer,) = out_of_band(*put(values))
    received = bytearray(buffer.raw())
    doubled = pickle.loads(data, buffers=[wrap(received)]) * 2
    assert received == values.tobytes()
    received[:] = bytes(len(received))
    assert_same(doubled, values * 2)


def test_a_pickle_from_a_missing_device_loads_on_the_default_one():
    load, fields = nf.arange(3).__reduce__()
    restored = load(*fields[:-1], "cuda:99")
    assert restored.device == nf.ones(1).device
    assert_same(restored, np.arange(3))


def test_a_newer_format_is_refused():
    load, fields = nf.arange(3).__reduce__()
    with pytest.raises(pickle.UnpicklingError, match=r"format 2, .* upgrade numfuse"):
        load(2, *fields[1:])


def test_every_function_can_be_sent_to_a_worker():
    functions = [value for name in set(dir(nf)) - {"test"} if callable(value := getattr(nf, name)) and name[0] != "_"]
    assert nf.asnumpy in functions
    assert pickle.loads(pickle.dumps(functions)) == functions
    assert_same(pickle.loads(pickle.dumps(nf.random.rand))(3), nf.random.rand(3).get())
