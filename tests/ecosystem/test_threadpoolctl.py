import pytest
import scipy.optimize  # noqa: F401  It loads another module called _core.
from threadpoolctl import threadpool_info, threadpool_limits

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.commands import output, python
from support.engine import settings


def test_our_pool_is_listed_once():
    (pool,) = (pool for pool in threadpool_info() if pool["user_api"] == "numfuse")
    assert (pool["num_threads"], pool["version"]) == (nf.config.threads, nf.__version__)


@pytest.mark.parametrize(("api", "threads"), [(None, 1), ("numfuse", 1), ("blas", 3)])
def test_a_limit_holds_for_its_block(api, threads):
    with settings(threads=3):
        with threadpool_limits(1, api):
            assert nf.config.threads == threads
        assert nf.config.threads == 3


@pytest.mark.parametrize("imports", ["numfuse, threadpoolctl", "threadpoolctl, numfuse"])
def test_either_may_be_imported_first(imports):
    code = f"import {imports}; threadpoolctl.threadpool_limits(5); print(numfuse.config.threads)"
    assert output(python("-c", code)) == "5\n"


def test_a_limit_changes_no_bit_of_a_product():
    a, b = put(sample((300, 2000)), sample((2000, 300), seed=1))
    want = (a @ b).get()
    with threadpool_limits(3):
        assert_same(a @ b, want)
