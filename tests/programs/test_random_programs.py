"""Random programs give NumPy's results, and the same bits fused as unfused."""

import pytest

from numfuse import _core
from programs.search import search
from support.engine import ON_CPU, cpu_only, needs_compiler, needs_no_gpu, run_python, settings


@pytest.mark.parametrize("batch", range(32))
def test_on_the_default_device(batch):
    # Small arrays have the most special cases, so half of the batches take them to the planner too.
    with settings(tiny_size=16 if batch % 2 else _core.settings.tiny_size):
        search(f"default {batch}", 40 if ON_CPU else 10)


@pytest.mark.parametrize("batch", range(8))
def test_replayed_by_the_decorator(batch):
    search(f"decorated {batch}", 40 if ON_CPU else 10, decorated=True)


@cpu_only
@needs_compiler
@pytest.mark.parametrize("batch", range(4))
def test_on_the_compiled_tier(batch):
    search(f"compiled {batch}", 20, tier="compiled")


@cpu_only
@pytest.mark.parametrize(("tier", "count"), [("interpreter", 80), pytest.param("compiled", 8, marks=needs_compiler)])
@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_on_each_instruction_set(isa, tier, count):
    if run_python("print(nf._core.cpu_isa())", NUMFUSE_CPU_ISA=isa) != isa:
        pytest.skip(f"this processor lacks {isa}")
    run_python(f"from programs.search import search; search('{isa} {tier}', {count}, {tier!r})", NUMFUSE_CPU_ISA=isa)


@needs_no_gpu
@pytest.mark.parametrize("batch", range(4))
def test_their_cuda_kernels_compile(batch):
    search(f"nvrtc {batch}", 15, compile_for_cuda=True)
