"""A body that cannot be replayed is run each time, and never refused."""

import functools
import itertools
import random
import sys
import threading
import time
import types

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import cpu_only
from support.fusing import counted


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, x: x * 2 if x.sum() > 40 else -x,
        lambda xp, x: x * float(x[0]),
        lambda xp, x: x * x.tolist()[1],
        lambda xp, x: x[x > 3],
        lambda xp, x: x[x.argmax()] + x,
        lambda xp, x: x[(x / 2).astype("int64") - 2],
        lambda xp, x: x + np.asarray(x)[::-1],
        lambda xp, x: xp.unique(x),
    ],
)
def test_a_body_that_looks_at_values_is_run_each_time(body):
    fused, runs = counted(lambda x: body(nf, x))
    for seed in range(6):
        assert_same(fused(*put(sample(8, seed=seed))), body(np, sample(8, seed=seed)))
    assert len(runs) == 6


@pytest.mark.parametrize(
    "source",
    [
        itertools.count().__next__,
        functools.partial(next, (i for i in itertools.count())),
        np.random.default_rng(0).random,
        lambda: np.random.random(),  # noqa: NPY002
        lambda: nf.random.random(1),
        lambda: random.random(),
        lambda generator=random.Random(0): generator.uniform(0, 1),  # noqa: B008
        lambda: time.perf_counter_ns() % 10**12,
    ],
)
def test_a_source_of_new_values_is_asked_each_time(source):
    fused = nf.fuse(lambda x: x + source())
    assert len({fused(nf.zeros(1)).item() for _ in range(6)}) == 6


def test_a_body_that_changes_its_own_state_is_run_each_time():
    state = types.SimpleNamespace(steps=0, total=nf.zeros(8))

    @nf.fuse
    def step(x):
        state.steps += 1
        return x * state.steps

    @nf.fuse
    def add(x):
        state.total = state.total + x

    for _ in range(5):
        add(step(nf.ones(8)))
    assert_same(state.total, np.full(8, 15.0))


def test_a_body_that_changes_a_list_argument_is_run_each_time():
    @nf.fuse
    def swap(pair):
        pair.reverse()

    for _ in range(3):
        pair = [nf.zeros(8), nf.ones(8)]
        swap(pair)
        assert_same(pair, [np.ones(8), np.zeros(8)])


def test_a_body_that_freezes_its_argument_is_run_each_time():
    fused = nf.fuse(lambda x: x.setflags(write=False))
    for x in put(sample(8), sample(8)):
        fused(x)
        assert not x.flags.writeable


@pytest.mark.parametrize("pick", [lambda x, y: x, lambda x, y: y, lambda x, y: y + 1, lambda x, y: x[1:]])
def test_a_body_that_leaks_an_array_is_run_each_time(pick):
    history = []

    @nf.fuse
    def step(x):
        y = x * 2
        history.append(pick(x, y))
        return y

    for seed in range(5):
        step(*put(sample(8, seed=seed)))
    assert_same(history, [pick(sample(8, seed=seed), sample(8, seed=seed) * 2) for seed in range(5)])


def test_an_object_that_cannot_be_inspected():
    class Secretive:
        def __getattribute__(self, name):
            if name != "rate":
                raise RuntimeError(name)
            return 2

    fused, options = nf.fuse(lambda x, options: x * options.rate), Secretive()
    for _ in range(2):
        assert_same(fused(*put(sample(8)), options), sample(8) * 2)


def test_a_result_of_any_type_is_returned():
    fused = nf.fuse(lambda x: types.SimpleNamespace(double=x * 2))
    for seed in range(3):
        assert_same(fused(*put(sample(8, seed=seed))).double, sample(8, seed=seed) * 2)


def test_a_body_that_raises_has_done_what_came_before():
    @nf.fuse
    def step(x):
        x += 1
        return x + x[1:]

    x = nf.zeros(100)
    for _ in range(3):
        with pytest.raises(ValueError, match="broadcast"):
            step(x)
    assert_same(x, np.full(100, 3.0))


def test_a_very_long_body():
    @nf.fuse
    def count(x):
        for _ in range(10_000):
            x = x + 1
        return x

    assert_same(count(count(nf.zeros(100))), np.full(100, 20_000.0))


def test_the_work_of_another_thread_is_not_replayed():
    state = nf.zeros(100)
    worker = threading.Thread(target=lambda: state.__iadd__(1))

    def interrupt(frame, event, value):
        if event == "return" and frame.f_code is body.__code__ and worker.ident is None:
            worker.start()
            worker.join()

    def body(x):
        return x + state

    fused = nf.fuse(body)
    sys.setprofile(interrupt)
    try:
        for _ in range(3):
            fused(nf.ones(100))
    finally:
        sys.setprofile(None)
    assert_same(state, np.ones(100))


@cpu_only
def test_an_array_that_numpy_can_see_is_updated_where_it_lies():
    @nf.fuse
    def step(x):
        x[...] = x[::-1] + 1

    x = nf.zeros(100)
    step(x)
    seen = np.asarray(x)
    step(x)
    assert (seen == 2).all()
