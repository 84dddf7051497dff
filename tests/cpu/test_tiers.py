"""The interpreter needs no compiler, and compiled kernels have its bits."""

import time

import numpy as np
import pytest

import numfuse as nf
from support.arrays import FLOATS, assert_same, for_dtypes, put, sample
from support.engine import cpu_only, needs_compiler, run_python, settings

pytestmark = cpu_only

HOT_LOOP = """
    values = np.arange(2**20, dtype="float32")
    x = nf.array(values)
    with nf.profile() as profile:
        for _ in range(300):
            y = nf.sqrt(x * x + 1) / 3
            nf.eval(y)
    assert np.array_equal(y.get(), np.sqrt(values * values + 1) / 3)
    print(profile.compiles)
"""


def mixture(x):
    e = nf.exp(nf.sin(x) - nf.tanh(x).max(axis=1, keepdims=True))
    return (nf.log(e / e.sum(axis=1, keepdims=True)) * x**1.5).sum(axis=0)


@needs_compiler
@for_dtypes(FLOATS)
def test_compiled_kernels_have_the_interpreters_bits(dtype):
    (x,) = put(sample((301, 517), dtype))
    with settings(cpu_tier="interpreter"), nf.profile() as interpreted:
        want = mixture(x).get()
    with settings(cpu_tier="compiled", cache_dir=""), nf.profile() as compiled:
        assert_same(mixture(x), want)
    assert interpreted.compiles == 0 < compiled.compiles


@needs_compiler
def test_a_hot_kernel_is_compiled_and_swapped_in():
    (x,) = put(sample(2**20))
    want, deadline = np.sqrt(sample(2**20) * 7 + 1) // 3, time.monotonic() + 120
    with settings(cpu_tier="auto", cache_dir=""), nf.profile() as profile:
        while profile.compiles == 0 and time.monotonic() < deadline:
            nf.eval(nf.sqrt(x * 7 + 1) // 3)
        for _ in range(20):
            assert_same(nf.sqrt(x * 7 + 1) // 3, want)
    assert profile.compiles > 0


@pytest.mark.parametrize("compiler", ["/missing", "false", "true"], ids=["missing", "fails", "writes nothing"])
def test_everything_works_without_a_compiler(tmp_path, compiler):
    run_python(HOT_LOOP, NUMFUSE_COMPILER=compiler, NUMFUSE_CPU_TIER="auto", NUMFUSE_CACHE_DIR=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_neither_calls_nor_the_exit_wait_for_the_compiler(tmp_path):
    # This compiler goes on until the test lets it go, and leaves a mark if it gives up first.
    compiler = tmp_path / "compiler"
    compiler.write_text(
        "#!/bin/sh\nexec >/dev/null 2>&1\n"
        f"for _ in $(seq 600); do [ -e {tmp_path}/released ] && exit 1; sleep 0.1; done\ntouch {tmp_path}/gave-up\n"
    )
    compiler.chmod(0o700)
    try:
        run_python(HOT_LOOP, NUMFUSE_COMPILER=compiler, NUMFUSE_CPU_TIER="auto", NUMFUSE_CACHE_DIR=tmp_path / "cache")
    finally:
        (tmp_path / "released").touch()
    assert not (tmp_path / "gave-up").exists()
