"""NUMFUSE_DEBUG."""

import re

import pytest

from support.engine import start_python

PROGRAM = """
    x = nf.asarray(np.ones(5000))
    f = nf.fuse(lambda x: nf.sqrt(x) + 1)
    for _ in range(2):
        y = f(x)
    print(nf.explain(nf.sqrt(x) + 1).kernels[0].source, end="")
"""


def debugged(level):
    process = start_python(PROGRAM, NUMFUSE_DEBUG=level)
    assert process.returncode == 0, process.stderr
    return process


def entry(number, times=""):
    work = "ops: sqrt add; at <string>:4; cut: the result was asked for"
    return rf"numfuse: kernel {number} on \S+: map, 80000 bytes{times}; {work}"


TIMES = r", \d+\.\d{3} ms, \d+\.\d GB/s"


def test_level_0_shows_nothing():
    assert debugged(0).stderr == ""


@pytest.mark.parametrize(("level", "times"), [(1, ""), (2, TIMES)])
def test_each_kernel_that_is_run_or_replayed_has_a_line(level, times):
    assert re.fullmatch(f"{entry(1, times)}\n{entry(2, times)}\n", debugged(level).stderr)


def test_level_3_shows_each_source_once():
    process = debugged(3)
    source = re.escape(process.stdout)
    assert process.stdout
    assert re.fullmatch(f"{entry(1, TIMES)}\n{source}{entry(2, TIMES)}; source as for kernel 1\n", process.stderr)


@pytest.mark.parametrize("level", ["4", "yes"])
def test_another_level_is_an_error_that_names_the_variable(level):
    process = start_python("", NUMFUSE_DEBUG=level)
    assert process.returncode == 1
    assert f"NUMFUSE_DEBUG is '{level}'; use one of 0, 1, 2, 3" in process.stderr
