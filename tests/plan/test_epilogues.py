"""A map that follows a product or a convolution in place is part of its kernel."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample
from support.engine import ON_CPU, cpu_only, needs_compiler, settings

STEPS = {
    "scaled": lambda a, old, bias: 2 * a,
    "accumulated": lambda a, old, bias: 2 * a + 3 * old,
    "bias": lambda a, old, bias: a + bias,
    "relu": lambda a, old, bias: nf.maximum(a, 0),
    "floor": lambda a, old, bias: nf.maximum(bias + a, 1),
    "bias_relu": lambda a, old, bias: nf.maximum(a + bias, 0),
    "leaky_relu": lambda a, old, bias: nf.maximum(a + bias, 0) + 0.1 * nf.minimum(a + bias, 0),
    "relu_gradient": lambda a, old, bias: a * (old > 0),
}


def centred(shape, seed=0, dtype="float32"):
    return put((sample(shape, "float64", seed) / 5 - 1).astype(dtype))[0]


def channels_last(x):
    return nf.ascontiguousarray(nf.moveaxis(x, 1, -1)).transpose(0, 3, 1, 2)


def product(m, k, n, *batch):
    a, b = centred((*batch, m, k)), centred((*batch, k, n), 1)
    return lambda: a @ b


def conv(x_shape, w_shape, lay_out=nf.asarray, dtype="float32", **options):
    x, w = lay_out(centred(x_shape, 0, dtype)), centred(w_shape, 1, dtype)
    nf.eval(x)
    return lambda: nf.nn.conv(x, w, **options)


def input_grad(stride):
    dy, w = centred((3, 8, 36 // stride, 36 // stride)), centred((8, 5, 3, 3), 1)
    return lambda: nf.nn.conv_input_grad(dy, w, (3, 5, 36, 36), stride=stride, padding=1)


ROUTINES = {
    "small_product": lambda: product(40, 20, 30),
    "blocks": lambda: product(300, 70, 1100),
    "cut_across_k": lambda: product(24, 5000, 40),
    "batch": lambda: product(20, 30, 17, 9),
    "channels_first": lambda: conv((3, 6, 40, 37), (20, 6, 3, 3), padding=1),
    "channels_last": lambda: conv((3, 6, 21, 20), (300, 6, 3, 3), channels_last, stride=2),
    "groups": lambda: conv((2, 8, 20, 20), (80, 4, 3, 3), channels_last, groups=2),
    "depthwise": lambda: conv((2, 40, 20, 20), (40, 1, 3, 3), groups=40),
    "half": lambda: conv((3, 6, 20, 20), (12, 6, 1, 1), dtype="float16"),
    "input_grad": lambda: input_grad(1),
    "strided_input_grad": lambda: input_grad(2),
}


def apart_and_joined(routine, step):
    """The step's result after a look at the routine's, and as it is pending without one."""
    raw = routine()
    old = nf.empty_like(raw)
    old[...] = centred(raw.shape, 2)
    bias = centred((raw.shape[1], 1, 1) if raw.ndim == 4 else raw.shape[-1], 3, raw.dtype)
    nf.eval(raw, old)
    return step(raw, old, bias).get(), step(routine(), old, bias), (old, bias)


@pytest.mark.parametrize("name", ROUTINES)
def test_an_epilogue_changes_no_bit(name):
    routine = ROUTINES[name]()
    for step in STEPS.values():
        apart, joined, _operands = apart_and_joined(routine, step)
        if ON_CPU:
            assert [kernel.kind for kernel in nf.explain(joined).kernels] == ["library"]
        assert joined.get().tobytes() == apart.tobytes()


@cpu_only
@needs_compiler
@pytest.mark.parametrize("name", ["blocks", "channels_first", "channels_last"])
def test_a_compiled_epilogue_changes_no_bit(name):
    with settings(cpu_tier="compiled"):
        apart, joined, _operands = apart_and_joined(ROUTINES[name](), STEPS["bias_relu"])
        assert joined.get().tobytes() == apart.tobytes()


def test_an_epilogue_is_replayed():
    a, b, bias = centred((300, 70)), centred((70, 200), 1), centred(200, 2)

    def layers(a):
        return nf.maximum(nf.maximum(a @ b + bias, 0) @ b.T, 0)

    fused = nf.fuse(layers)
    for scale in (1, 2, 3):
        assert fused(a * scale).get().tobytes() == layers(a * scale).get().tobytes()


@pytest.mark.parametrize("step", ["bias", "relu", "floor", "bias_relu"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_under_fast_math_every_device_takes_bias_and_relu_into_a_product(dtype, step):
    a, b = centred((256, 64), 0, dtype), centred((64, 384), 1, dtype)
    with settings(fast_math=True):
        apart, joined, _operands = apart_and_joined(lambda: a @ b, STEPS[step])
        if not (ON_CPU and dtype == "float16"):  # There it is widened first.
            assert len(nf.explain(joined).kernels) == 1
        np.testing.assert_allclose(joined.get(), apart, atol=0.02)  # float16 and TF32 have 11 bits, and sums reach 10.
