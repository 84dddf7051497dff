import atexit
import os
import shutil
import tempfile
import warnings

# Before numfuse reads its settings. Workers and child processes inherit the folder, and so share their kernels.
if "PYTEST_XDIST_WORKER" not in os.environ:
    os.environ["NUMFUSE_CACHE_DIR"] = tempfile.mkdtemp(prefix="numfuse-tests-")
    atexit.register(shutil.rmtree, os.environ["NUMFUSE_CACHE_DIR"], ignore_errors=True)

import numpy as np
import pytest

pytest.register_assert_rewrite("support")

import numfuse as nf  # noqa: E402
from numfuse import _fallback  # noqa: E402
from support.arrays import assert_same, put  # noqa: E402


@pytest.fixture(params=[8, 5000], ids=["tiny", "recorded"])
def size(request):
    """On the CPU, operations on up to 512 elements run at the call and larger ones are recorded."""
    return request.param


@pytest.fixture
def fallbacks(monkeypatch):
    """The names of the functions that have run in NumPy during this test."""
    names = set()
    monkeypatch.setattr(_fallback, "_noticed", names)
    return names


@pytest.fixture
def agree(fallbacks):
    """Checks that `body(xp, *inputs)` gives the same results on both libraries, and leaves the same inputs.

    numfuse runs it twice, the second time with warm caches, and must not use NumPy unless `native` is False.
    """

    def check(body, *inputs, rtol=0.0, native=True):
        theirs = [array.copy("K") for array in inputs]
        with np.errstate(all="ignore"):
            want = body(np, *theirs)
        for _ in range(2):
            ours = put(*inputs)
            assert_same(body(nf, *ours), want, rtol)
            assert_same(ours, theirs, rtol)
        assert not (native and fallbacks), f"ran in NumPy: {fallbacks}"

    return check


@pytest.fixture
def refuse():
    """Checks that `body(xp, *inputs)` raises NumPy's error, in NumPy's words, and changes no input."""

    def check(body, *inputs, words=True):
        with pytest.raises(Exception) as theirs, warnings.catch_warnings(action="ignore"):
            body(np, *[array.copy("K") for array in inputs])
        public = next(kind for kind in theirs.type.__mro__ if kind.__module__ in ("builtins", "numpy.exceptions"))
        arrays = put(*inputs)
        with pytest.raises(public) as ours:
            body(nf, *arrays)
        if words:
            assert str(ours.value).strip() == str(theirs.value).strip()
        assert_same(arrays, list(inputs))

    return check
