"""A user's program, which `mypy --strict` must accept. `assert_type` fails for a name that is only `Any`."""

from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import numfuse as nf


@nf.fuse
def centre(x: nf.ndarray) -> nf.ndarray:
    return (x - x.mean(axis=0)) / x.std(axis=0)


with nf.device("cpu"):
    x = nf.linspace(0, 1, 12).reshape(4, 3)
assert_type(nf.exp, nf.ufunc)
assert_type(nf.random.default_rng(0), nf.random.Generator)
assert_type(nf.nn.softmax(centre(nf.exp(x))), nf.ndarray)
assert_type(nf.zeros(3, nf.float32).get(), NDArray[Any])
assert_type(nf.ones(3).flags.writeable, bool)
print(nf.add.reduce(x), nf.linalg.norm(x), np.sqrt(x))


def mistakes() -> None:
    """Under --strict, an `ignore` that is not needed is an error."""
    nf.zeros("three")  # type: ignore[arg-type]
    nf.exp(x, output=x)  # type: ignore[call-arg]
