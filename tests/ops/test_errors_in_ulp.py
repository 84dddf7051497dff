"""A sample of what `python -m soak accuracy` tries."""

import numpy as np
import pytest

from ops.errors import DTYPES, FUNCTIONS, LIMIT, errors_of, worst_error


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_within_its_stated_error(name):
    for dtype in DTYPES:
        error, arguments = worst_error(name, dtype, stride=4099)
        assert error <= LIMIT, f"{dtype} at {arguments}"


def test_the_measure():
    greatest, least = np.finfo("float32").max, np.finfo("float32").smallest_subnormal
    cases = [(1 + 2**-22, 1, 2), (1, 1 - 2**-24, 1), (3 * least, least, 2), (np.inf, greatest, 1)]
    cases += [(np.inf, 1e300, 0), (np.nan, -np.nan, 0), (0, 1e-300, 0)]
    cases += [
        (got, exact, np.inf) for got, exact in [(-0.0, 0), (least, 0), (np.nan, 1), (1, np.nan), (greatest, np.inf)]
    ]
    got, exact, want = np.array(cases, float).T
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(errors_of(got.astype("float32"), exact), want, atol=1e-200)
