"""Checks gradients against finite differences."""

import numpy as np

import numfuse as nf

STEP = 1e-6


def spread(shape, seed=0, dtype="float64", low=0.2, high=0.8):
    """Values that are far enough apart for no small step to change their order."""
    rng = np.random.default_rng(seed)
    count = int(np.prod(shape))
    real, imag = (rng.permuted(np.linspace(low, high, count)) + rng.uniform(-0.01, 0.01) for _ in range(2))
    return (real + 1j * imag if "complex" in dtype else real).astype(dtype).reshape(shape)


def noise_like(array, seed):
    return spread(array.shape, seed, str(array.dtype), -1, 1.5)


def _as_tuple(f):
    def call(*arrays):
        result = f(*arrays)
        return tuple(result) if isinstance(result, tuple | list) else (result,)

    return call


def _inner(some, others):
    return sum(np.vdot(nf.asnumpy(one), nf.asnumpy(other)).real for one, other in zip(some, others, strict=True))


def check_gradient(f, *inputs, order=2):
    """Compares the slope in a random direction for each input in turn, and then does so for the gradient itself."""
    f = _as_tuple(f)
    outputs, pull_back = nf.vjp(f, *map(nf.array, inputs))
    cotangents = tuple(noise_like(output, 10 + i) for i, output in enumerate(outputs))
    for i, (gradient, given) in enumerate(zip(pull_back(cotangents), inputs, strict=True)):
        assert (gradient.shape, gradient.dtype) == (given.shape, given.dtype)
        direction = noise_like(given, 20 + i)
        ahead, behind = (
            _inner(cotangents, f(*(nf.array(x + step * direction if j == i else x) for j, x in enumerate(inputs))))
            for step in (STEP, -STEP)
        )
        slope = _inner([gradient], [direction])
        np.testing.assert_allclose(slope, (ahead - behind) / (2 * STEP), rtol=1e-6, atol=1e-6, err_msg=f"input {i}")
    if order > 1:
        check_gradient(lambda *arrays: nf.vjp(f, *arrays)[1](cotangents), *inputs, order=order - 1)
