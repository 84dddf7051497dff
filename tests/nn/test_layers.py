import numpy as np
import pytest
from scipy import special

import numfuse as nf
from numfuse import nn
from support.arrays import FLOATS, assert_same, for_dtypes, put, sample
from support.derivatives import check_gradient, spread
from support.fusing import counted

SHAPE = (4, 5, 6)
LABELS = np.random.default_rng(0).integers(0, 5, (4, 6))
MASK = np.random.default_rng(0).random((5, 5)) < 0.7
MASK[:, 0] = True


def standardised(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def attended(q, k, v, added, scale=6**-0.5):
    return special.softmax(q @ k.mT * scale + added, -1) @ v


def by_channel(array):
    return array[:, None]


LAYERS = {  # Ours, what it should give, and the shapes of the inputs after the first.
    "erf": (nn.erf, special.erf, []),
    "gelu": (nn.gelu, lambda x: x * special.ndtr(x), []),
    "tanh gelu": (
        lambda x: nn.gelu(x, "tanh"),
        lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
        [],
    ),
    "softmax": (nn.softmax, lambda x: special.softmax(x, -1), []),
    "softmax of axes": (lambda x: nn.softmax(x, (0, 1)), lambda x: special.softmax(x, (0, 1)), []),
    "log_softmax": (lambda x: nn.log_softmax(x, 1), lambda x: special.log_softmax(x, 1), []),
    "cross_entropy": (
        lambda x: nn.cross_entropy(x, LABELS, 1),
        lambda x: -np.take_along_axis(special.log_softmax(x, 1), LABELS[:, None], 1).mean(),
        [],
    ),
    "soft cross_entropy": (
        lambda x, p: nn.cross_entropy(x, p, reduction="none"),
        lambda x, p: -(special.log_softmax(x, -1) * p).sum(-1),
        [SHAPE],
    ),
    "layer_norm": (nn.layer_norm, lambda x, s, b: standardised(x, -1) * s + b, [(6,), (6,)]),
    "bare layer_norm": (lambda x: nn.layer_norm(x, axis=(1, 2)), lambda x: standardised(x, (1, 2)), []),
    "batch_norm": (
        nn.batch_norm,
        lambda x, s, b: standardised(x, (0, 2)) * by_channel(s) + by_channel(b),
        [(5,), (5,)],
    ),
    "fixed batch_norm": (
        lambda x, m, v: nn.batch_norm(x, mean=m, var=v),
        lambda x, m, v: (x - by_channel(m)) / np.sqrt(by_channel(v) + 1e-5),
        [(5,), (5,)],
    ),
    "attention": (nn.attention, lambda q, k, v: attended(q, k, v, 0), [(4, 7, 6), (7, 3)]),
    "causal attention": (
        lambda q, k, v: nn.attention(q, k, v, causal=True, mask=MASK, scale=0.7),
        lambda q, k, v: attended(q, k, v, np.where(np.tril(MASK), 0, -np.inf), 0.7),
        [SHAPE, SHAPE],
    ),
    "biased attention": (lambda q, k, v, m: nn.attention(q, k, v, mask=m), attended, [SHAPE, SHAPE, (5, 5)]),
}


def inputs_of(layer):
    return [spread(SHAPE, low=-3, high=3), *(spread(shape, i + 1) for i, shape in enumerate(LAYERS[layer][2]))]


@for_dtypes(FLOATS)
@pytest.mark.parametrize("layer", LAYERS)
def test_values(layer, dtype, fallbacks):
    ours, theirs, _ = LAYERS[layer]
    inputs = [each.astype(dtype) for each in inputs_of(layer)]
    got, want = ours(*put(*inputs)), theirs(*(each.astype(float) for each in inputs))
    assert (got.dtype, got.shape) == (dtype, want.shape)
    np.testing.assert_allclose(got.get(), want, rtol=0, atol=4 * np.finfo(dtype).eps * np.abs(want).max())
    assert not fallbacks


@pytest.mark.parametrize("layer", LAYERS)
def test_gradients(layer):
    check_gradient(LAYERS[layer][0], *inputs_of(layer))


def test_large_values_and_ruled_out_classes():
    x = nf.array([[1000.0, -np.inf, 0]], "float32")
    assert nn.softmax(x).tolist() == [[1, 0, 0]]
    assert nn.log_softmax(x).tolist() == [[0, -np.inf, -1000]]
    for labels in ([2], [[0.0, 0, 1]]):
        loss, gradient = nf.value_and_grad(nn.cross_entropy)(x, labels)
        assert (float(loss), gradient.tolist()) == (1000, [[1, 0, -1]])


def test_a_query_that_sees_no_key():
    x = nf.ones((2, 3))
    y, pull_back = nf.vjp(lambda x: nn.attention(x, x, x, mask=[[True, True], [False, False]]), x)
    assert y.tolist() == [[1] * 3, [0] * 3]
    assert pull_back(x)[0].tolist() == [[0.5] * 3] * 2


def test_a_replayed_training_step_moves_the_running_statistics():
    mean, var = nf.zeros(5), nf.ones(5)
    step, runs = counted(nf.grad(lambda x: nn.batch_norm(x, None, None, mean, var, training=True).max()))
    want = np.zeros(5), np.ones(5)
    for seed in range(3):
        x = sample(SHAPE, "float64", seed)
        step(*put(x))
        want = 0.9 * want[0] + 0.1 * x.mean((0, 2)), 0.9 * want[1] + 0.1 * x.var((0, 2), ddof=1)
    assert_same((mean, var), want, rtol=1e-14)
    assert len(runs) == 1


def test_a_bad_label_is_an_error_or_in_a_replay_a_nan():
    x = nf.ones((2, 3))
    for label in (3, -1):
        with pytest.raises(IndexError, match=f"label {label} is out of bounds for 3 classes"):
            nn.cross_entropy(x, [0, label])
    fused, runs = counted(nn.cross_entropy)
    losses = [float(fused(x, nf.array(labels))) for labels in ([0, 1], [2, 2], [0, 3])]
    np.testing.assert_allclose(losses, [np.log(3), np.log(3), np.nan])
    assert len(runs) == 1


@pytest.mark.parametrize(
    ("layer", "shapes", "forward", "backward"),
    [
        (nn.gelu, [(64, 512)], 1, 1),
        (nn.softmax, [(64, 512)], 1, 1),
        (nn.log_softmax, [(64, 512)], 1, 1),
        (lambda x: nn.cross_entropy(x, np.arange(64)), [(64, 512)], 2, 1),
        (nn.layer_norm, [(64, 512), (512,), (512,)], 2, 2),
        (nn.batch_norm, [(16, 32, 16, 16), (32,), (32,)], 3, 3),
    ],
)
def test_the_kernels_are_few(layer, shapes, forward, backward):
    y, pull_back = nf.vjp(layer, *put(*map(sample, shapes)))
    assert len(nf.explain(y).kernels) <= forward
    assert len(nf.explain(pull_back(*put(y.get()))).kernels) <= backward


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: nn.layer_norm(x, nf.ones(2)), r"x of shape \(2, 3\) needs a scale of shape \(3,\), not \(2,\)"),
        (lambda x: nn.batch_norm(x, None, x), r"x of shape \(2, 3\) needs a bias of shape \(3,\), not \(2, 3\)"),
        (lambda x: nn.batch_norm(x[0]), r"not \(3,\)"),
        (lambda x: nn.batch_norm(x, mean=x[0]), "both mean and var"),
        (lambda x: nn.batch_norm(x[:1], None, None, x[0], x[1], training=True), r"shape \(1, 3\)"),
        (
            lambda x: nn.cross_entropy(x, [0, 1, 2]),
            r"logits of shape \(2, 3\) need class numbers of shape \(2,\), not \(3,\)",
        ),
        (lambda x: nn.cross_entropy(x, [0, 1], reduction="max"), "not 'max'"),
        (lambda x: nn.attention(x, x.T, x), r"not \(2, 3\), \(3, 2\) and \(2, 3\)"),
        (lambda x: nn.attention(x, x, x, mask=x), r"mask of shape \(2, 3\) does not fit scores of shape \(2, 2\)"),
        (lambda x: nn.gelu(x, "fast"), "not 'fast'"),
        (lambda x: nn.softmax(x, 2), "axis 2 is out of bounds"),
    ],
)
def test_errors_name_the_shapes(call, words):
    with pytest.raises(ValueError, match=words):
        call(nf.ones((2, 3)))
