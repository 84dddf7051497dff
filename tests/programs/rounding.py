"""How far a result may lie from the true value, for the functions that need not have NumPy's bits."""

import numpy as np

from support.arrays import assert_nowhere

ULPS = 4


def _wide(values):
    """In a dtype whose own rounding is negligible beside that of theirs."""
    wide = np.longdouble if np.finfo(values.dtype).bits == 64 else np.float64
    return values.astype(np.result_type(wide, values.dtype))


def _sum_tolerance(name, values, options, info):
    """In proportion to the terms' magnitudes. None is set where the order of adding decides about an overflow."""
    terms = 2 * np.abs(values) ** 2 if name == "var" else np.abs(values)
    magnitude = terms.sum(**options)
    count = values.size // max(magnitude.size, 1)
    accumulator = np.finfo(np.float32) if info.bits == 16 and name != "var" else info
    tolerance = magnitude * float(accumulator.eps) * (16 + count**0.5)
    if name != "var" and (values == values.round()).all():
        tolerance = np.where(magnitude < 2**accumulator.nmant, 0, tolerance)  # every partial sum is exact
    if name != "sum":
        tolerance = tolerance / count + 2 * float(info.smallest_subnormal)
    return np.where(magnitude < float(accumulator.max) / 4, tolerance, np.inf)


def _product_tolerance(values, options, info, true):
    exponents = np.abs(np.log2(np.abs(values) + (values == 0))).sum(**options)
    count = values.size // max(exponents.size, 1)
    return np.where(exponents < -info.minexp - 2, 2 * count * float(info.eps) * np.abs(true), np.inf)


def assert_accurate(name, operands, options, got, theirs):
    """Judges our result of `name(*operands, **options)`, given NumPy's."""
    if name in ("min", "max", "minimum", "maximum"):  # exact, but for the sign of a zero
        assert_nowhere((got != theirs) & ~(np.isnan(got) & np.isnan(theirs)), got, theirs)
        return

    info = np.finfo(theirs.dtype)
    dtype = np.result_type(theirs.dtype, operands[0].dtype) if name == "var" else theirs.dtype
    values = [_wide(np.asarray(operand).astype(dtype)) for operand in operands]
    true = np.asarray(getattr(np, name)(*values, **options))
    rounded = true.astype(theirs.dtype)
    ulp = np.spacing(np.minimum(np.abs(rounded), np.nextafter(info.max, 0))).astype(true.real.dtype)
    if name in ("sum", "mean", "var"):
        tolerance = _sum_tolerance(name, values[0], options, info)
        numpy_error = np.nan_to_num(np.abs(theirs - true), posinf=0)
        tolerance = tolerance + np.where(tolerance > 0, 2 * numpy_error, 0) + ulp
    elif name == "prod":
        tolerance = _product_tolerance(values[0], options, info, true)
    elif theirs.dtype.kind == "c":  # which parts of a complex infinity are NaN depends on the formula
        tolerance = np.where(np.abs(true) < float(info.max) / 4, ULPS * ulp, np.inf)
    else:
        tolerance = ULPS * ulp
    same = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
    unbounded = np.isinf(tolerance) | (np.isnan(tolerance) & (name in ("sum", "mean", "var", "prod")))
    assert_nowhere(~(same | unbounded | (np.abs(got - true) <= tolerance)), got, true)
