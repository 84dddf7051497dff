"""The elementwise ops that are not ufuncs, on hard inputs."""

import numpy as np
import pytest

import numfuse as nf
from ops.values import assert_none, hard_operands
from support.arrays import DTYPES, FLOATS, differing_bits, for_dtypes, put

pytestmark = [
    pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning"),
    pytest.mark.filterwarnings("ignore:.* encountered in"),
]


def is_specified(values, target):
    """A float may only be cast to an integer that can hold its whole part."""
    if values.dtype.kind not in "fc" or np.dtype(target).kind not in "iu":
        return True
    whole = np.trunc(values.real.astype(np.longdouble))
    return (np.iinfo(target).min <= whole) & (whole <= np.iinfo(target).max)


@for_dtypes(DTYPES)
def test_casts_give_numpys_bits(dtype):
    (values,) = hard_operands(dtype)
    (ours,) = put(values)
    results = [ours.astype(target) for target in DTYPES]
    nf.eval(*results)
    for target, result in zip(DTYPES, results, strict=True):
        got, want = result.get(), values.astype(target)
        assert_none(differing_bits(got, want) & is_specified(values, target), [values], got, want)


@for_dtypes(["float32", "float64"])
def test_a_cast_to_float16_rounds_once_around_every_tie(agree, dtype):
    halves = np.arange(0x7C01, dtype="uint16").view("float16").astype(dtype)
    ties = (halves[:-1] + np.minimum(halves[1:], 65536)) / 2
    near = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    agree(lambda xp, x: (x.astype("float16"), (-x).astype("float16")), near)


def test_float16_rounds_after_every_operation(agree):
    every = np.arange(2**16, dtype="uint16").view("float16")
    a, b, c = (np.random.default_rng(seed).permutation(every) for seed in range(3))
    agree(lambda xp, a, b, c: (a * b + c, a * b - c, (a + b) - a, a / b * b, xp.sqrt(a) * c), a, b, c)


@for_dtypes(DTYPES)
def test_where_copies_the_bits_of_its_choice(agree, dtype):
    agree(lambda xp, condition, a, b: xp.where(condition, a, b), *hard_operands("bool", dtype, dtype))


@for_dtypes(DTYPES)
def test_clip_between_arrays_gives_numpys_values(dtype):
    operands = hard_operands(dtype, dtype, dtype)
    got, want = nf.clip(*put(*operands)).get(), np.clip(*operands)
    # Between arrays NumPy turns a zero into a bound that is the other zero; between scalars it does not.
    assert_none(differing_bits(got, want) & (got != want), operands, got, want)


@for_dtypes(FLOATS)
def test_clip_between_scalars_gives_numpys_bits(agree, dtype):
    bounds = [(0.0, 1.0), (-1.0, -0.0), (2.0, 1.0), (np.nan, 1.0), (0.0, np.nan), (-np.inf, np.inf)]
    agree(lambda xp, x: [xp.clip(x, low, high) for low, high in bounds], *hard_operands(dtype))
