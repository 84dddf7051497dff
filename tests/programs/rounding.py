"""How far a result may lie from the true value, for the calls that need not have NumPy's bits.

A rule gives the true value and the tolerance, which is infinite where nothing is promised.
"""

import contextlib
import functools

import numpy as np

from support.arrays import assert_nowhere

ULPS = 4


class Case:
    """One call, as NumPy's run has just made it."""

    def __init__(self, call, scope, got, theirs):
        self.formula, self.options, self.scope = call.formula, dict(call.options), scope
        self.operands = {name: scope.value(code) for name, code in call.operands}
        self.wide = np.float64
        self.got, self.theirs, self.info = got, theirs, np.finfo(theirs.dtype)

    def of(self, change):
        """The call's result for changed operands. A mask stays as it is."""
        operands = {name: each if name == "mask" else change(np.asarray(each)) for name, each in self.operands.items()}
        return np.asarray(self.scope.value(self.formula, operands))

    def widen(self, values):
        """Integers stay as they are, to wrap as they do, except to give a long double's result."""
        is_kept = values.dtype.kind in ("b" if self.wide == np.longdouble else "biu")
        return values if is_kept else values.astype(np.result_type(self.wide, values.dtype))

    def ulp(self, true):
        size = np.minimum(np.abs(true), np.nextafter(self.info.max, 0)).astype(self.info.dtype)
        return np.spacing(size).astype(true.real.dtype)

    def numpys_error(self, true):
        return np.nan_to_num(np.abs(self.theirs - true), posinf=0)

    @property
    def first(self):
        return np.asarray(next(iter(self.operands.values())))


def _wide(values):
    """In a dtype whose own rounding is negligible beside that of theirs."""
    wide = np.longdouble if np.finfo(values.dtype).bits == 64 else np.float64
    return values.astype(np.result_type(wide, values.dtype))


def _ulps(case):
    true = case.of(lambda values: _wide(values.astype(np.result_type(values.dtype, case.info.dtype))))
    tolerance = ULPS * case.ulp(true)
    if any(np.iscomplexobj(each) for each in case.operands.values()):
        # Which parts of a complex infinity are NaN depends on the formula. tests/ops has the special values.
        tolerance = np.where(np.abs(true) < float(case.info.max) / 4, tolerance + 2 * case.numpys_error(true), np.inf)
    return true, tolerance


def _sum(name, case):
    """In proportion to the terms' magnitudes. None is set where the order of adding decides about an overflow."""
    info, dtype = case.info, case.theirs.dtype
    values = _wide(case.first.astype(np.result_type(dtype, case.first.dtype) if name == "var" else dtype))
    true = np.asarray(getattr(np, name)(values, **case.options))
    terms = 2 * np.abs(values) ** 2 if name == "var" else np.abs(values)
    magnitude = terms.sum(**case.options)
    count = values.size // max(magnitude.size, 1)
    accumulator = np.finfo(np.float32) if info.bits == 16 and name != "var" else info
    tolerance = magnitude * float(accumulator.eps) * (16 + count**0.5)
    if name != "var" and (values == values.round()).all():
        tolerance = np.where(magnitude < 2**accumulator.nmant, 0, tolerance)  # every partial sum is exact
    if name != "sum":
        tolerance = tolerance / count + 2 * float(info.smallest_subnormal)
    tolerance = tolerance + np.where(tolerance > 0, 2 * case.numpys_error(true), 0) + case.ulp(true)
    return true, np.where((magnitude < float(accumulator.max) / 4) & ~np.isnan(tolerance), tolerance, np.inf)


def _product(case):
    values = _wide(case.first.astype(case.theirs.dtype))
    true = np.asarray(values.prod(**case.options))
    exponents = np.abs(np.log2(np.abs(values) + (values == 0))).sum(**case.options)
    count = values.size // max(exponents.size, 1)
    return true, np.where(exponents < -case.info.minexp - 2, 2 * count * float(case.info.eps) * np.abs(true), np.inf)


def _linear(case):
    """For sums of products: in proportion to the same call on the operands' magnitudes."""
    info, true = case.info, case.of(case.widen)
    magnitude = np.abs(case.of(lambda values: np.abs(values + np.float64(0))))
    # BLAS may skip a zero's product with an infinity or a NaN, so ones show which results those reach.
    is_finite = np.isfinite(case.of(lambda values: np.where(np.isfinite(values), np.float64(1), np.abs(values))))
    count = max(1, *map(np.size, case.operands.values()))
    accumulator = np.finfo(np.promote_types(info.dtype, np.float32))
    relative = ULPS * float(info.eps) + float(accumulator.eps) * (16 + count**0.5)
    tolerance = magnitude * relative + 2 * case.numpys_error(true) + count * float(info.smallest_subnormal)
    # A mean's sum may overflow where the mean would not.
    is_in_range = magnitude < min(float(info.max), float(accumulator.max) / count) / 4
    if "einsum" in case.formula:  # An operand's own sum comes first, and may overflow before it meets a zero.
        is_in_range &= case.of(lambda values: np.maximum(np.abs(values + np.float64(0)), 1)) < float(info.max)
    return true, np.where(is_finite & is_in_range, tolerance, np.inf)


def _shaken(case, eps):
    """The result for operands with random relative errors of that size."""
    noise = np.random.default_rng(0)

    def shake(x):
        is_rounded = x.dtype.kind in "fc" or x.itemsize == 8  # Narrower integers and their sums fit a float64.
        return case.widen(x) * (1 + eps * noise.normal(size=x.shape)) if is_rounded else x

    return case.of(shake)


def _normwise(case):
    """For the rest: in proportion to the largest result, and to how far the operands' last bits move any result."""
    true, operands = case.of(case.widen), [np.asarray(each) for each in case.operands.values()]
    infos = [case.info, *(np.finfo(each.dtype) for each in operands if each.dtype.kind in "fc")]
    eps, count = max(float(info.eps) for info in infos), max([1, *(each.size for each in operands)])
    safe = (min(float(info.max) for info in infos) / count) ** 0.5 / 4
    if any((np.abs(case.widen(each)) > safe).any() for each in operands):
        return true, np.inf  # A sum of squares may overflow.

    def largest(values):
        return np.max(np.abs(values), initial=0, where=np.isfinite(values))

    moved = np.stack([_shaken(case, eps), _shaken(case, -eps)])  # Only one of the two would overturn a near tie.
    summing = min(eps, float(np.finfo(np.float32).eps)) * count**0.5 * largest(true)
    error = eps * (1 + largest(true)) + largest(moved - true) + largest(case.theirs - true)
    # Where the last bits make or hide a NaN, as for the correlation with a constant, nothing is promised.
    is_stable = (np.isfinite(true) == np.isfinite(case.theirs)) & (np.isfinite(true) == np.isfinite(moved)).all(0)
    return true, np.where(is_stable, 32 * error + summing, np.inf)


def _slope(case):
    """Judges a gradient by its product with a random direction, along which a tiny imaginary step has no error."""
    direction, step = np.random.default_rng(0).uniform(-1, 1, case.first.shape), 1e-100
    slope = case.scope.value(case.formula)(case.first + 1j * step * direction).imag / step
    terms = case.got * direction
    tolerance = 256 * float(case.info.eps) * (np.abs(terms).sum() + terms.size)
    assert abs(terms.sum() - slope) <= tolerance, f"the slope is {terms.sum()}, not {slope}"
    return case.got, np.inf


RULES = {
    "zeros": lambda case: (case.theirs, 0),  # exact, but for the sign of a zero
    "ulps": _ulps,
    **{name: functools.partial(_sum, name) for name in ("sum", "mean", "var")},
    "prod": _product,
    "linear": _linear,
    "normwise": _normwise,
    "slope": _slope,
}


def _compare(rule, case):
    """Where our result is wrong, and the true one."""
    got, theirs, (true, tolerance) = case.got, case.theirs, rule(case)
    rounded = true.astype(theirs.dtype)
    same = (got == rounded) | (got == theirs) | (np.isnan(got) & (np.isnan(rounded) | np.isnan(theirs)))
    return ~(same | np.isinf(tolerance) | (np.abs(got - true) <= tolerance)), true


def assert_accurate(call, scope, got, theirs):
    """Judges our result of an `Inexact` call, given NumPy's."""
    if call.rule == "unjudged" or (call.rule != "slope" and got.tobytes() == theirs.tobytes()):
        return
    if theirs.dtype.kind not in "fc":
        assert_nowhere(got != theirs, got, theirs)
        return
    case = Case(call, scope, got, theirs)
    wrong, true = _compare(RULES[call.rule], case)
    if wrong.any() and case.info.bits == 64:  # It may be NumPy's own error, which only the slow long double shows.
        case.wide = np.longdouble
        with contextlib.suppress(TypeError):  # LAPACK has none.
            wrong, true = _compare(RULES[call.rule], case)
    assert_nowhere(wrong, got, true)
