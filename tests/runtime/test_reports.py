"""What `explain` and `profile` count. tests/reports has how they show it."""

import pytest

import numfuse as nf
from support.arrays import put, sample
from support.engine import ON_CPU


@pytest.fixture
def x():
    return put(sample((500, 500)))[0]


def test_explain_runs_nothing_and_foretells_what_runs(x):
    result = nf.sqrt(x).sum(axis=0) + x
    with nf.profile() as profile:
        foretold = nf.explain(result).kernels
        assert profile.kernels == []
        nf.eval(result)
    assert [(k.kind, k.ops, k.bytes) for k in foretold] == [(k.kind, k.ops, k.bytes) for k in profile.kernels]
    assert all(kernel.reason and kernel.source for kernel in foretold)
    assert nf.explain(result).kernels == []


def test_an_explanation_prints_its_kernels(x):
    lines = str(nf.explain(nf.sqrt(x) + x)).splitlines()
    title = "  1. map, 2 MB" if ON_CPU else f"  1. map on {x.device}, 2 MB"
    assert lines[:3] == ["1 kernel, 2 MB read and written", title, "     ops: sqrt add"]
    assert lines[3].startswith("     cut: ")


def test_eval_looks_inside_containers(x):
    results = {"first": [x + 1, (x * 2,)], "second": 3, "third": None}
    assert nf.explain(results).kernels
    nf.eval(results)
    nf.synchronize()
    assert nf.explain(results["first"][0], results["first"][1][0]).kernels == []


def test_profiles_nest_and_stop(x):
    with nf.profile() as outer:
        first = x + 1
        second = x.astype("float64")
        nf.eval(first)
        with nf.profile() as inner:
            nf.eval(second)
    nf.eval(x * 3)
    assert (len(outer.kernels), len(inner.kernels)) == (2, 1)
    assert second.nbytes <= inner.peak_bytes < first.nbytes + second.nbytes <= outer.peak_bytes
    assert all(kernel.seconds > 0 for kernel in outer.kernels)
    assert str(outer).startswith("2 kernels, 5 MB read and written, ")


def test_a_profile_must_be_entered():
    with pytest.raises(RuntimeError, match="has not started"):
        nf.profile().kernels
