"""Dtypes follow NEP 50, and every step rounds or wraps as NumPy's does."""

import operator

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, FLOATS, INTEGERS, REALS, assert_same, for_dtypes, put, sample

OPERATORS = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor lt le eq ne gt ge"


def outcome(function, *operands):
    try:
        with np.errstate(all="ignore"):
            return function(*operands).dtype
    except TypeError:
        return TypeError


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators_promote_as_numpy_does(name):
    arrays = [np.ones(100, dtype) for dtype in DTYPES]
    pairs = [*zip(put(*arrays), arrays, strict=True)]
    numbers = [(number, number) for number in (True, 3, 1.5, 1j, np.int8(3), np.uint64(3), np.float32(3))]
    function = getattr(operator, name)
    for x, a in pairs:
        for y, b in pairs + numbers:
            assert outcome(function, x, y) == outcome(function, a, b), (a.dtype, b)
            assert outcome(function, y, x) == outcome(function, b, a), (b, a.dtype)


@for_dtypes(DTYPES)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_casts_between_all_dtypes(agree, dtype, size):
    agree(lambda xp, x: [x.astype(target) for target in DTYPES], sample(size, dtype))


@for_dtypes(REALS)
def test_where_and_clip_promote(agree, dtype, size):
    def body(xp, x, y):
        chosen = xp.where(y > 5, x, y), xp.where(x, 1, 2.5), xp.where(y > 5, x, 0)
        return chosen, xp.clip(x, 2, 7), x.clip(max=y), xp.clip(x, 1.5, None), xp.clip(y, x, 3)

    agree(body, sample(size, dtype), sample(size, "int16", 1) + 1)


@for_dtypes(FLOATS)
def test_no_contraction_and_no_wider_intermediates(agree, dtype, size):
    def body(xp, x, y, z, same_x, same_y):
        return xp.sqrt(x * y + z) / 3 - x / y, x * y - same_x * same_y, x * y + z

    agree(body, *(sample(size, dtype, seed) + 1 for seed in (0, 1, 2, 0, 1)))


def test_a_cast_through_float16_rounds_inside_an_expression(agree, size):
    def body(xp, x):
        rounded = x.astype(xp.float16).astype(xp.float32)
        return rounded, x - rounded, rounded[:4].max()

    agree(body, np.resize(np.float32([0.1, -3.14159, 2049, 2051, 1e-7, -1e-9, 65519, 65520]), size))


@for_dtypes(INTEGERS)
def test_integers_wrap_at_every_step(agree, dtype, size):
    def body(xp, a, b):
        return (a + b) // 2, a + b > a, (a - b).astype(xp.int64), (a * b) >> 1, (-a).astype(xp.float32)

    top = np.iinfo(dtype).max
    agree(body, *(np.resize(np.array(row, dtype), size) for row in ([top, top - 20, 3, 0], [1, 90, 100, top])))


@for_dtypes(INTEGERS)
def test_integer_division_and_shifts_never_trap(agree, dtype, size):
    info = np.iinfo(dtype)
    left, right = np.array([[info.min, 5, info.max, 0], [-1 if info.min else 1, 0, 127, 64]], dtype)
    agree(lambda xp, a, b: (a // b, a % b, a << b, a >> b, divmod(a, 0)), np.resize(left, size), np.resize(right, size))


def test_integers_compare_exactly_whatever_their_range(agree, size):
    def body(xp, x, signed):
        beside_numbers = x == 2**64 - 1, x < 2**63, 2**63 + 1 <= x, x != 2**64 - 2, x > -1, signed < 2**70
        return beside_numbers, x > signed, signed == x, signed.astype("int8") != 1000

    values = np.resize(np.array([0, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1], "uint64"), size)
    agree(body, values, (values - 1).astype("int64"))


def test_a_python_exponent_keeps_float32(agree, size):
    def body(xp, x, exponents):
        return x**5, x**-2 + 1, x**1.5, 2**x, x**exponents

    agree(body, sample(size) + 0.5, sample(size, "int64"), rtol=1e-6)


@for_dtypes(FLOATS)
def test_the_exponents_of_square_root_and_reciprocal_are_exact(agree, dtype, size):
    values = sample(size, dtype)
    values[:4] = -0.0, -np.inf, np.inf, np.nan
    agree(lambda xp, x: (x**2, x**0.5, x**-1, x**2.0), values)


def test_a_product_with_false_keeps_nan(agree, size):
    def body(xp, x):
        mask = xp.arange(size) % 6 > 4
        return x * mask, mask.astype(xp.float32) * x, x * False, x * 0

    agree(body, np.resize(np.float32([np.nan, np.inf, -np.inf, -4, 4, 9]), size))


def test_adding_zero_clears_a_negative_zero(agree, size):
    def body(xp, values):
        x = xp.trunc(values)
        return x, x + 0, x + xp.zeros(size), x - 0.0, x + -0.0, 0.0 - x, 1 / (x + 0.0)

    agree(body, np.resize([-0.75, 0.75, -2.5, -0.0], size))


@for_dtypes(FLOATS)
def test_subnormals_are_kept(dtype, size):
    theirs = (sample(size, dtype) + 4) * np.finfo(dtype).smallest_subnormal
    assert_same(nf.array(theirs) / 2 + nf.array(theirs), theirs / 2 + theirs)
