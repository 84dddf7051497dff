"""Which of the user's lines a kernel, a wait and a fallback are put down to."""

import gc
import linecache
import threading
import time

import numpy as np
import pytest

import numfuse as nf
from support.engine import settings


def texts(kernel):
    return [linecache.getline(*line).strip() for line in kernel.lines]


def listed(stalls):
    return {linecache.getline(stall.file, stall.line).strip(): stall.count for stall in stalls}


def compiled(source, file):
    scope = {}
    exec(compile(source, file, "exec"), scope)
    return scope["f"]


def test_a_kernel_has_the_lines_that_wrote_it_and_not_the_one_that_ran_it(x):
    with nf.profile() as profile:
        y = nf.exp(x)
        y = y + 1
        y = y @ x
        y = y.sum(axis=0)
        y.get()
    want = [["y = nf.exp(x)", "y = y + 1"], ["y = y @ x"], ["y = y.sum(axis=0)"]]
    assert [texts(kernel) for kernel in profile.kernels] == want
    assert listed(profile.waits) == {"y.get()": 1}


def test_a_write_does_not_take_the_lines_of_what_it_overwrites(x):
    with nf.profile():
        y = nf.tile(x, (10, 1)) * 2
        y[:50] = x[:50] + 1
        kernels = nf.explain(y).kernels
    assert [texts(kernel) for kernel in kernels] == [["y = nf.tile(x, (10, 1)) * 2"], ["y[:50] = x[:50] + 1"]]


def test_work_that_runs_at_its_call_has_that_line(x):
    with settings(lazy=False), nf.profile() as profile:
        y = x * 2
        y += 1
    assert [texts(kernel) for kernel in profile.kernels] == [["y = x * 2"], ["y += 1"]]
    assert profile.waits == []


def test_the_frames_of_numfuse_and_numpy_are_not_the_users(x):
    with nf.profile() as profile:
        y = nf.var(x, axis=1)
        np.testing.assert_array_less(0, y)
    assert {text for kernel in profile.kernels for text in texts(kernel)} == {"y = nf.var(x, axis=1)"}
    assert listed(profile.waits) == {"np.testing.assert_array_less(0, y)": 1}


def test_a_librarys_line_counts_only_if_no_user_called_it(x):
    file = "/opt/site-packages/library.py"
    in_library = compiled("def f(x):\n    (x + 1).get()", file)
    with nf.profile() as profile:
        in_library(x)
        thread = threading.Thread(target=in_library, args=(x,))
        thread.start()
        thread.join()
    ours, theirs = profile.kernels
    assert (texts(ours), theirs.lines) == (["in_library(x)"], [(file, 2)])


def test_work_from_before_the_profile_is_put_down_to_the_line_that_ran_it(x):
    with nf.profile():
        nf.eval(x * 3)
    y = x + 1
    with nf.profile() as profile:
        nf.eval(y)
    assert profile.kernels[0].lines == []
    assert any("run by " in row and row.endswith("  nf.eval(y)") for row in str(profile).splitlines())


def test_a_line_outlasts_any_number_of_later_ones(x):
    with nf.profile() as profile:
        y = x + 1
        for _ in range(2000):
            x * 2
            x * 3
        nf.eval(y)
    assert [texts(kernel) for kernel in profile.kernels] == [["y = x + 1"]]


def test_a_replay_has_the_lines_of_a_body_that_was_recorded_before_the_profile(x):
    @nf.fuse
    def f(x):
        y = nf.sqrt(x)
        return y + 1

    f(x)
    with nf.profile() as profile:
        f(x)
    assert [texts(kernel) for kernel in profile.kernels] == [["y = nf.sqrt(x)", "return y + 1"]]
    assert (profile.plans, profile.waits) == (0, [])


def test_a_replay_of_a_body_without_lines_is_put_down_to_its_caller(x):
    f = nf.fuse(nf.nn.softmax)
    f(x)
    with nf.profile() as profile:
        y = f(x)
    assert (profile.kernels[0].lines, y.shape) == ([], x.shape)
    assert any("run by " in row and row.endswith("  y = f(x)") for row in str(profile).splitlines())


LOOKS = {
    "float": lambda y: float(y.sum()),
    "if": lambda y: 1 if y.sum() > 0 else 0,
    "print": lambda y: repr(y),
    "get": lambda y: y.T.get(),
    "asarray": lambda y: np.asarray(y),
    "tolist": lambda y: y.tolist(),
    "mask": lambda y: y[y > 0],
    "indices": lambda y: y[(y * 0).astype(int)],
}


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_each_kind_of_look_is_a_wait_of_its_line(x, look):
    with nf.profile() as profile:
        look(x + 1)
    (wait,) = profile.waits
    assert (wait.file, wait.line, wait.count) == (__file__, look.__code__.co_firstlineno, 1)
    assert wait.seconds >= profile.kernels[0].seconds


def test_only_a_look_that_makes_work_run_is_a_wait(x):
    with nf.profile() as profile:
        y = x + 1
        nf.eval(y)
        y.get()
        for _ in range(3000):  # The record runs by itself.
            x = x + 1
    assert (len(profile.kernels) > 2, profile.waits) == (True, [])


def test_fallbacks_are_counted_by_line_and_function_however_often_they_were_noticed(x):
    x.byteswap()
    with nf.profile() as profile:
        for _ in range(3):
            (x + 1).byteswap()
        nf.apply_along_axis(lambda row: time.sleep(0.01), 1, x[:1])
    found = {each.function: each for each in profile.fallbacks}
    assert found.keys() == {"apply_along_axis", "ndarray.byteswap"}
    assert listed([found["ndarray.byteswap"]]) == {"(x + 1).byteswap()": 3}
    assert found["apply_along_axis"].seconds >= 0.01


def test_finding_a_line_starts_no_collection(x):
    def down(depth):
        if depth:
            return down(depth - 1)
        gc.set_threshold(1)
        del collections[:]
        y = -x  # Makes an object for each frame above it.
        count = len(collections)
        gc.set_threshold(*thresholds)
        return count, y

    down.__code__ = down.__code__.replace(co_filename="/opt/site-packages/library.py")
    collections, thresholds = [], gc.get_threshold()
    gc.callbacks.append(lambda phase, details: collections.append(phase))
    try:
        with nf.profile():
            count, y = down(50)
            (kernel,) = nf.explain(y).kernels
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*thresholds)
    assert (count, gc.isenabled(), texts(kernel)) == (0, True, ["count, y = down(50)"])


def test_any_name_of_a_file_comes_back_whole_and_prints_safely(x):
    file = "/nowhere/caf\N{LATIN SMALL LETTER E WITH ACUTE}\udcff\x1b[2J\n.py"
    with nf.profile() as profile:
        compiled("def f(x):\n    (x + 1).get()", file)(x)
    assert profile.kernels[0].lines == [(file, 2)]
    assert "caf\N{LATIN SMALL LETTER E WITH ACUTE}\\udcff\\x1b[2J\\n.py:2" in str(profile)
