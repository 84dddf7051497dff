"""What a backward pass costs, in kernels and in bytes."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample


def kinds(*arrays):
    return [kernel.kind for kernel in nf.explain(*arrays).kernels]


def test_an_elementwise_gradient_is_one_pass():
    (x,) = put(sample(100_000))
    (kernel,) = nf.explain(nf.grad(lambda x: (nf.tanh(x) * nf.exp(-x * x) + 3 * x).mean())(x)).kernels
    assert kernel.bytes <= 2 * x.nbytes + 16


@pytest.mark.parametrize(
    "view", [lambda x: x.T, lambda x: x.reshape(50, 20, 30), lambda x: x[::-1, None], lambda x: x.T.reshape(-1)]
)
def test_a_view_of_the_whole_costs_nothing(view):
    (x,) = put(sample((200, 150)))
    (kernel,) = nf.explain(nf.grad(lambda x: nf.sin(view(x * x)).sum())(x)).kernels
    assert kernel.bytes <= 2 * x.nbytes + 16


def test_a_broadcast_becomes_a_sum():
    row, x = put(sample(150), sample((200, 150)))
    assert kinds(nf.grad(lambda row: nf.sin(nf.broadcast_to(row, x.shape) * x).sum())(row)) == ["reduce"]


def test_a_lookup_becomes_a_scatter_of_rows():
    table, rows = put(sample((1000, 64)), np.arange(5000) % 1000)
    found = kinds(nf.grad(lambda table: (table[rows] * 3).sum())(table))
    assert found.count("scatter") == 1
    assert len(found) <= 3


def layers(weights, x):
    for w, b in weights:
        x = nf.maximum(x @ w.T + b, 0)
    return (x * x).mean()


def convolutions(weights, x):
    for w, b in weights:
        x = nf.maximum(nf.nn.conv(x, w, padding=1) + b[:, None, None], 0)
    return (x * x).mean()


def normalised_convolutions(weights, x):
    for w, scale in weights:
        x = nf.maximum(nf.nn.batch_norm(nf.nn.conv(x, w, padding=1), scale), 0)
    return (x * x).mean()


DEPTH = 6
NETWORKS = {  # The shapes of the input and of the weights; and for each layer, the arrays kept and our own passes.
    layers: ((1024, 128), (128, 128), 1, 2),
    convolutions: ((8, 8, 32, 32), (8, 8, 3, 3), 1, 2),
    normalised_convolutions: ((8, 8, 32, 32), (8, 8, 3, 3), 2, 4),
}


@pytest.mark.parametrize("wrap", [lambda step: step, nf.fuse], ids=["plain", "fused"])
@pytest.mark.parametrize("network", NETWORKS)
def test_a_training_step_keeps_only_its_activations(network, wrap):
    shape, w_shape, kept, passes = NETWORKS[network]
    (x,) = put(sample(shape))
    weights = [put(sample(w_shape) / 100, sample(w_shape[0])) for _ in range(DEPTH)]

    @wrap
    def step(weights, x):
        loss, gradients = nf.value_and_grad(network)(weights, x)
        for pair, changes in zip(weights, gradients, strict=True):
            for array, change in zip(pair, changes, strict=True):
                array -= 1e-9 * change
        return loss

    for _ in range(2):
        with nf.profile() as profile:
            nf.eval(step(weights, x), weights)
    found = [kernel.kind for kernel in profile.kernels]
    assert found.count("library") == 3 * DEPTH - 1  # The input needs no gradient.
    large = [kernel for kernel in profile.kernels if kernel.kind != "library" and kernel.bytes >= x.nbytes]
    assert len(large) <= passes * DEPTH + 1
    if x.device == "cpu":  # A GPU's libraries take workspace of their own.
        assert profile.peak_bytes <= (kept * DEPTH + 2) * x.nbytes + sum(w.nbytes for w, _ in weights)


def test_saved_values_do_not_outlive_the_backward_pass():
    def f(x):
        for _ in range(20):
            x = nf.tanh(x)
            nf.eval(x)
        return x.sum()

    (x,) = put(sample(100_000))
    with nf.profile() as profile:
        for _ in range(3):
            nf.eval(nf.grad(f)(x))
    assert profile.peak_bytes <= 22 * x.nbytes


def test_a_loop_of_small_writes_costs_what_it_writes():
    def f(x):
        for i in range(1, len(x)):
            x[i] += nf.sin(x[i - 1]) * x[i]
        return x[-1].sum()

    (x,) = put(sample((100, 2000)))
    with nf.profile() as profile:
        nf.eval(nf.grad(f)(x))
    assert sum(kernel.bytes for kernel in profile.kernels) <= 40 * x.nbytes
    assert profile.peak_bytes <= 8 * x.nbytes
