"""The interpreter needs no compiler, and compiled kernels have its bits."""

import fcntl
import time

import numpy as np
import pytest

import numfuse as nf
from support.arrays import FLOATS, assert_same, for_dtypes, put, sample
from support.engine import cpu_only, needs_compiler, run_python, settings, start_python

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


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_compiler_that_hangs_delays_nothing_and_leaves_nothing(tmp_path, ending):
    # It holds a lock for as long as it or its child lives, and leaves a mark if it ends by itself.
    compiler, scratch = tmp_path / "compiler", tmp_path / "scratch"
    compiler.write_text(f'#!/bin/sh\ncd "{tmp_path}"\nflock lock sh -c "touch started; sleep 200"\ntouch ended\n')
    compiler.chmod(0o700)
    scratch.mkdir()
    code = f"""
    import os, time
    while not os.path.exists({str(tmp_path / "started")!r}):
        time.sleep(0.01)
    print("done", flush=True)
    {ending}
    """
    variables = {"NUMFUSE_CPU_TIER": "auto", "NUMFUSE_CACHE_DIR": tmp_path / "cache", "TMPDIR": scratch}
    assert "done" in start_python(HOT_LOOP + code, NUMFUSE_COMPILER=compiler, **variables).stdout
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    deadline = time.monotonic() + 60
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(scratch.iterdir())
    assert not (tmp_path / "ended").exists()
