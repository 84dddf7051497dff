"""Hard inputs for elementwise ops, and the measure of their errors."""

import numpy as np

from support.arrays import differing_bits

RANDOM_COUNT = 2000


def from_parts(real, imag, dtype):
    values = np.empty(np.broadcast_shapes(real.shape, imag.shape), dtype)
    values.real, values.imag = real, imag
    return values.ravel()


def special_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 100, limits.max // 2 + 1, limits.max - 1, limits.max]
        ties = [65519, 65520, 2**24 + 1, 2**53 + 1, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1]
        signed = {sign * size for size in sizes + ties for sign in (1, -1)} | {limits.min}
        return np.array(sorted(value for value in signed if limits.min <= value <= limits.max), dtype)
    limits = np.finfo(dtype)
    sizes = [0, 0.5, 1, 2, limits.smallest_subnormal, limits.max, np.inf, np.nan]
    if dtype.kind == "f":
        sizes += [0.1, 1.5, 2.5, 3, 100, 1 + limits.eps, 1 - limits.epsneg, limits.tiny]
        sizes += [65504, 65519.996, 65520, 2**-25, 2**-25 + 2**-48, 1 + 2**-11 + 2**-40]  # around float16's ties
        sizes += [88.7, 103.5, 709.7, 744.5]  # where exp leaves the range
    values = np.array(sizes + [-size for size in sizes], limits.dtype)
    return values if dtype.kind == "f" else from_parts(values[:, None], values, dtype)


def random_values(dtype, rng):
    """Of every size."""
    if dtype.kind == "b":
        return rng.random(RANDOM_COUNT) < 0.5
    if dtype.kind == "c":
        part = np.finfo(dtype).dtype
        values = from_parts(random_values(part, rng), random_values(part, rng), dtype)
        values[:100] = np.exp(1j * rng.uniform(-4, 4, 100))
        return values
    any_bits = np.frombuffer(rng.bytes(RANDOM_COUNT * dtype.itemsize), dtype)
    if dtype.kind in "iu":
        return any_bits >> rng.integers(0, 8 * dtype.itemsize, RANDOM_COUNT).astype(dtype)
    moderate = rng.normal(size=RANDOM_COUNT) * 10 ** rng.choice([-3, -1, 0, 0, 1, 2.0], RANDOM_COUNT)
    return np.where(np.isfinite(any_bits) & (rng.random(RANDOM_COUNT) < 0.25), any_bits, moderate.astype(dtype))


def hard_operands(*dtypes):
    """One array per dtype: every combination of special values, then random ones."""
    rng = np.random.default_rng(5)
    dtypes = [np.dtype(dtype) for dtype in dtypes]
    with np.errstate(all="ignore"):
        specials = [special_values(dtype)[:: 5 if len(dtypes) > 2 and dtype.kind == "c" else 1] for dtype in dtypes]
        return [np.concatenate([grid.ravel(), random_values(grid.dtype, rng)]) for grid in np.meshgrid(*specials)]


def extended(values):
    return values.astype(np.clongdouble if values.dtype.kind == "c" else np.longdouble)


def ulp_errors(got, exact, size=None):
    """In last places of `size`, which is `exact` unless given. A wrong NaN, infinity or sign of zero is infinitely far.

    A complex128 is measured in last places of its magnitude, and a complex64 in those of each part.
    """
    if got.dtype.kind == "c":
        whole = np.abs(exact) if got.dtype == np.complex128 else np.nan
        parts = ((got.real, exact.real), (got.imag, exact.imag))
        return np.maximum(*(ulp_errors(*pair, np.where(np.isfinite(whole), whole, pair[1])) for pair in parts))
    rounded = exact.astype(got.dtype)
    size = np.minimum(np.abs(exact if size is None else size), np.finfo(got.dtype).max / 2).astype(got.dtype)
    errors = np.abs(got - exact) / np.spacing(size)
    special = ~np.isfinite(errors) | ((got == 0) & (exact == 0))
    return np.where(special, np.where(differing_bits(got, rounded), np.inf, 0), errors)


def assert_none(wrong, operands, got, want):
    if wrong.any():
        at = np.argmax(wrong)
        inputs = ", ".join(repr(operand[at]) for operand in operands)
        raise AssertionError(f"{wrong.sum()} of {wrong.size} are wrong; {inputs} gave {got[at]!r}, not {want[at]!r}")
