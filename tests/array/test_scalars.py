"""Elements and totals behave as NumPy's scalars do."""

import math
import numbers
import operator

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


OPERATORS = "add sub mul truediv floordiv mod lshift rshift and_ or_ xor lt le eq ne gt ge iadd isub".split()  # noqa: SIM905


@for_dtypes(DTYPES)
def test_an_operator_on_a_scalar_and_a_number_is_numpys(dtype):
    def outcome(function, *operands):
        try:
            with np.errstate(all="ignore"):
                result = function(*operands)
        except (TypeError, OverflowError) as error:
            return isinstance(error, TypeError)
        return result.dtype, repr(result.item())

    theirs = np.array([3, -128, 0]).astype(dtype)
    (ours,) = put(theirs)
    numbers = [1, -1, 127, 128, -129, 256, 2**31, 2**63 - 1, 2**63, -(2**63), 2**24 + 1, 0.1, np.float64(0.1), True]
    for function in (getattr(operator, name) for name in OPERATORS):
        if "complex" in dtype and function not in (operator.add, operator.eq):
            continue
        for i in range(3):
            array = theirs[i : i + 1].reshape(())
            plain = {operator.iadd: operator.add, operator.isub: operator.sub}.get(function, function)
            assert outcome(function, ours[i], ours[0]) == outcome(plain, array, theirs[0])
            for number in numbers:
                assert outcome(function, ours[i], number) == outcome(plain, array, number), (function, i, number)
                assert outcome(function, number, ours[i]) == outcome(plain, number, array), (function, i, number)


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


@for_dtypes(DTYPES)
def test_a_scalar_is_the_kind_of_number_that_numpys_is(agree, dtype):
    def body(xp, x):
        towers = numbers.Integral, numbers.Real, numbers.Complex
        return [isinstance(x[0], tower) for tower in towers], x.sum() == pytest.approx(3.001, abs=0.01)

    agree(body, np.ones(3, dtype))
