"""A small neural network, in the style of a typed code base."""

import dataclasses
import functools
import json
import pickle

import numpy as np
import numpy.linalg as la
import numpy.typing as npt
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal, assert_equal


@dataclasses.dataclass
class Layer:
    weights: npt.NDArray[np.float64]
    bias: np.ndarray | None = None

    def __call__(self, x: np.ndarray[tuple[int, int], np.dtype[np.float64]]) -> np.ndarray:
        return x @ self.weights + self.bias


@functools.singledispatch
def plain(value):
    raise TypeError(type(value))


plain.register(np.ndarray, lambda value: value.round(6).tolist())
plain.register(np.integer, int)

rng = np.random.default_rng(7)
x = rng.standard_normal((200, 5))
labels = (x[:, 0] * x[:, 1] > 0).astype(np.intp)
first, second = Layer(rng.normal(size=(5, 16)), np.zeros(16)), Layer(rng.normal(size=(16, 2)) / 4, np.zeros(2))
for _ in range(20):
    batch = rng.permutation(len(x))[:100]
    hidden = np.maximum(first(x[batch]), 0)
    scores = second(hidden)
    p = np.exp(scores - scores.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    loss = -np.log(p[np.arange(100), labels[batch]]).mean()
    p[np.arange(100), labels[batch]] -= 1
    first.weights -= 0.002 * x[batch].T @ ((p @ second.weights.T) * (hidden > 0))
    second.weights -= 0.002 * hidden.T @ p

report = {"loss": round(loss, 6), "positive": labels.sum(), "row": second.weights[0], "theirs": np.ma.ones(2).data}
print(json.dumps(report, default=plain), json.dumps(labels.mean()), isinstance(loss, float))
print(f"{la.norm(first.weights):.6f}", sliding_window_view(labels, 4)[:2], np.float32(1) + labels[:2])
assert_array_equal(pickle.loads(pickle.dumps(first)).weights, first.weights)
assert_equal({"labels": labels}, {"labels": labels.copy()})
assert b"numfuse" not in pickle.dumps(x)
try:
    assert_allclose(np.arange(3.0), [0, 1, 3])
except AssertionError as error:
    print(error)
