"""Random programs give NumPy's results, and the same bits fused as unfused."""

import pytest

from programs.search import search
from programs.table import ROWS
from support.engine import ON_CPU, cpu_only, needs_compiler, needs_no_gpu, run_python


@pytest.mark.parametrize("batch", range(24))
def test_on_the_default_device(batch):
    search(f"default {batch}", 40 if ON_CPU else 10)


@pytest.mark.parametrize("batch", range(8))
def test_each_row_of_the_table(batch):
    for row in ROWS[batch::8]:
        search(row.text, 3 if ON_CPU else 1, row)


@pytest.mark.parametrize("batch", range(6))
def test_replayed_by_the_decorator(batch):
    search(f"decorated {batch}", 40 if ON_CPU else 10, decorated=True)


@cpu_only
@needs_compiler
@pytest.mark.parametrize("batch", range(4))
def test_on_the_compiled_tier(batch):
    search(f"compiled {batch}", 10, tier="compiled")


@cpu_only
@pytest.mark.parametrize(("tier", "count"), [("interpreter", 80), pytest.param("compiled", 4, marks=needs_compiler)])
@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_on_each_instruction_set(isa, tier, count):
    if run_python("print(nf._core.cpu_isa())", NUMFUSE_CPU_ISA=isa) != isa:
        pytest.skip(f"this processor lacks {isa}")
    code = f"from programs.search import search; search('{isa} {tier}', {count}, tier={tier!r})"
    run_python(code, NUMFUSE_CPU_ISA=isa)


@needs_no_gpu
@pytest.mark.parametrize("batch", range(4))
def test_their_cuda_kernels_compile(batch):
    search(f"nvrtc {batch}", 8, compile_for_cuda=True)
