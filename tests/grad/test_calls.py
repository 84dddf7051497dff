"""How gradients are asked for, and what is refused."""

import collections
import threading

import numpy as np
import pytest

import numfuse as nf
from support.arrays import FLOATS, assert_same, for_dtypes, put, sample
from support.engine import needs_gpu, settings
from support.fusing import counted

Pair = collections.namedtuple("Pair", "w b")


def test_gradients_are_nested_as_the_arguments_are():
    def loss(layers, x, *, power):
        return (layers["first"].w * x).sum() ** power + layers["first"].b * layers["rest"][0].sum()

    layers = {"first": Pair(nf.ones(3), 2.0), "rest": [np.ones(2, "float32"), nf.ones(1)]}
    value, (of_layers, of_x) = nf.value_and_grad(loss, (0, -1))(layers, nf.arange(3.0), power=2)
    assert_same(value, np.float64(13))
    assert_same(of_layers["first"], Pair(np.array([0.0, 6, 12]), np.float64(2)))
    assert_same(of_layers["rest"], [np.full(2, 2, "float32"), np.zeros(1)])
    assert_same(of_x, np.full(3, 6.0))


@for_dtypes(FLOATS)
def test_a_gradient_has_the_dtype_and_the_memory_order_of_its_argument(dtype, size):
    x = np.asfortranarray(sample((size, 3), dtype))
    assert_same(nf.grad(lambda x: (x.astype("float64") * nf.full(x.shape, 2.0)).sum())(*put(x)), np.full_like(x, 2))


def test_aux_is_passed_through():
    def f(x):
        return (x * x).sum(), {"double": 2 * x, "name": "f"}

    gradient, aux = nf.grad(f, has_aux=True)(nf.ones(2))
    (value, _), _ = nf.value_and_grad(f, has_aux=True)(nf.ones(2))
    assert_same([gradient, aux["double"], aux["name"], value], [np.full(2, 2.0), np.full(2, 2.0), "f", np.float64(2)])
    np.asarray(aux["double"])  # It is an ordinary array again.


def test_a_pull_back_can_be_used_again_whatever_is_written_meanwhile(size):
    (x,) = put(np.full(size, 3.0))
    y, pull_back = nf.vjp(lambda x: {"square": x * x, "same": x, "exp": nf.exp(x - 3)}, x)
    x += 1
    y["exp"][0] = y["same"][1] = 7
    for scale in (1, 2):
        (gradient,) = pull_back({"exp": np.ones(size), "same": nf.ones(size), "square": nf.full(size, scale)})
        assert_same(gradient, np.full(size, 6.0 * scale + 2))
    assert_same(x, np.full(size, 4.0))


def test_the_function_writes_to_copies_and_the_gradients_are_apart(size):
    def f(x, y):
        x[1:] += 1
        x[1:] -= 1
        total = (x + y).sum()
        y.fill(5)
        return total

    (x,) = put(np.ones(size))
    one, other = nf.grad(f, (0, 1))(x, x)
    one[0] = 9
    assert_same([x, other], [np.ones(size), np.ones(size)])


def test_a_constant_that_is_changed_later_is_used_as_it_was(size):
    theirs = np.full(size, 2.0)
    shared, ours = nf.asarray(theirs, device="cpu", copy=False), nf.full(size, 3.0, device="cpu")

    def f(x):
        y = x * shared * ours
        theirs[:], ours[0] = 0, 0
        return y.sum()

    assert_same(nf.grad(f)(nf.ones(size, device="cpu")), np.full(size, 6.0))


def test_an_argument_may_be_any_view():
    x = nf.broadcast_to(nf.arange(6.0)[::-2], (2, 3))
    np.testing.assert_array_equal(nf.grad(lambda x: (x * x).sum())(x).get(), [[10, 6, 2]] * 2)


def test_empty_arrays():
    gradients = nf.grad(lambda x, y: nf.concatenate([x, y]).sum() + (x * y[:0]).sum(), (0, 1))(nf.ones(0), nf.ones(2))
    assert_same(gradients, (np.ones(0), np.ones(2)))


def test_stop_gradient():
    assert_same(
        nf.grad(lambda x: (x * nf.stop_gradient({"x": x[::-1]})["x"]).sum())(nf.arange(3.0)), np.array([2.0, 1, 0])
    )


def test_an_inner_gradient_is_not_confused_with_the_outer():
    assert float(nf.grad(lambda x: x * nf.grad(lambda y: x + y)(x))(1.0)) == 1
    assert float(nf.grad(lambda x: x * nf.grad(lambda y: x * y)(2.0))(3.0)) == 6


def test_ties():
    x = nf.array([0.0, 1, 1])
    assert nf.grad(nf.max)(x).tolist() == [0, 0.5, 0.5]
    assert nf.grad(lambda x: nf.maximum(x, x).sum())(x).tolist() == [1, 1, 1]
    assert nf.grad(lambda x: (nf.maximum(x, 0) + 2 * abs(x - 1)).sum())(x).tolist() == [-2, 1, 1]


def test_values_may_be_printed_and_checked():
    def f(x):
        with nf.errstate(all="raise"):
            y = 1 / x
        assert (repr(y), f"{y[0]:.1f}", y.tolist()) == ("array([1., 1.])", "1.0", [1, 1])
        return y.sum()

    assert nf.grad(f)(nf.ones(2)).tolist() == [-1, -1]


def test_without_laziness():
    with settings(lazy=False):
        gradient = nf.grad(lambda x: nf.cumsum(x[1:] * x[:-1])[-1])(nf.ones(100))
    assert gradient.tolist() == [1, *[2] * 98, 1]


def test_a_long_loop():
    def f(x):
        for _ in range(20_000):
            x = x * 1.0001
        return x.sum()

    np.testing.assert_allclose(nf.grad(f)(nf.ones(100)).get(), 1.0001**20_000, rtol=1e-10)


def test_threads_take_gradients_at_once():
    inside, results = threading.Barrier(2, timeout=60), {}

    def work(scale):
        def f(x):
            y = x * scale
            inside.wait()
            return (y * x).sum()

        results[scale] = nf.grad(f)(nf.ones(2)).tolist()

    threads = [threading.Thread(target=work, args=(scale,)) for scale in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: [2, 2], 2: [4, 4]}


@needs_gpu
def test_a_gradient_follows_an_array_to_another_device():
    def f(x):
        return (x.to_device("cuda") ** 2 * x.sum()).sum()

    gradient = nf.grad(f)(nf.ones(2, device="cpu"))
    assert (gradient.device, gradient.tolist()) == ("cpu", [6, 6])


def test_a_training_step_is_replayed(size):
    def step(weights, x):
        loss, gradient = nf.value_and_grad(lambda w: ((w["w"] * x).sum(1) - w["b"]).var() + w["b"] ** 2)(weights)
        for name in weights:
            weights[name] -= 0.001 * gradient[name]
        return loss

    fused, runs = counted(step)
    ours, plain = ({"w": nf.ones(3), "b": nf.ones(())} for _ in range(2))
    for seed in range(4):
        (x,) = put(sample((size, 3), "float64", seed))
        assert_same([fused(ours, x), ours["w"]], [step(plain, x).get()[()], plain["w"].get()])
    assert len(runs) == 1


def test_a_replay_gives_arrays_of_their_own():
    def body(x, y):
        gradients, same = nf.grad(lambda x, y: (nf.exp(x + y).sum(), x), (0, 1), has_aux=True)(x, y)
        return *gradients, same, nf.stop_gradient(y)

    fused, runs = counted(body)
    for value in (1.0, 2.0, 3.0):
        x, y = put(np.full(100, value), np.full(100, -value))
        results = fused(x, y)
        for result in results:
            result[0] += 1
        assert [each[:2].tolist() for each in results] == [[2, 1], [2, 1], [value + 1, value], [1 - value, -value]]
        assert_same([x, y], [np.full(100, value), np.full(100, -value)])
    assert len(runs) == 1


def test_a_fused_gradient_of_numpy_arrays():
    fused = nf.fuse(nf.grad(lambda x: (x * x).sum()))
    for value in (1.0, 2.0, 3.0):
        np.testing.assert_array_equal(fused(np.full(100, value)), np.full(100, 2 * value))


def test_a_fused_function_of_numpy_arrays_keeps_the_gradient_of_what_it_captures():
    def f(w):
        return nf.fuse(lambda x: (w * x).sum())(np.arange(3.0)) * w[0]

    assert nf.grad(f)(nf.ones(3)).tolist() == [3, 1, 2]


def divided_at(x):
    nf.divide.at(x, [0], 2.0)
    return x


def into_numpy(x):
    y = np.zeros(3)
    y += x
    return nf.asarray(y)


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda x: nf.apply_along_axis(lambda row: row * 2, 0, x), "apply_along_axis, which runs in NumPy"),
        (lambda x: x.sum(initial=x[0]), "sum, which runs in NumPy"),
        (lambda x: nf.arange(x[0], 5), "arange, which runs in NumPy"),
        (lambda x: nf.asarray(np.asarray(x)), "np.asarray"),
        (lambda x: nf.asarray(np.array([x[0], x[1]])), "np.asarray"),
        (lambda x: nf.linalg.eigvalsh(nf.diag(x)), "eig(vals)?h"),
        (lambda x: nf.fft.fft(x).real, "fft"),
        (lambda x: nf.quantile(x, x[0]), "quantile, which runs in NumPy"),
        (into_numpy, "add, which runs in NumPy"),
        (divided_at, "divide.at"),
        (lambda x: x.view("float32"), "view of float64 as float32"),
        (lambda x: (x.view("int64") + 1).view("float64"), "view of int64 as float64"),
        (nf.copysign.accumulate, "copysign.accumulate"),
    ],
)
def test_a_step_with_no_gradient_is_named(f, words):
    with pytest.raises(TypeError, match=f"no gradient through .*{words}"):
        nf.grad(lambda x: f(x).sum())(nf.ones(3))
    assert not nf._core.is_taping()


def test_such_a_step_is_harmless_off_the_path():
    def f(x, y):
        nf.apply_along_axis(np.sum, 0, x)
        return (x * nf.apply_along_axis(np.sum, 0, y) * np.asarray(nf.stop_gradient(x))).sum()

    assert nf.grad(f)(nf.ones(2), nf.ones(3)).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: nf.grad(nf.sum)(nf.arange(3)), TypeError, "not int64"),
        (lambda: nf.grad(nf.sum)("abc"), TypeError, "not str"),
        (
            lambda: nf.grad(nf.exp)(nf.ones(3)),
            TypeError,
            r"exp must return one real float, not float64 of shape \(3,\)",
        ),
        (lambda: nf.grad(nf.sum)(nf.ones(3, complex)), TypeError, "not complex128"),
        (lambda: nf.grad(float)(1.0), TypeError, "no gradient of its float"),
        (lambda: nf.grad(nf.sum, has_aux=True)(nf.ones(3)), TypeError, "must return a pair"),
        (lambda: nf.grad(nf.sum, 1)(nf.ones(3)), TypeError, "1 positional"),
        (lambda: nf.grad(nf.sum, (0, -1))(nf.ones(3)), ValueError, "twice"),
        (lambda: nf.stop_gradient(collections.deque([nf.ones(3)])), TypeError, "not deque"),
        (lambda: nf.grad(3), TypeError, "not of int"),
        (lambda: nf.vjp(nf.exp, nf.ones(3))[1](nf.ones(2)), ValueError, r"\(2,\), but its result has shape \(3,\)"),
        (lambda: nf.vjp(nf.modf, nf.ones(3))[1](nf.ones(3)), TypeError, "nested"),
    ],
)
def test_bad_calls(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
    assert not nf._core.is_taping()
