"""What a fused function takes and gives, and which calls share a recording."""

import collections
import gc
import inspect
import pickle
import weakref

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import run_python, settings
from support.fusing import counted

Pair = collections.namedtuple("Pair", "first second")


def test_arguments_may_be_named_nested_or_not_arrays():
    def body(state, *, axis, scale=2, rows=slice(None)):
        return (state["w"] * scale + state["rest"][0].first)[rows].sum(axis=axis)

    fused, runs = counted(body)
    for seed in range(3):
        theirs = sample((3, 4), "int64", seed), sample(4, "int64", seed)
        ours, theirs = ({"w": w, "rest": [Pair(b, None)]} for w, b in (put(*theirs), theirs))
        for options in ({"axis": 0}, {"axis": 1}, {"scale": 2.0, "axis": None}, {"axis": 0, "rows": slice(1, 3)}):
            assert_same(fused(ours, **options), body(theirs, **options))
    assert len(runs) == 4


def test_a_result_keeps_its_containers_identities_and_views():
    def body(x):
        y = x * 2
        return {"same": x, "twice": [y, y], "views": Pair(y[1:], x[::2]), "rest": (None, 3, "text", x.shape)}

    fused, runs = counted(body)
    for seed in range(3):
        (x,) = put(sample(8, seed=seed))
        result = fused(x)
        y, views = result["twice"][0], result["views"]
        assert result["same"] is x
        assert result["twice"][1] is y
        assert views.first.base is y
        assert views.second.base is x
        assert result["rest"] == (None, 3, "text", (8,))
        y += 1
        assert_same(views, Pair((sample(8, seed=seed) * 2 + 1)[1:], sample(8, seed=seed)[::2]))
    assert len(runs) == 1


def test_each_shape_dtype_and_layout_has_its_own_recording():
    def body(x):
        return x * 2 + x[0]

    fused, runs = counted(body)
    views = [lambda x: x, lambda x: x.T, lambda x: x[1:], lambda x: x[:-1], lambda x: x.view("int32")]
    for seed in range(3):
        theirs = sample((4, 4), seed=seed)
        for view in views:
            assert_same(fused(view(*put(theirs))), body(view(theirs)))
    assert len(runs) == len(views)


def test_aliased_and_overlapping_arguments(size):
    def body(x, y):
        x += 1
        return x * y

    fused, runs = counted(body)
    choices = [lambda a, b: (a, b), lambda a, b: (a, a), lambda a, b: (a[1:], a[:-1]), lambda a, b: (a[1:], b[:-1])]
    for seed in range(3):
        for choose in choices:
            theirs = [sample(size, seed=seed), sample(size, seed=9)]
            ours = put(*theirs)
            assert_same((fused(*choose(*ours)), ours), (body(*choose(*theirs)), theirs))
    assert len(runs) == len(choices)


def test_a_scalar_argument_is_read_on_each_call():
    fused, runs = counted(lambda x, scale: (x * scale, scale + 1))
    (x,) = put(sample(8))
    for i in range(4):
        assert_same(fused(x, x[i]), (sample(8) * sample(8)[i], sample(8)[i] + 1))
    assert len(runs) == 1


def test_indices_are_checked_on_each_call():
    def body(xp, table, index):
        xp.add.at(table, index, 1)
        return table[index]

    fused, runs = counted(lambda table, index: body(nf, table, index))
    theirs = sample(10, "int64")
    (table,) = put(theirs)
    for index in ([0, 9, 3], [9, 9, 0], [0, 4, 9], [-1, 2, 2]):
        assert_same(fused(table, *put(np.array(index))), body(np, theirs, np.array(index)))
    assert len(runs) == 2
    with pytest.raises(IndexError):
        fused(table, *put(np.array([0, 10, 3])))
    assert_same(table, theirs)


def test_a_read_only_argument_is_not_written():
    @nf.fuse
    def step(x):
        x += 1

    x, frozen = put(sample(8), sample(8))
    frozen.flags.writeable = False
    step(x)
    with pytest.raises(ValueError, match="read-only"):
        step(frozen)


def test_nested_functions_make_one_kernel():
    inner = nf.fuse(lambda x: x * 2)
    outer, runs = counted(lambda x: inner(inner(x) + 1))
    (x,) = put(sample(5000))
    inner(x)
    outer(x)
    with nf.profile() as profile:
        assert_same(outer(x), (sample(5000) * 2 + 1) * 2)
    assert (len(runs), len(profile.kernels)) == (1, 1)


def test_a_function_may_call_itself():
    @nf.fuse
    def power(x, n):
        return x if n == 1 else x * power(x, n - 1)

    for n in (3, 3, 2, 4, 3):
        assert_same(power(*put(sample(8, "int64")), n), sample(8, "int64") ** n)


def test_a_changing_number_stops_being_recorded():
    fused, runs = counted(lambda x, dt: x + dt * x)
    (x,) = put(sample(5000))
    nf.eval(fused(x, 0.5))
    recorded = 0
    with nf.profile() as profile:
        for step in range(300):
            before = len(profile.kernels)
            result = fused(x, step / 7)
            recorded += len(profile.kernels) > before  # A call that only runs the body leaves its result pending.
            assert_same(result, sample(5000) + step / 7 * sample(5000))
    assert recorded < 8
    assert (profile.plans, profile.compiles) == (0, 0)
    for _ in range(2000):
        fused(x, 0.25)
    runs.clear()
    fused(x, 0.25)
    assert not runs


def test_equal_numbers_of_different_kinds_are_told_apart():
    fused = nf.fuse(lambda x, k: x * k)
    theirs = sample(8, "int8")
    for k in [0.0, -0.0, 0, False, np.float32(0), np.float32(-0.0), np.int16(0), 0j] * 2:
        assert_same(fused(*put(theirs), k), theirs * k)


def test_the_cache_is_bounded():
    class Token:
        pass

    fused = nf.fuse(lambda x, token: x + 1)
    (x,) = put(sample(8))
    alive = weakref.WeakSet()
    for _ in range(300):
        alive.add(token := Token())
        fused(x, token)
        fused(x, token)
    gc.collect()
    assert 1 < len(alive) <= 64


def test_a_function_in_a_cycle_is_collected():
    class Model:
        def __init__(self):
            self.weight = nf.ones(8)
            self.apply = nf.fuse(lambda x: x * self.weight)

    model = Model()
    model.apply(nf.ones(8))
    weight = weakref.ref(model.weight)
    del model
    gc.collect()
    assert weight() is None


def test_settings_apply_to_a_function_that_was_recorded_without_them():
    fused, runs = counted(lambda x: 1 / x)
    x = nf.zeros(8)
    fused(x)
    with pytest.raises(FloatingPointError), nf.errstate(divide="raise"):
        fused(x)
    with settings(lazy=False):
        fused(x)
    assert len(runs) == 3


def test_a_replay_that_finds_no_memory_changes_nothing():
    code = """
        import resource
        @nf.fuse
        def step(small, x):
            small[1:] += small.sum()
            return x * small[1]
        small, x = nf.ones(100), nf.ones(2**25)
        first = step(small, x)
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + x.nbytes // 2, hard))
        try:
            step(small, x)
        except MemoryError:
            print("no room", small[1])
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        print(step(small, x)[0])
    """
    assert run_python(code, NUMFUSE_DEVICE="cpu") == "no room 101.0\n10101.0"


@nf.fuse
def documented(x, scale=2):
    """Scales."""
    return x * scale


def test_it_looks_and_pickles_like_the_function():
    assert (documented.__name__, documented.__doc__) == ("documented", "Scales.")
    assert str(inspect.signature(documented)) == "(x, scale=2)"
    assert pickle.loads(pickle.dumps(documented)) is documented
    assert_same(pickle.loads(pickle.dumps(nf.fuse(abs)))(*put(-sample(8))), sample(8))
    with pytest.raises(TypeError, match="takes a function"):
        nf.fuse(3)
