"""Inputs and comparisons."""

import numpy as np
import pytest

import numfuse as nf

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REALS = ["bool", *INTEGERS, *FLOATS]
DTYPES = [*REALS, *COMPLEX]


def for_dtypes(dtypes):
    return pytest.mark.parametrize("dtype", dtypes)


def sample(shape, dtype="float32", seed=0):
    """Values in [0, 10)."""
    real, imag = np.random.default_rng(seed).random((2, *np.broadcast_shapes(shape))) * 10
    if dtype == "bool":
        return np.asarray(real > 5)
    return np.asarray(real + 1j * imag if "complex" in dtype else real).astype(dtype)


def whole(shape, dtype="float64", seed=0):
    """Whole numbers from 1 to 3, whose products and sums are exact in any order; or a few true values."""
    real, imag = np.random.default_rng(seed).integers(1, 4, (2, *np.broadcast_shapes(shape)))
    if dtype == "bool":
        return np.asarray(real * imag == 9)
    return np.asarray(real + 1j * imag if "complex" in dtype else real).astype(dtype)


def put(*arrays):
    """Copies on the default device, already computed."""
    copies = [nf.array(array) for array in arrays]
    nf.eval(*copies)
    return copies


def significant_strides(array):
    """The strides that are ever used: those of longer axes, in an array that has elements."""
    return [stride for extent, stride in zip(array.shape, array.strides, strict=True) if extent > 1 and array.size]


def differing_bits(got, want):
    """Where two NumPy arrays of one dtype differ. Zeros have signs, and all NaNs are alike."""
    if want.dtype.kind == "c":
        return differing_bits(got.real, want.real) | differing_bits(got.imag, want.imag)
    if want.dtype.kind != "f":
        return got != want
    return ((got != want) | (np.signbit(got) != np.signbit(want))) & ~(np.isnan(got) & np.isnan(want))


def assert_nowhere(wrong, got, want):
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0].tolist())
        count = f"{np.count_nonzero(wrong)} of {wrong.size} elements differ"
        raise AssertionError(f"{count}, first at {first}: got {got[first]!r}, want {want[first]!r}")


def assert_same_kind(got, want):
    """Ours is the same sort of thing as NumPy's: array or scalar, shape, dtype and strides."""
    assert isinstance(got, nf.ndarray), f"got a {type(got)}"
    ours, theirs = (
        (is_scalar, array.shape, array.dtype, significant_strides(array))
        for is_scalar, array in ((nf.isscalar(got), got), (isinstance(want, np.generic), want))
    )
    assert ours == theirs, f"(scalar, shape, dtype, strides) are {ours}, want {theirs}"


def assert_same(got, want, rtol=0.0):
    """Same nesting, kind and values; to the bit, unless there is a tolerance."""
    if isinstance(want, tuple | list):
        assert isinstance(got, type(want))
        for one, other in zip(got, want, strict=True):
            assert_same(one, other, rtol)
    elif isinstance(want, np.ndarray | np.generic):
        assert_same_kind(got, want)
        got, want = got.get(), np.asarray(want)
        if rtol:
            np.testing.assert_allclose(got, want, rtol=rtol)
        else:
            assert_nowhere(differing_bits(got, want), got, want)
    else:
        assert (type(got), got) == (type(want), want)
