"""A fused function never gives a stale result, whatever it reads beside its arguments."""

import dataclasses
import enum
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

RATE = 2


def scaled(x):
    return x * RATE


def follows(body, *changes):
    """Checks that the body is replayed, and is run once more after each change."""
    fused, runs = counted(body)
    (x,) = put(sample(8))
    for count, change in enumerate([lambda: None, *changes], 1):
        change()
        for _ in range(3):
            assert_same(fused(x), body(x).get())
        assert len(runs) == count


def test_a_global_of_a_function_that_it_calls(monkeypatch):
    module = sys.modules[__name__]
    follows(
        lambda x: scaled(x) + 1,
        lambda: monkeypatch.setattr(module, "RATE", 3),
        lambda: monkeypatch.setattr(module, "scaled", lambda x: -x),
    )


def test_a_builtin_that_a_global_comes_to_hide(monkeypatch):
    follows(lambda x: abs(x), lambda: monkeypatch.setitem(globals(), "abs", scaled))


def test_a_closure_cell():
    rate = 2.0

    def rebind(value):
        nonlocal rate
        rate = value

    follows(lambda x: x * rate, lambda: rebind(3.0), lambda: rebind(nf.ones(8)), lambda: rebind(nf.zeros(8)))


def test_a_default_and_a_partial():
    def body(x, rates=[2], *, shift):  # noqa: B006
        return x * rates[0] + shift

    bound = functools.partial(body, shift=1)
    follows(bound, lambda: body.__defaults__[0].insert(0, 5), lambda: bound.keywords.update(shift=4))


def test_the_contents_of_lists_and_dicts():
    options = {"rates": [1, 2]}
    follows(
        lambda x: x * sum(options["rates"]) + options.get("shift", 0),
        lambda: options["rates"].append(3),
        lambda: options["rates"].__setitem__(0, 7),
        lambda: options.update(shift=1),
    )


def test_a_numpy_array():
    weights = sample(16)[::2]
    follows(lambda x: x * weights + float(weights.sum()), lambda: weights.__setitem__(7, 0), lambda: weights.sort())


def test_attributes_of_objects_classes_and_modules():
    class Base:
        shift = 1

        @property
        def rate(self):
            return self.inner.value

        def __call__(self, x):
            return x * self.rate + self.shift

    class Model(Base):
        pass

    model = Model()
    model.inner = types.ModuleType("inner")
    model.inner.value = 2
    follows(
        model,
        lambda: setattr(model.inner, "value", 3),
        lambda: setattr(Base, "shift", 2),
        lambda: setattr(Model, "shift", 3),
        lambda: setattr(model, "shift", 4),
        lambda: setattr(model, "inner", types.SimpleNamespace(value=5)),
    )


def test_an_attribute_that_takes_the_place_of_another():
    class Options:
        rate = 2

    options = Options()
    options.unrelated = 3
    follows(lambda x: x * options.rate, lambda: vars(options).update(rate=vars(options).pop("unrelated")))


def test_a_method_of_an_enum(monkeypatch):
    class Mode(enum.IntEnum):
        FAST = 1

        def apply(self, x):
            return x * RATE + self.value

    follows(lambda x: Mode.FAST.apply(x), lambda: monkeypatch.setitem(globals(), "RATE", 3))


def test_the_fields_of_a_dataclass_count_once_they_are_compared():
    @dataclasses.dataclass
    class Options:
        name: str
        clock: object

    options, usual = Options("fast", time.time), Options("fast", None)
    follows(lambda x: -x if options.name == "fast" else x * 2, lambda: setattr(options, "name", "slow"))
    options.clock = None
    follows(lambda x: -x if options == usual else x * 2, lambda: setattr(options, "name", "fast"))


def test_slots_and_attributes_named_by_strings():
    @dataclasses.dataclass(slots=True)
    class Options:
        rate: int

    options, more, name = Options(2), types.SimpleNamespace(shift=1), "shift"
    follows(
        lambda x: x * options.rate + getattr(more, name),
        lambda: setattr(options, "rate", 3),
        lambda: setattr(more, name, 2),
    )


def test_a_method_follows_its_own_instance():
    runs = []

    class Optimiser:
        def __init__(self, rate):
            self.rate, self.weight, self.unrelated = rate, nf.zeros(100), 0

        @nf.fuse
        def step(self, gradient):
            runs.append(None)
            self.weight -= self.rate * gradient

    one, other = Optimiser(1), Optimiser(10)
    for step in range(6):
        one.unrelated = step
        one.rate = 1 if step < 3 else 2
        one.step(nf.ones(100))
        other.step(nf.ones(100))
    assert_same((one.weight, other.weight), (np.full(100, -9.0), np.full(100, -60.0)))
    assert len(runs) == 3


def test_a_captured_array_is_read_and_updated_by_reference(size):
    theirs = sample(size)
    (state,) = put(theirs)

    def body(state, x):
        state[1:] += x[:-1]
        return state * x

    fused, runs = counted(lambda x: body(state, x))
    for step in range(3):
        state[0] = theirs[0] = step
        assert_same(fused(*put(sample(size, seed=step))), body(theirs, sample(size, seed=step)))
        assert_same(fused(state), body(theirs, theirs))
    assert_same(state, theirs)
    assert len(runs) == 2


def test_a_scatter_into_a_captured_array():
    theirs = sample((3, 4))
    (state,) = put(theirs)
    fused, runs = counted(lambda y: nf.add.at(state, [0, 2], y))
    for step in range(3):
        np.add.at(theirs, [0, 2], sample((2, 4), "int8", step))
        fused(*put(sample((2, 4), "int8", step)))
        assert_same(state, theirs)
    assert len(runs) == 1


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
