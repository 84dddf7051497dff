"""The tables and the trace of a profile."""

import json
import re
import threading

import pytest

import numfuse as nf
from numfuse import _core
from support.engine import run_python


def tables(text):
    """The rows of each, as lists of cells, without the source lines under the kernels."""
    rows = [table.splitlines()[1:] for table in text.split("\n\n")[1:]]
    return [[re.split(r"  +", row.strip()) for row in table if not row.startswith(" " * 20)] for table in rows]


def test_the_repeats_of_a_loop_share_a_row_whatever_their_sizes(x):
    with nf.profile() as profile:
        for rows in range(50, 100):
            nf.eval(x[:rows] * 2)
        nf.eval(x * 2)
    (kernels,) = tables(str(profile))
    assert sorted(row[1:3] for row in kernels) == [["1", "80 kB"], ["50", "2.98 MB"]]
    assert [kernel.bytes for kernel in profile.kernels] == [800 * rows for rows in range(50, 101)]
    assert len(profile._started.tallies()) == 2  # Which is all that printing reads.


def test_a_rate_is_bytes_over_time_and_is_set_against_a_copys(x):
    with nf.profile() as profile:
        nf.eval(x + 1)
    (kernel,) = profile.kernels
    ((row,),) = tables(str(profile))
    rate = kernel.bytes / kernel.seconds
    assert float(row[3]) == pytest.approx(rate / 1e9, abs=0.051)
    assert float(row[4].removesuffix("%")) == pytest.approx(100 * rate / _core.copy_rate(x.device), abs=0.51)


def test_the_slowest_come_first_and_the_rest_share_a_row(x):
    with nf.profile() as profile:
        for function in (nf.exp, nf.sin, nf.cos, nf.tanh, nf.abs):
            nf.eval(function(x))
    slowest_first = [kernel.ops[0] for kernel in sorted(profile.kernels, key=lambda kernel: -kernel.seconds)]
    ((*shown, rest),) = tables(profile.report(rows=2))
    assert ([row[-1].split()[-1] for row in shown], rest[1:]) == (slowest_first[:2], ["3", "3 more"])
    assert len(tables(profile.report(rows=None))[0]) == 5
    with pytest.raises(ValueError, match="rows must be at least 1"):
        profile.report(rows=0)


def test_measuring_the_copy_rate_shows_nowhere_and_is_done_once():
    code = """
        import sys
        x = nf.asarray(np.ones(5000))
        with nf.profile() as first:
            nf.eval(x + 1)
        assert not [name for name in sys.modules if name.startswith("numfuse._reports.")]
        with nf.profile() as outer:
            pending = x * 2
            assert "a copy on" in str(first)
        assert nf._core.copy_rate(x.device) == nf._core.copy_rate(x.device) > 0
        print(outer.kernels, outer.plans, outer.compiles, outer.peak_bytes, len(nf.explain(pending).kernels))
    """
    assert run_python(code) == "[] 0 0 0 1"


def test_an_empty_profile_prints_and_exports(tmp_path):
    with nf.profile() as profile:
        pass
    profile.export_trace(tmp_path / "trace.json")
    assert re.fullmatch(r"0 kernels, .*\n0 ns in kernels, of .* in all", str(profile))
    assert [event["ph"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]] == ["M"]


def test_the_trace_nests_each_kernel_in_its_wait_on_its_thread(x, tmp_path):
    def work():
        float((x @ x).sum())
        x.byteswap()

    with nf.profile() as profile:
        work()
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    profile.export_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert all(event.keys() == {"ph", "name", "cat", "pid", "tid", "ts", "dur", "args"} for event in slices)
    kernels = [(event["args"]["bytes"], event["dur"]) for event in slices if event["cat"] == "kernel"]
    assert kernels == [(kernel.bytes, pytest.approx(kernel.seconds * 1e6)) for kernel in profile.kernels]

    threads = [event["tid"] for event in events if event["name"] == "thread_name"]
    assert len(set(threads)) == 2
    for tid in threads:
        own = sorted((event for event in slices if event["tid"] == tid), key=lambda event: event["ts"])
        assert [event["cat"] for event in own] == ["wait", "kernel", "kernel", "fallback"]
        wait, product, total, _ = (event["ts"] + event["dur"] for event in own)
        assert product <= own[2]["ts"] < total <= wait <= own[3]["ts"]
        assert own[1]["args"]["source"].endswith("  float((x @ x).sum())")
