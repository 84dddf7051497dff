"""Elements and totals behave as NumPy's scalars do."""

import math
import numbers

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, for_dtypes, put, sample


def test_scalars_are_immutable(agree, size):
    def body(xp):
        x = xp.arange(float(size))
        first, total = x[0], x.sum()
        x[0] = 9
        kept = total
        total += 1
        return first, kept, total

    agree(body)


def test_a_scalar_refuses_assignment():
    with pytest.raises(TypeError):
        nf.ones(3).sum()[...] = 1


@for_dtypes(DTYPES)
def test_scalars_print_hash_and_compare_as_numpys_do(agree, dtype):
    def body(xp, x):
        element = x[1]
        return repr(element), str(element), f"{element}", hash(element), bool(element), complex(element), element == 3

    agree(body, sample(4, dtype))


def test_a_pending_total_serves_as_a_python_number(agree, size):
    def body(xp, x):
        def total():
            return x.sum()

        as_number = float(total()), int(total()), round(total()), math.floor(total()), math.trunc(total())
        return as_number, f"{total():.2f}", {float(total()): "found"}[total()], total().is_integer(), round(total(), 1)

    agree(body, sample(size, "float64").round() / 4, native=False)


def test_an_integer_scalar_is_an_index(agree, size):
    def body(xp, x):
        two = xp.arange(size)[2]
        return list(range(two)), "abc"[two], x[two], x[two:], x[x.argmax()], xp.zeros((two, 3)), x.reshape(two, -1)

    agree(body, sample(size))


def test_scalar_arithmetic_is_strongly_typed(agree):
    def body(xp, x, y):
        return x[0] + y[1], x[0] * 2.5, y[0] // 2, y[1] + x, -y[2], xp.sqrt(x[1]), x[0].astype("int8"), x[1].real

    agree(body, sample(3), sample(3, "int64"))


def test_scalars_and_arrays_of_no_dimensions_stay_apart(agree):
    def body(xp, x):
        array = xp.asarray(x[0])
        array += 1
        return array, array[()], array + 1, x[0][...], x[0].copy(), xp.isscalar(x[0]), xp.isscalar(array)

    agree(body, sample(3))


def test_only_scalars_are_numbers_and_hashable():
    (x,) = put(np.ones(()))
    assert isinstance(x[()], numbers.Number)
    assert not isinstance(x, numbers.Number)
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)
