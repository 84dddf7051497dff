"""A costly map of one narrow array goes through a table, and has the bits that computing each element gives."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import differing_bits, for_dtypes, put
from support.engine import cpu_only, needs_compiler

pytestmark = cpu_only

MAPS = {
    "gelu": lambda x, s: 0.5 * x * (1 + nf.tanh(s * (x + 0.044715 * x * x * x))),
    "gamma": lambda x, s: (255 * (abs(x / 70_000) ** s)).astype("uint8"),
    "wide": lambda x, s: nf.exp(x * 1j / s.astype("float64")),
}


@for_dtypes(["float16", "int8", "uint8", "int16"])
@pytest.mark.parametrize("body", MAPS.values(), ids=MAPS)
def test_every_value_has_its_own_result(body, dtype):
    values = np.random.default_rng(0).integers(0, 256, 2**21 + 7, "uint8")
    x, scale = put(values, np.array(0.8, "float16"))
    x = x[1:].view(dtype)  # Not aligned.
    pieces = [body(piece, scale).get() for piece in nf.array_split(x, 40)]  # Too short for a table.
    assert not differing_bits(body(x, scale).get(), np.concatenate(pieces)).any()


def test_in_place():
    values = np.random.default_rng(0).random(2**20).astype("float16")
    (x,) = put(values)
    want = np.concatenate([(nf.sin(nf.exp(piece) * 3) + 1).get() for piece in nf.array_split(x, 40)])
    x[:] = nf.sin(nf.exp(x) * 3) + 1
    assert x.get().tobytes() == want.tobytes()


@needs_compiler
def test_a_users_op_meets_no_value_that_the_array_lacks():
    share = nf.kernel("x", "120 / x")
    (x,) = put(np.full(2**20, 5, "int8"))
    assert (nf.sin(share(x).astype("float64")).get() == nf.sin(24.0)).all()
