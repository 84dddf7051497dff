"""Every ufunc in every dtype that NumPy has a loop for, on hard inputs."""

import functools

import numpy as np
import pytest

import numfuse as nf
from ops.values import assert_none, extended, hard_operands, ulp_errors
from support.arrays import COMPLEX, DTYPES, FLOATS, differing_bits, for_dtypes, put
from support.engine import cpu_only, needs_compiler, settings

UFUNCS = {
    name: ufunc
    for name, ufunc in vars(np).items()
    if isinstance(ufunc, np.ufunc) and ufunc.__name__ == name and not ufunc.signature and name != "isnat"
}
ANGLES = [f"{arc}{name}{h}" for arc in ("", "arc") for name in ("sin", "cos", "tan") for h in ("", "h")]
POWERS = ["power", "float_power"]
LOG_SUMS = ["logaddexp", "logaddexp2"]
ROUNDED = [*ANGLES, *POWERS, *LOG_SUMS, "arctan2", "hypot", "cbrt", "exp", "exp2", "expm1"]
ROUNDED += ["log", "log2", "log10", "log1p"]
ROUNDED_IF_COMPLEX = ["sqrt", "absolute", "sign"]


@pytest.fixture(autouse=True)
def quietly_and_natively(fallbacks):
    with np.errstate(all="ignore"):
        yield
    assert not fallbacks


def has_loop(name, dtype):
    return any(
        all(np.dtype(code) == dtype for code in loop[: 1 if name == "ldexp" else UFUNCS[name].nin])
        for loop in UFUNCS[name].types
    )


def is_rounded(name, dtype):
    return (dtype in FLOATS + COMPLEX and name in ROUNDED) or (dtype in COMPLEX and name in ROUNDED_IF_COMPLEX)


def cases(chosen):
    pairs = [(name, dtype) for dtype in DTYPES for name in UFUNCS if has_loop(name, dtype) and chosen(name, dtype)]
    return pytest.mark.parametrize(("name", "dtype"), pairs)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


@functools.cache
def operand_sets(dtype):
    pair = hard_operands(dtype, dtype)
    sets = {1: hard_operands(dtype), 2: pair, "ldexp": hard_operands(dtype, "int64")}
    if np.dtype(dtype).kind == "i":
        sets["power"] = [pair[0], pair[1] & np.iinfo(dtype).max]
    return sets


def choose(sets, name):
    return sets.get(name, sets[UFUNCS[name].nin])


def compute_all(dtype):
    """Evaluated together, since on a GPU each kernel has to be compiled."""
    sets = {key: put(*operands) for key, operands in operand_sets(dtype).items()}
    results = {name: as_tuple(getattr(nf, name)(*choose(sets, name))) for name in UFUNCS if has_loop(name, dtype)}
    nf.eval(*(result for several in results.values() for result in several))
    return {name: [result.get() for result in several] for name, several in results.items()}


computed = functools.cache(compute_all)


def outcome(name, dtype):
    return choose(operand_sets(dtype), name), computed(dtype)[name]


@cases(lambda name, dtype: not is_rounded(name, dtype))
def test_exact_ufuncs_give_numpys_bits(name, dtype):
    operands, results = outcome(name, dtype)
    for got, want in zip(results, as_tuple(UFUNCS[name](*operands)), strict=True):
        assert got.dtype == want.dtype
        wrong = differing_bits(got, want)
        if name in ("fmax", "fmin"):  # which of two zeros NumPy takes depends on their place in the array
            wrong &= got != want
        if (name, dtype) == ("nextafter", "float16") and np.lib.NumpyVersion(np.__version__) < "2.5.0":
            wrong &= got != want  # from one zero towards the other, that NumPy stays where it is
        assert_none(wrong, operands, got, want)


def reference(name, operands):
    """In extended precision, where NumPy's own formula does not lose it."""
    exact = UFUNCS[name](*map(extended, operands))
    if name == "log1p" and exact.dtype.kind == "c":
        z = extended(operands[0])
        exact.real = np.where(np.abs(z) < 0.5, np.log1p(z.real * (2 + z.real) + z.imag**2) / 2, exact.real)
    return exact


def is_ill_conditioned(name, operands):
    """Where NumPy's own result has few or no correct digits."""
    z = operands[0]
    if name == "exp2" and z.dtype.kind == "c":
        return np.isfinite(z.imag) & (np.abs(z.imag) > 100)
    if name == "expm1" and z.dtype.kind == "c":
        return np.isfinite(z.real) & (z.real > 11356) & (z.imag == 0)  # NumPy's imaginary part is inf * 0
    return np.zeros(z.shape, bool)


@cases(lambda name, dtype: is_rounded(name, dtype) and name not in LOG_SUMS + (POWERS if dtype in COMPLEX else []))
def test_functions_are_within_four_ulp_with_numpys_special_values(name, dtype):
    operands, (got,) = outcome(name, dtype)
    want = UFUNCS[name](*operands)
    assert got.dtype == want.dtype
    exact = reference(name, operands)
    wrong = (ulp_errors(got, exact) > 4) & differing_bits(got, want) & ~is_ill_conditioned(name, operands)
    assert_none(wrong, operands, got, exact)


@for_dtypes(FLOATS)
@pytest.mark.parametrize("exponent", [3, 4, 3.0, 5, 6, -2, -3, 2.5, 2047, 2**23 - 1, 2**23 + 1, 2**52 - 1, 2**52 + 1])
def test_powers_with_a_number_for_exponent_are_within_four_ulp(dtype, exponent):
    base = np.concatenate([*hard_operands(dtype), np.linspace(-3, 3, 3001, dtype=dtype)])
    got, want = (nf.array(base) ** exponent).get(), base**exponent
    exact = reference("power", [base, np.full_like(base, exponent)])
    assert_none((ulp_errors(got, exact) > 4) & differing_bits(got, want), [base], got, exact)
    assert_none((np.signbit(got) != np.signbit(want)) & ~np.isnan(want), [base], got, want)


@pytest.mark.parametrize("exponent", [3, 4])
def test_small_whole_powers_call_no_library(exponent):
    (kernel,) = nf.explain(nf.array(np.ones(5000)) ** exponent).kernels
    assert "power" not in kernel.ops


@cases(lambda name, dtype: name in LOG_SUMS)
def test_log_sums_are_within_four_ulp_of_their_larger_term(name, dtype):
    operands, (got,) = outcome(name, dtype)
    exact = reference(name, operands)
    size = np.maximum(np.abs(exact), np.abs(exact - np.maximum(*operands)))
    assert_none(ulp_errors(got, exact, size) > 4, operands, got, exact)


@for_dtypes(COMPLEX)
def test_complex_powers_are_as_accurate_as_their_logarithm_allows(dtype):
    (base, exponent), (got,) = outcome("power", dtype)
    want = np.power(base, exponent)
    exact = reference("power", [base, exponent])
    magnified = 1 + np.abs(extended(exponent) * np.log(extended(base)))
    limits = np.finfo(dtype)
    close = np.abs(got - exact) <= 4 * magnified * (limits.eps * np.abs(exact) + limits.smallest_subnormal)
    meaningful = np.isfinite(want) & (magnified < 1e4)
    special = ~np.isfinite(base) | ~np.isfinite(exponent) | (base == 0)
    wrong = np.where(special, ~np.isclose(got, want, 4 * limits.eps, 0, equal_nan=True), meaningful & ~close)
    if dtype == "complex64":  # NumPy's logarithm and product leave the range of float32; ours are doubles
        parts = np.abs([base.real, base.imag, exponent.real, exponent.imag])
        wrong &= ~(special & np.isin(parts, [limits.smallest_subnormal, limits.max]).any(axis=0))
    assert_none(wrong & differing_bits(got, want), [base, exponent], got, want)


@for_dtypes(COMPLEX)
def test_small_whole_powers_of_complex_numbers_give_numpys_bits(dtype):
    base, exponent = np.broadcast_arrays(hard_operands(dtype)[0][:, None], np.array([-99, -3, -1, 0, 1, 2, 3, 4, 37]))
    operands = [base.ravel(), exponent.ravel().astype(dtype)]
    got, want = nf.power(*put(*operands)).get(), np.power(*operands)
    assert_none(differing_bits(got, want), operands, got, want)


@cpu_only
@needs_compiler
@for_dtypes(["bool", "int8", "uint32", "int64", *FLOATS, "complex64"])
def test_compiled_kernels_give_the_interpreters_bits(dtype):
    with settings(cpu_tier="interpreter"):
        interpreted = compute_all(dtype)
    with settings(cpu_tier="compiled"):
        compiled = compute_all(dtype)
    for name in interpreted:
        for got, want in zip(compiled[name], interpreted[name], strict=True):
            assert_none(differing_bits(got, want), [np.full(got.shape, name), *outcome(name, dtype)[0]], got, want)
