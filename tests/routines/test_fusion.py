"""Compositions fuse with the work around them, and give up on what is not theirs."""

import inspect
import warnings

import numpy as np
import pytest

import numfuse as nf
from numfuse._host import map_nested, snapshot
from support.arrays import assert_same, put
from support.cases import INPUTS, case, for_cases
from support.engine import cpu_only


@for_cases("""
    xp.roll(image * 2, 1, 0) + xp.roll(image, -1, 1)
    xp.pad(image * 2, 1) + 1
    xp.pad(v * 2, 3, "reflect") + 1
    xp.tile(v * 2, 3) + 1
    xp.repeat(m * 2, 3, 0).sum(1)
    xp.triu(m * m, 1).sum()
    square + 3 * xp.eye(25) - xp.tri(25)
    xp.hypot(*xp.meshgrid(v, w))
    xp.hypot(*xp.mgrid[-1:1:300j, -1:1:300j])
    xp.diff(v * 2, 2) / 4
    xp.gradient(v * 2, 0.1) + 1
    xp.trapezoid(xp.exp(v), w)
    xp.select([v < 0, w > 5], [-v, v * w], 1)
    xp.isclose(v * 2, w).all()
    xp.round(xp.nan_to_num(v / w), 2)
    xp.polyval(few, v * 2)
    xp.cross(points, points + 1)
    xp.nansum(v * w)
    xp.nanmean(holes * 2, 1)
    xp.isin(i + 1, j[:3])
    xp.lib.stride_tricks.sliding_window_view(long, 50).max(1) * 2
""")
def test_one_kernel_and_no_wait(fallbacks, text):
    body, *inputs = case(text)
    arrays = put(*inputs)
    with nf.profile() as recording:
        result = body(nf, *arrays)
    assert (len(recording.kernels), len(nf.explain(result).kernels), fallbacks) == (0, 1, set())


@for_cases("""
    xp.pad(m, 2, "wrap"), xp.triu(m) + xp.eye(36, 17), xp.diag(v), m.diagonal() * 2, xp.gradient(m), xp.nanstd(m, 1)
    xp.median(m, 0), xp.histogram(long, 5), xp.unique(v), xp.interp(v, [0, 1], [1, 2]), xp.choose(v > 1, [v, 0])
""")
def test_a_fused_function_follows_its_arguments(route, text):
    body, *inputs = case(text)
    fused = nf.fuse(lambda *arrays: body(nf, *arrays))
    for scale in (1, -2, 3):
        arrays = put(*(array * scale for array in inputs))
        assert_same(fused(*arrays), map_nested(snapshot, body(nf, *arrays)))


@cpu_only  # A GPU sorts the bins.
def test_a_histogram_stores_only_each_values_bin(route):
    (x,) = put(np.linspace(0, 1, 100_000))
    with nf.profile() as profile:
        nf.eval(nf.histogram(x, 1000))
    assert profile.peak_bytes < x.nbytes


def test_asking_whether_arrays_overlap_computes_nothing():
    pending = put(INPUTS["v"])[0] * 2
    with nf.profile() as profile:
        assert (nf.shares_memory(pending, pending[5:]), nf.shares_memory(pending, pending + 1)) == (True, False)
    assert profile.kernels == []


def test_arrays_that_borrow_the_same_memory_overlap():
    host = np.ones(9)
    first, second = nf.asarray(host, copy=False), nf.asarray(host[4:], copy=False)
    assert [nf.shares_memory(first[:n], other) for n in (4, 5) for other in (second, host[4:])] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.unique(np.array(["b", "a", "b"])),
        lambda xp: xp.diff(np.array(["2020-01-01", "2021-01-01"], "datetime64[D]")),
        lambda xp: xp.tile(np.array([None, 1]), 2),
        lambda xp: xp.roll(np.ma.array([1, 2, 3], mask=[0, 1, 0]), 1),
        lambda xp: xp.eye(2, dtype=object),
        lambda xp: xp.r_["r", 1, 2],
    ],
)
def test_what_is_not_numbers_stays_numpys(fallbacks, call):
    with warnings.catch_warnings(action="ignore"):
        assert repr(call(nf)) == repr(call(np))
    assert len(fallbacks) == 1


def test_an_odd_mode_runs_in_numpy_with_a_notice(agree, fallbacks):
    agree(*case("xp.pad(few, 20, 'reflect', reflect_type='odd'), xp.histogram(long, 'auto')"), native=False)
    assert fallbacks == {"pad", "histogram"}


def test_a_write_to_numpys_array_reaches_it():
    host = np.ones((3, 3))
    nf.fill_diagonal(host, 0)
    nf.putmask(host, host > 0, 2)
    assert host.tolist() == (2 - 2 * np.eye(3)).tolist()


def test_numpys_functions_reach_the_compositions():
    (x,) = put(INPUTS["m"])
    result = np.diff(np.roll(x, 1, 0))
    assert len(nf.explain(result).kernels) == 1
    assert_same(result, np.diff(np.roll(INPUTS["m"], 1, 0)))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.5.0", reason="numfuse follows NumPy 2.5")
def test_the_parameters_are_numpys():
    def parameters(function):
        return [(each.name, each.kind) for each in inspect.signature(function).parameters.values()]

    names = [
        name for name, value in vars(nf).items() if getattr(value, "__module__", "").startswith("numfuse._routines")
    ]
    spelled_out = {"einsum", *(name for name in names if isinstance(getattr(np, name), np.ufunc))}  # For **kwargs.
    names = [name for name in names if callable(getattr(nf, name)) and name not in spelled_out]
    assert len(names) > 100
    assert [name for name in names if parameters(getattr(nf, name)) != parameters(getattr(np, name))] == []


def test_a_gradient_passes_where_the_cpu_would_use_numpys_routine():
    (x,) = put(np.array([4.0, 0.5, 9.0, 2.0]))
    assert nf.grad(nf.median)(x).tolist() == [0.5, 0, 0, 0.5]
    assert nf.grad(lambda x: nf.convolve(x, [1.0, 2.0], "valid").sum())(x).tolist() == [2, 3, 3, 1]
    assert nf.grad(lambda x: nf.interp(x, [0, 1, 5], [0, 2, 3]).sum())(x).tolist() == [0.25, 2, 0, 0.25]
