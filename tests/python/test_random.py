"""`nf.random`. Every seed is fixed, so the statistical tests give the same p-values on every run."""

import copy
import inspect
import itertools
import pickle

import numpy as np
import pytest
from scipy import stats

import numfuse as nf
from numfuse import _core
from support.arrays import assert_same
from support.engine import needs_gpu, needs_no_gpu, settings
from support.fusing import counted

COUNT = 100_000
LEAST_P = 1e-3


@pytest.fixture
def rng():
    return nf.random.default_rng(1)


def is_fair(outcomes, kinds, p=None):
    counts = np.unique(outcomes, return_counts=True, axis=0)[1]
    expected = None if p is None else np.multiply(p, len(outcomes))
    return len(counts) == kinds and stats.chisquare(counts, expected).pvalue > LEAST_P


@pytest.mark.parametrize(
    ("counter", "key", "bits"),
    [  # Random123's known answers for threefry2x32 with 20 rounds, with the first word as the low one.
        (0, 0, 0x99BA4EFE_6B200159),
        (2**64 - 1, 2**64 - 1, 0xBB002BE7_1CB996FC),
        (0x85A308D3_243F6A88, 0x03707344_13198A2E, 0x483DF7A0_C4923A9C),
    ],
)
def test_threefry_gives_the_published_answers(counter, key, bits, size):
    assert _core.apply_op("threefry", nf.full(size, counter, "uint64"), key).tolist() == [bits] * size


def test_the_high_half_of_a_product():
    a, b = np.random.default_rng(0).integers(0, 2**64, (2, 500), "uint64")
    a[0] = b[0] = 2**64 - 1
    want = [x * y >> 64 for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    assert _core.apply_op("multiply_high", nf.array(a), nf.array(b)).tolist() == want


@pytest.mark.parametrize(("dtype", "digits"), [("float32", 24), ("float64", 53)])
def test_the_transforms_of_a_fraction(dtype, digits):
    bits = np.random.default_rng(0).integers(0, 2**64, 5000, "uint64")
    bits[:2] = 0, 2**64 - 1
    u = _core.apply_op(dtype.replace("float", "fraction"), nf.array(bits))
    exact = (bits >> (64 - digits)).astype(np.longdouble) / 2**digits
    assert_same(u, exact.astype(dtype))
    angle = 4 * np.arctan(np.longdouble(1)) * (exact - 0.5 + 2.0 ** -(digits + 1))
    for op, want in [("exponential_of", -np.log1p(-exact)), ("sine_of", np.sin(angle))]:
        np.testing.assert_allclose(_core.apply_op(op, u).get(), want, rtol=3 * np.finfo(dtype).eps)


CONTINUOUS = {
    "random": ((), stats.uniform()),
    "uniform": ((-1, 3), stats.uniform(-1, 4)),
    "standard_normal": ((), stats.norm()),
    "normal": ((2, 3), stats.norm(2, 3)),
    "standard_exponential": ((), stats.expon()),
    "exponential": ((2,), stats.expon(scale=2)),
    "lognormal": ((1, 0.5), stats.lognorm(0.5, scale=np.e)),
    "laplace": ((1, 2), stats.laplace(1, 2)),
    "logistic": ((1, 2), stats.logistic(1, 2)),
    "gumbel": ((1, 2), stats.gumbel_r(1, 2)),
    "rayleigh": ((2,), stats.rayleigh(scale=2)),
    "standard_cauchy": ((), stats.cauchy()),
    "pareto": ((3,), stats.lomax(3)),
}


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_distribution_is_right_and_fuses(name, rng, fallbacks):
    parameters, distribution = CONTINUOUS[name]
    method = getattr(rng, name)
    values = method(*parameters, size=COUNT).get()
    assert stats.kstest(values, distribution.cdf).pvalue > LEAST_P
    assert stats.spearmanr(values[1:], values[:-1]).pvalue > LEAST_P
    (kernel,) = nf.explain(method(*parameters, size=(50, 2000)).sum(axis=1)).kernels
    assert kernel.bytes == 50 * 8
    assert type(method(*parameters)) is float
    assert not fallbacks


@pytest.mark.parametrize("name", ["random", "standard_normal", "standard_exponential"])
def test_float32(name, rng):
    values = getattr(rng, name)(COUNT, dtype="float32")
    assert values.dtype == "float32"
    assert stats.kstest(values.get(), CONTINUOUS[name][1].cdf).pvalue > LEAST_P


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_tails_of_the_normal(dtype, rng):
    count = 4_000_000
    beyond = int((abs(rng.standard_normal(count, dtype)) > 4).sum())
    assert stats.binomtest(beyond, count, 2 * stats.norm.sf(4)).pvalue > LEAST_P


def test_geometric(rng):
    chances = [*stats.geom(0.3).pmf(range(1, 10)), stats.geom(0.3).sf(9)]
    assert is_fair(np.minimum(rng.geometric(0.3, COUNT).get(), 10), 10, chances)
    assert rng.geometric(1, 3).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 7, "int64"),
        (-3, 5, "int8"),
        (0, 2, "bool"),
        (-128, 128, "int8"),
        (2**64 - 3, 2**64, "uint64"),
        (4, 6, "int32"),
    ],
)
def test_small_ranges_of_integers(low, high, dtype, rng):
    for values in (rng.integers(low, high, COUNT, dtype), rng.integers(low, high - 1, COUNT, dtype, endpoint=True)):
        assert (values.dtype, int(values.min()), int(values.max())) == (dtype, low, high - 1)
        assert is_fair(values.get(), high - low)


def test_a_huge_range_has_no_bias(rng):
    """From 64 bits alone, the multiples of 3 would come twice as often as the others."""
    values = rng.integers(3 << 62, size=COUNT, dtype="uint64").get()
    assert is_fair(values % 3, 3)
    assert is_fair(values >> 62, 3)
    assert is_fair(rng.integers([-(2**63)], 2**63, COUNT).get() >> 62, 4)


def test_parameters_broadcast(rng):
    values = rng.integers([[-5], [10]], nf.array([12, 13, 14]), (2000, 2, 3))
    assert (values.min(0).tolist(), values.max(0).tolist()) == ([[-5] * 3, [10] * 3], [[11, 12, 13]] * 2)
    assert rng.normal([[1], [2]], np.zeros(3)).tolist() == [[1] * 3, [2] * 3]
    assert rng.integers(3, 4, 2).tolist() == [3, 3]


def test_a_gradient_reaches_the_parameters():
    gradient = nf.grad(lambda scale: nf.random.default_rng(0).normal(1, scale, 5).sum())(2.0)
    assert float(gradient) == float(nf.random.default_rng(0).standard_normal(5).sum())


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.random(()),
        lambda rng: rng.random((0, 3)),
        lambda rng: rng.random(out=np.empty((2, 3), "float32"), dtype="float32").shape,
        lambda rng: rng.normal(np.float32(1), size=2),
        lambda rng: rng.integers(5),
        lambda rng: rng.integers(5, size=()),
        lambda rng: rng.integers(5, dtype=int),
        lambda rng: rng.integers(0, size=0),
        lambda rng: rng.integers(1.5, [3.5, 4]),
        lambda rng: rng.geometric(0.5),
        lambda rng: rng.choice(5),
        lambda rng: rng.choice(0, 0),
        lambda rng: rng.choice([1.5, 2]),
        lambda rng: rng.choice(np.ones((2, 3), "int8"), (4, 5), axis=1),
        lambda rng: rng.choice(np.ones((2, 3))),
        lambda rng: rng.choice(10**12, (2, 2), replace=False),
        lambda rng: rng.permutation(0),
        lambda rng: rng.permuted([[1, 2], [3, 4]]),
        lambda rng: rng.gamma(2, size=3),
        lambda rng: rng.poisson(2),
        lambda rng: rng.multivariate_normal([0, 0], np.eye(2), 3),
        lambda rng: len(rng.bytes(3)),
    ],
)
def test_results_are_of_the_kind_that_numpys_are(call, rng):
    got, want = call(rng), call(np.random.default_rng(0))
    if isinstance(want, np.ndarray | np.generic):
        assert isinstance(got, nf.ndarray)
        assert (got.shape, got.dtype, nf.isscalar(got)) == (want.shape, want.dtype, np.isscalar(want))
    else:
        assert type(got) is type(want)


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.random(-1),
        lambda rng: rng.random(3, "int32"),
        lambda rng: rng.random(2, out=np.empty(3)),
        lambda rng: rng.random(out=np.empty(3, "float32")),
        lambda rng: rng.normal(0, -1),
        lambda rng: rng.normal(0, [1, -1]),
        lambda rng: rng.normal([0, 0], 1, 1),
        lambda rng: rng.lognormal(0, -1),
        lambda rng: rng.uniform(0, np.inf),
        lambda rng: rng.uniform(1, 0),
        lambda rng: rng.pareto(0),
        lambda rng: rng.geometric(1.5),
        lambda rng: rng.integers(0),
        lambda rng: rng.integers(3, 3),
        lambda rng: rng.integers([1, 3], 2, endpoint=True),
        lambda rng: rng.integers(-1, 3, dtype="uint8"),
        lambda rng: rng.integers(257, dtype="uint8"),
        lambda rng: rng.integers(3, dtype=float),
        lambda rng: rng.choice(0),
        lambda rng: rng.choice([]),
        lambda rng: rng.choice(2.5),
        lambda rng: rng.choice(3, 4, replace=False),
        lambda rng: rng.choice(2, p=[0.5, 0.6]),
        lambda rng: rng.choice(2, p=[-0.5, 1.5]),
        lambda rng: rng.choice(2, p=[1]),
        lambda rng: rng.choice(2, 2, False, [1, 0]),
        lambda rng: rng.permutation(np.ones(3), 1),
        lambda rng: rng.shuffle([1, 2], 1),
        lambda rng: rng.shuffle(nf.ones(3)[0]),
    ],
)
def test_bad_arguments_are_refused_as_numpy_refuses_them(call, rng, refuse):
    before = rng.bit_generator.state
    refuse(lambda xp: call(rng if xp is nf else np.random.default_rng(0)))
    assert rng.bit_generator.state == before


def test_the_methods_are_numpys():
    for name, theirs in vars(np.random.Generator).items():
        if not name.startswith("_") and callable(theirs):
            ours = list(inspect.signature(getattr(nf.random.Generator, name)).parameters)
            assert ours in (list(inspect.signature(theirs).parameters), ["self", "args", "kwargs"])
    assert all(hasattr(nf.random, name) for name in np.random.__all__)


def test_choice(rng):
    p = [0.1, 0, 0.6, 0.3]
    assert is_fair(rng.choice(nf.arange(5) * 2, COUNT).get(), 5)
    assert is_fair(rng.choice(4, COUNT, p=nf.array(p)).get(), 3, [0.1, 0.6, 0.3])
    assert set(rng.choice(["a", "b"], 50)) == {"a", "b"}
    pairs = [rng.choice(4, 2, False, p).tolist() for _ in range(1000)]
    assert is_fair(pairs, 6, [p[i] * p[j] / (1 - p[i]) for i, j in itertools.permutations([0, 2, 3], 2)])
    assert is_fair([rng.choice(3, 2, False).tolist() for _ in range(500)], 6)


def test_permutations(rng):
    assert is_fair(rng.permuted(nf.broadcast_to(nf.arange(4), (20_000, 4)), axis=1).get(), 24)
    assert is_fair([rng.permutation(3).tolist() for _ in range(500)], 6)
    order = copy.deepcopy(rng).permutation(100).tolist()
    assert sorted(order) == list(range(100)) != order
    for items in (list(range(100)), np.arange(100), nf.arange(100)):
        copy.deepcopy(rng).shuffle(items)
        assert [int(item) for item in items] == order
    assert rng.permutation(nf.broadcast_to(nf.arange(100), (2, 100)), axis=1).tolist() == [order] * 2


def draws(rng):
    return [
        rng.random(5000),
        rng.standard_normal(5000, "float32"),
        rng.normal(1, 2, 5000),
        rng.exponential(2, 5000),
        rng.integers(1000, size=5000),
        rng.permutation(5000),
        rng.gamma(2, size=5),
    ]


def assert_same_draws(**changes):
    with settings(device="cpu", threads=1):
        want = [each.get() for each in draws(nf.random.default_rng(7))]
    with settings(**changes):
        assert_same(draws(nf.random.default_rng(7)), want)


def test_the_stream_does_not_depend_on_how_it_is_computed():
    assert_same_draws(threads=3)
    assert_same_draws(lazy=False)
    whole, parts = (nf.random.default_rng(7) for _ in range(2))
    pieces = [parts.normal(), *parts.normal(size=9).tolist(), *parts.normal(size=(30, 3)).ravel().tolist()]
    assert whole.normal(size=100).tolist() == pieces


@needs_gpu
def test_a_gpu_gives_the_same_bits():
    assert_same_draws(device="cuda")


@needs_no_gpu
def test_the_transforms_compile_for_a_gpu(rng):
    values = rng.standard_normal(5000, "float32") + nf.nn.erf(rng.normal(size=5000)) + rng.integers(7, size=5000)
    assert _core.compile_for_cuda(values) == 1


@pytest.mark.filterwarnings("error")
def test_lone_numbers_are_the_same_where_scalars_are_numpys(rng):
    def lone(rng):
        return [(int(rng.integers(-5, 7)), rng.normal(), rng.choice(5), rng.geometric(0.3)) for _ in range(20)]

    want = lone(copy.deepcopy(rng))
    with settings(numpy_scalars=True):
        assert lone(rng) == want


def test_a_seed_keeps_its_stream_from_release_to_release():
    key, start = np.random.SeedSequence(42).generate_state(2, np.uint64)
    bits = _core.apply_op("threefry", nf.arange(3, dtype="uint64") + start, key).get()
    assert_same(nf.random.default_rng(42).random(3), (bits >> 11) / 2**53)


def test_copies_go_on_alike_and_children_apart(rng):
    rng.random(3)
    rng.spawn(1)
    twin, other = pickle.loads(pickle.dumps(rng)), nf.random.default_rng()
    other.bit_generator.state = rng.bit_generator.state
    assert twin.random() == other.random() == rng.random()
    firsts = [child.random() for child in rng.spawn(3)]
    assert firsts == [child.random() for child in twin.spawn(3)]
    assert len({*firsts, *(child.random() for child in rng.spawn(3)), rng.random()}) == 7
    bits = np.random.PCG64(0)
    assert nf.random.Generator(bits.jumped()).random() != nf.random.Generator(bits).random()


def test_the_global_generator():
    nf.random.seed(3)
    same = nf.random.default_rng(3)
    got = [nf.random.rand(2, 3), nf.random.randn(4), nf.random.randint(1, 9, 5), nf.random.beta(1, 2, 3)]
    assert_same(
        got, [x.get() for x in (same.random((2, 3)), same.normal(size=4), same.integers(1, 9, 5), same.beta(1, 2, 3))]
    )
    state, first = nf.random.get_state(), nf.random.randint(10**9)
    nf.random.set_state(state)
    assert (type(first), first) == (int, nf.random.randint(10**9))
    assert 0 < nf.random.uniform(1, 0) <= 1


@pytest.mark.parametrize("reached", ["closure", "argument", "global"])
def test_a_replay_goes_on_where_the_stream_is(reached, size):
    plain, rng = nf.random.default_rng(5), nf.random.default_rng(5)

    def noisy(x, rng):
        return x + rng.normal(size=x.shape) * nf.nn.softmax(rng.random(x.shape)) * rng.choice(x, x.shape)

    bodies = {
        "closure": (lambda x: noisy(x, rng), ()),
        "argument": (noisy, (rng,)),
        "global": (lambda x: noisy(x, nf.random), ()),
    }
    body, arguments = bodies[reached]
    source = nf.random if reached == "global" else rng
    nf.random.seed(5)
    fused, runs = counted(body)
    x = nf.arange(float(size))
    for turn in range(6):
        assert_same(fused(x, *arguments), noisy(x, plain).get())
        if turn % 2:
            assert_same([source.random(size), source.random()], [plain.random(size).get(), plain.random()])
    assert len(runs) == 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random() + nf.zeros(100),
        lambda rng: rng.gamma(2, size=100),
        lambda rng: rng.spawn(1)[0].random(100),
        lambda rng: copy.copy(rng).random(100),
        lambda rng: nf.asarray(rng.choice(["1", "2"], 100).astype(float)),
        lambda rng: nf.random.default_rng().random(100),
        lambda rng: nf.random.seed() or nf.random.rand(100),
        lambda rng: nf.asarray(nf.random.RandomState().rand(100)),
        lambda rng: nf.asarray(nf.random.mtrand.rand(100)),
        lambda rng: nf.asarray(nf.random.SeedSequence().generate_state(100)),
        lambda rng: nf.random.Generator(nf.random.PCG64()).random(100),
    ],
)
def test_a_fused_function_never_repeats_numbers(draw, rng):
    fused = nf.fuse(draw)
    assert len({fused(rng).get().tobytes() for _ in range(5)}) == 5
