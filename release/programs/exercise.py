"""Runs each family of numfuse's CPU code beside NumPy, and prints the vector instructions that it used."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import numfuse as nf
from numfuse import _core

RNG = np.random.default_rng(0)
VALUES = RNG.uniform(1, 3, (2, 96, 96))
ROWS = RNG.integers(96, size=3000)


def scatter(xp, a, b):
    total = xp.zeros_like(a)
    xp.add.at(total, ROWS, b[ROWS])
    return total


CASES = [
    lambda xp, a, b: xp.where(a > b, a * b + a, b.T),
    lambda xp, a, b: xp.concatenate([a[::2], b[::-1]]).astype("complex128"),
    lambda xp, a, b: a.sum(axis=0) + b.max(axis=1),
    lambda xp, a, b: a.real.argmax(axis=1) + xp.argsort(b.real, stable=True),
    lambda xp, a, b: xp.cumsum(a, axis=1),
    lambda xp, a, b: a[a > b],
    lambda xp, a, b: a @ b,
    lambda xp, a, b: a @ b[0],
    scatter,
]
FLOAT_CASES = [
    lambda xp, a, b: xp.exp(a) + xp.log(a) + xp.tanh(b) + xp.sqrt(a / b),
    lambda xp, a, b: xp.sin(a) + xp.arctan2(a, b) + a**b,
    lambda xp, a, b: xp.floor(a) + xp.rint(b) + a % b,
]
TOLERANCES = {"float16": 2e-2, "float32": 1e-5, "float64": 1e-12, "complex64": 1e-5, "int32": 0, "uint8": 0}

for dtype, rtol in TOLERANCES.items():
    a, b = VALUES.astype(dtype)
    for number, case in enumerate(CASES + FLOAT_CASES * dtype.startswith("float")):
        got = case(nf, nf.array(a), nf.array(b)).get()
        np.testing.assert_allclose(got, case(np, a, b), rtol, err_msg=f"case {number} in {dtype}", strict=True)

images, filters = RNG.random((2, 8, 12, 12), "float32"), RNG.random((16, 8, 3, 3), "float32")
convolved = np.einsum("nchwij,kcij->nkhw", sliding_window_view(images, (3, 3), (2, 3)), filters)
np.testing.assert_allclose(nf.nn.conv(nf.array(images), nf.array(filters)).get(), convolved, 1e-5)
assert abs(nf.random.default_rng(0).standard_normal(100_000).std() - 1) < 0.01
print(_core.cpu_isa())
