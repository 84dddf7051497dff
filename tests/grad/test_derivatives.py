"""Every derivative, and the derivative of that, against finite differences."""

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from support.derivatives import check_gradient, spread

DOMAINS = {"arccosh": (1.2, 3), "remainder": (0.3, 3), "fmod": (0.3, 3)}
SIGNED = {"absolute", "fabs", "sign", "copysign", "arctan2", "cbrt", "hypot", "modf", "frexp", "divmod", "heaviside"}
ROWS = np.array([2, 0, 2, -1, 1])


def loops(code):
    found = {
        name: [t for t in ufunc.types if t.startswith(code * ufunc.nin + "->")] for name, ufunc in _core.ufuncs.items()
    }
    return [name for name, types in found.items() if types and types[0][-1] != "?" and not _core.ufuncs[name].signature]


def operands(name, shape, dtype):
    low, high = DOMAINS.get(name, (-1.9, 2.3) if name in SIGNED else (0.2, 0.8))
    return [spread(shape, seed, dtype, low, high) for seed in range(_core.ufuncs[name].nin)]


@pytest.fixture(params=[(3, 4), (25, 24)], ids=["tiny", "recorded"])
def shape(request):
    return request.param


@pytest.mark.parametrize(
    ("name", "dtype"), [(n, "float64") for n in loops("d")] + [(n, "complex128") for n in loops("D")]
)
def test_a_ufunc(name, dtype, fallbacks):
    def call(*inputs):
        result = _core.ufuncs[name](*inputs)
        return result[0] if name == "frexp" else result

    check_gradient(call, *operands(name, (3, 4), dtype))
    assert not fallbacks


@pytest.mark.parametrize("name", [name for name in loops("d") if _core.ufuncs[name].nin == 2])
def test_a_ufunc_with_a_number(name):
    ufunc = _core.ufuncs[name]
    check_gradient(lambda x: ufunc(x, 0.537), *operands(name, (25, 24), "float64")[:1], order=1)
    check_gradient(lambda x: ufunc(0.537, x), *operands(name, (25, 24), "float64")[:1], order=1)


def windows(x):
    return _core.strided(x, (x.size - 2, 3), (x.itemsize, x.itemsize))


def written(update):
    """A function that gives a new array after `update` has changed it."""

    def call(x, y):
        z = x * x
        update(z, y)
        return z

    return call


def assigned(key, value):
    return written(lambda z, y: z.__setitem__(key, value(z, y)))


def at(name, key=ROWS):
    return written(
        lambda z, y: getattr(nf, name).at(z, key, y[ROWS[::-1] % 2 + [0, 1, 1, 0, 1]] * spread((5, 1), 3, high=1.4))
    )


def recurrence(x, y):
    z = x.copy()
    for i in range(1, len(z)):
        z[i] = nf.sin(z[i - 1]) * z[i] + y[i]
        z[i, 0] += z[i - 1, 1] * y[0, 0]
    return z


def into_zeros(x, y):
    z = nf.zeros((2, *x.shape))
    z[0], z[1, 1:] = x * y, y[0]
    return z * z


def through_a_view(x, y):
    z = x * y
    view, before = z.T[::-1], z * z
    view *= y.T
    return z, before


def into_parts(x, y):
    z = nf.empty(x.shape, complex)
    z.real, z.imag = x, x * y
    return z * z


def branch(x, y):
    while (x * y).sum() > 0.5:
        x = x * y
    return x if float(y.max()) > 0 else y


def out_and_mask(x, y):
    z = x + 1
    nf.multiply(x, y, out=z, where=x > y)
    return z


PROGRAMS = {
    "erf": lambda x, y: _core.apply_op("erf", x - y),
    "ldexp": lambda x, y: nf.ldexp(x, nf.arange(x.shape[1])) * nf.ldexp(y, -2),
    "powers": lambda x, y: x**2 + y**3 + x**-1 + y**0.5 + x**1 + y**0 + (-x) ** 4 + 2**x,
    "clip": lambda x, y: (nf.clip(x, 0.3, 0.6), nf.clip(x, y - 0.1, y + 0.1), nf.clip(0.5 * x, y, 0.55)),
    "where": lambda x, y: nf.where(x > y, x * y, y) + nf.where(x > 0.5, 1, x),
    "casts": lambda x, y: (x.astype(complex) * (y + 1j)).imag + x.astype(int) + (x > y) * y,
    "broadcast": lambda x, y: x[:, :1] * y[0] * x[1, 1] + nf.broadcast_to(y[:1], (2, *x.shape)),
    "transpose": lambda x, y: nf.sin(x.T) * y.T[::-1],
    "reshape": lambda x, y: (x.T.reshape(x.shape) * y).reshape(2, -1, order="F")[:, None],
    "slices": lambda x, y: x[1:, ::2] * x[:-1, ::-2] * y[-1, ::2],
    "overlap": lambda x, y: windows(x * y) * windows(y)[::-1],
    "diagonal": lambda x, y: nf.diagonal(x * y, 1),
    "complex parts": lambda x, y: (lambda z: (z.real * z.imag, z.view(float), abs(z), z[::-1].imag))(
        nf.exp(x + 1j * y)
    ),
    "pairs as complex": lambda x, y: (x * y).view(complex) ** 2,
    "sum": lambda x, y: (x * y).sum() * x.sum(0) * y.sum(1, keepdims=True),
    "masked sum": lambda x, y: (x * y).sum(1, where=x > 0.4, initial=2),
    "moments": lambda x, y: x.mean(0) * y.var(0) * x.std(),
    "prod": lambda x, y: ((x + 0.5).prod(), y.prod(0), (x + 1j * y).prod(1)),
    "prod with zeros": lambda x, y: nf.stack([x, x - spread(x.shape, 0), y - spread(y.shape, 1) * (x > 0.5)]).prod(0),
    "extremes": lambda x, y: (x.max() * y.min(0), (x * y).max(1)),
    "concatenate": lambda x, y: nf.concatenate([x, nf.ones_like(x), y[:, :1], x * y], axis=1) ** 2,
    "stack": lambda x, y: nf.stack([x.T, y.T], axis=1) ** 2,
    "elements": lambda x, y: x[0, 1] * y[1, 0] + nf.sqrt(sum(x[1])),
    "list of elements": lambda x, y: nf.array([[x[0, 0], 1.0], (y[1, 1] * x[0, 1], np.float32(2))]) ** 2,
    "full": lambda x, y: nf.full((2, 3), x[0, 0]) * nf.full_like(y, y.sum())[:2, :3],
    "rows": lambda x, y: x[ROWS] * y.T[:, ROWS].T,
    "columns": lambda x, y: x[::-1, ROWS] * y[:, ::-1][:, ROWS.reshape(5, 1)][..., 0],
    "points": lambda x, y: x[ROWS[:, None], ROWS] * y[ROWS, 1] * nf.take(x.T, ROWS),
    "one point": lambda x, y: x[[1]] * y[[0], [2]],
    "gather of a view that overlaps": lambda x, y: windows(x * y)[ROWS] * nf.broadcast_to(y[0, 0], (4, 3))[ROWS],
    "gather across three axes": lambda x, y: nf.stack([x, y, x * y])[::2, ROWS, 1:] ** 2,
    "take along": lambda x, y: nf.take_along_axis(x, nf.argsort(y, 0), 0) * y,
    "mask": lambda x, y: x[y > 0.5] ** 2,
    "sort": lambda x, y: nf.sort(x, 0) * nf.sort(y.T, 0).T,
    "cumsum": lambda x, y: x.cumsum(0) * y.T.cumsum(0).T,
    "cumprod": lambda x, y: (x.cumprod(1), (y + 0.5).cumprod(), (x + 1j * y).cumprod(0)),
    "cumprod with zeros": lambda x, y: (x - spread(x.shape, 0) * (y > 0.6)).cumprod(1),
    "other scans": lambda x, y: (nf.maximum.accumulate(x), nf.logaddexp.accumulate(y, 1), nf.subtract.accumulate(x)),
    "matmul": lambda x, y: (x @ y.T, x.T @ y @ x.T, x @ x.T, x @ y[0], x[0] @ y[1]),
    "stacked matmul": lambda x, y: nf.stack([x, y]) @ nf.stack([y.T, x.T])[:, None] @ y,
    "complex matmul": lambda x, y: (x + 1j * y) @ (y - 1j * x).T,
    "einsum": lambda x, y: (nf.einsum("ij,kj,kl->li", x, y, x), nf.tensordot(x, y), nf.outer(x[0], y[0])),
    "bincount": lambda x, y: nf.bincount(nf.arange(x.size) % 3, (x * y).ravel()) ** 2,
    "assign all": assigned(..., lambda z, y: z[0] * y),
    "assign a slice": assigned(np.s_[1:, ::-2], lambda z, y: y[0, ::2]),
    "assign a constant": assigned(np.s_[:, 1], lambda z, y: 3),
    "assign with overlap": assigned(np.s_[1:], lambda z, y: z[:-1]),
    "assign an element": assigned((1, 2), lambda z, y: z[0, 0] * y[1, 1]),
    "assign under a mask": written(lambda z, y: z.__setitem__(y > 0.5, y[0, 0])),
    "assign to a mask": written(lambda z, y: z.__setitem__(y > 0.5, y[y > 0.5] ** 2)),
    "assign to repeated rows": assigned(ROWS, lambda z, y: y[ROWS[::-1]] * z[0]),
    "assign to points": assigned((ROWS, ROWS), lambda z, y: y.ravel()[:5]),
    "assign to columns": assigned(np.s_[::-1, ROWS], lambda z, y: y[:, :1]),
    "add at": at("add"),
    "subtract at": at("subtract"),
    "multiply at": at("multiply"),
    "maximum at": at("maximum"),
    "minimum at": at("minimum"),
    "sort in place": written(lambda z, y: z.sort()),
    "recurrence": recurrence,
    "into zeros": into_zeros,
    "through a view": through_a_view,
    "into parts": into_parts,
    "out and mask": out_and_mask,
    "branch": branch,
    "fused": nf.fuse(lambda x, y: nf.tanh(x) * y.sum(0)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program(name, shape, fallbacks):
    check_gradient(PROGRAMS[name], spread(shape, 0), spread(shape, 1))
    assert not fallbacks


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_replay_has_the_bits_of_the_plain_call(name):
    def total(x, y):
        result = PROGRAMS[name](x, y)
        return sum(each.real.sum() for each in (result if isinstance(result, tuple) else [result]))

    plain = nf.grad(total, (0, 1))
    fused = nf.fuse(plain)
    for seed in range(3):
        x, y = nf.array(spread((25, 24), seed)), nf.array(spread((25, 24), seed + 5))
        np.testing.assert_array_equal(nf.stack(fused(x, y)).get(), nf.stack(plain(x, y)).get())


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("options", [{}, {"stride": 2, "padding": ((0, 1), 2), "dilation": (1, 2), "groups": 2}])
def test_each_pass_of_a_convolution(options, order):
    x, w = np.asarray(spread((2, 4, 6, 7)), order=order), spread((6, 4 // options.get("groups", 1), 3, 2), 1)
    dy = spread(nf.nn.conv(x, w, **options).shape, 2)
    check_gradient(lambda x, w: nf.nn.conv(x, w, **options), x, w)
    check_gradient(lambda dy, w: nf.nn.conv_input_grad(dy, w, x.shape, **options), dy, w)
    check_gradient(lambda x, dy: nf.nn.conv_weight_grad(x, dy, w.shape, **options), x, dy)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: nf.linalg.solve(a, b=b),
        lambda a, b: nf.linalg.solve(a, b[:, 0]),
        lambda a, b: nf.linalg.inv(a),
        lambda a, b: (nf.linalg.det(a), nf.linalg.det(a[0])),
        lambda a, b: tuple(nf.linalg.slogdet(a)),
        lambda a, b: (nf.linalg.cholesky(a), nf.linalg.cholesky(a, upper=True)),
        lambda a, b: (nf.linalg.norm(b), nf.linalg.matrix_power(a, -2)),
    ],
)
def test_linear_algebra(function, dtype):
    check_gradient(function, spread((2, 3, 3), 0, dtype) + 2 * np.eye(3), spread((3, 2), 1, dtype))


def test_a_long_gather_gives_a_repeatable_scatter():
    rows = np.random.default_rng(0).integers(0, 50, 5000)
    check_gradient(lambda table: table[rows] ** 2, spread((50, 6)), order=1)


def test_a_third_derivative():
    third = nf.grad(nf.grad(nf.grad(lambda x: nf.sin(x) * x)))
    assert float(third(0.3)) == pytest.approx(-3 * np.sin(0.3) - 0.3 * np.cos(0.3), rel=1e-14)
