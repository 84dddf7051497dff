"""Looks for a failing program, and cuts it down.

NUMFUSE_TEST_SCALE multiplies the number of programs, and NUMFUSE_TEST_SEED chooses others.
"""

import dataclasses
import math
import os
import random
import tempfile
from pathlib import Path

import hypothesis
from hypothesis import strategies

from numfuse import _core
from support.engine import ON_CPU

from .generate import generate
from .judge import Failure, judge

SCALE = float(os.environ.get("NUMFUSE_TEST_SCALE", "1"))
SEED = os.environ.get("NUMFUSE_TEST_SEED", "0")


def programs(name):
    """Each name has its own programs, even where Hypothesis draws the same numbers."""
    return strategies.integers(0, 2**64).map(lambda n: generate(random.Random(f"{SEED} {name} {n}"), share=ON_CPU))


def _simpler(program):
    steps, runs = program.steps, program.runs
    for position in range(len(runs) if len(runs) > 1 else 0):
        yield {"runs": runs[:position] + runs[position + 1 :]}
    for position in reversed(range(len(steps))):
        yield {"steps": steps[:position] + steps[position + 1 :]}
    if program.threads > 1:
        yield {"threads": 1}
    for position, extent in enumerate(runs[0][:3] if len(runs) == 1 else ()):
        for smaller in (n for n in (2, 5, 17, 65, 257) if n < extent):
            yield {"runs": ((*runs[0][:position], smaller, *runs[0][position + 1 :]),)}


def _minimise(program, failure, attempt):
    """Cutting whole lines gets much further than shrinking the random choices would, with far fewer kernels."""
    changes = _simpler(program)
    while (change := next(changes, None)) is not None:
        candidate = dataclasses.replace(program, **change)
        try:
            attempt(candidate)
        except Failure as other:
            if (other.fused, other.kind) == (failure.fused, failure.kind):
                program, failure, changes = candidate, other, _simpler(candidate)
    return failure


def search(name, count, tier="interpreter", **options):
    """Judges `count` programs. If the process crashes, the guilty one is left in the temporary folder."""
    device = str(_core.settings.device)
    latest = Path(tempfile.mkdtemp(prefix="numfuse-program-")) / "program.py"
    reports = []

    def attempt(program):
        latest.write_text(program.script(True, tier, device))
        judge(program, tier, **options)

    @hypothesis.seed(f"{SEED} {name}")
    @hypothesis.settings(
        max_examples=math.ceil(count * SCALE),
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        database=None,
        deadline=None,
        derandomize=False,
    )
    @hypothesis.given(programs(name))
    def run(program):
        # A fault may depend on what is cached, so it is reported as it was seen, without Hypothesis's replay.
        try:
            if not reports:
                attempt(program)
        except Failure as first:
            failure = _minimise(program, first, attempt)
            reports.append(f"{failure}\n\n{failure.program.script(failure.fused, tier, device)}")

    run()
    latest.unlink()
    latest.parent.rmdir()
    if reports:
        raise AssertionError(reports[0])
