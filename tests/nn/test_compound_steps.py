"""What follows a convolution or a matrix product costs one pass at most, and changes no bit."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put
from support.convolving import ORDERS, Layer, stored
from support.engine import ON_CPU

LAYER = Layer((4, 24, 12, 11), (16, 24, 3, 3), padding=1)

ROUTINES = {
    "conv": lambda x, w, dy: nf.nn.conv(x, w, padding=1),
    "conv_input_grad": lambda x, w, dy: nf.nn.conv_input_grad(dy, w, x.shape, padding=1),
    "conv_weight_grad": lambda x, w, dy: nf.nn.conv_weight_grad(x, dy, w.shape, padding=1),
    "matmul": lambda x, w, dy: x.ravel("K").reshape(-1, 72) @ w.ravel("K").reshape(72, -1),
}


def channel_sum(a):
    return a.sum(axis=(0, *range(2, a.ndim)))


def accumulate_in_place(a, old, bias):
    old += 2 * a
    return [old]


def with_channel_sum(a):
    return [a, channel_sum(a)]


STEPS = {
    "scale": lambda a, old, bias: [2 * a],
    "accumulate": lambda a, old, bias: [2 * a + 3 * old],
    "accumulate_in_place": accumulate_in_place,
    "bias": lambda a, old, bias: [a + bias],
    "relu": lambda a, old, bias: [nf.maximum(a, 0)],
    "scale_bias_relu": lambda a, old, bias: [nf.maximum(a * bias + bias, 0)],
    "bias_leaky_relu": lambda a, old, bias: [nf.maximum(a + bias, 0) + 0.1 * nf.minimum(a + bias, 0)],
    "relu_gradient": lambda a, old, bias: [nf.where(old > 0, a, 0.1 * a)],
    "channel_sum": lambda a, old, bias: with_channel_sum(a),
    "relu_gradient_and_channel_sum": lambda a, old, bias: with_channel_sum(a * (old > 0)),
}


@pytest.mark.parametrize("order", ["channels_first", "channels_last"])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("routine", ROUTINES)
def test_a_step_is_one_pass_in_the_routines_own_memory(routine, step, order):
    arrays = [stored(array, ORDERS[order](4)) for array in LAYER.sample("float32")]
    raw = ROUTINES[routine](*arrays)
    with nf.profile() as alone:
        nf.eval(raw)
    old, (bias,) = raw - 1, put(np.linspace(-1, 1, raw.shape[1], dtype="float32").reshape(-1, *[1] * (raw.ndim - 2)))
    wanted = [result.get() for result in STEPS[step](raw, old.copy("K"), bias)]
    nf.eval(old)

    results = STEPS[step](ROUTINES[routine](*arrays), old, bias)
    with nf.profile() as profile:
        nf.eval(results)
    is_epilogue = ON_CPU and len(results) == 1 and routine != "conv_weight_grad" and step != "accumulate_in_place"
    assert [kernel.kind == "library" for kernel in profile.kernels] == ([True] if is_epilogue else [True, False])
    assert profile.peak_bytes < max(alone.peak_bytes + 1, 1.5 * raw.nbytes)
    assert_same(results, wanted)
