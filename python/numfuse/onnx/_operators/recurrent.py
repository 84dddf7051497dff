"""RNN, GRU and LSTM. The inputs of all steps are multiplied at once; each step is then a product and a map."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from .._registry import Floats, Tensor, choose, operator, require
from .elementwise import leaky_relu, relu, sigmoid, softplus

_Activation = Callable[[Tensor], Tensor]

# Each has the defaults of its alpha and beta, if it takes them.
_ACTIVATIONS: dict[str, tuple[Callable[..., Tensor], tuple[float, ...]]] = {
    "relu": (relu, ()),
    "tanh": (np.tanh, ()),
    "sigmoid": (sigmoid, ()),
    "softsign": (lambda x: x / (1 + np.abs(x)), ()),
    "softplus": (softplus, ()),
    "affine": (lambda alpha, beta, x: alpha * x + beta, (1, 0)),
    "leakyrelu": (lambda alpha, x: leaky_relu(x, alpha=alpha), (0.01,)),
    "thresholdedrelu": (lambda alpha, x: np.where(x >= alpha, x, 0), (1,)),
    "scaledtanh": (lambda alpha, beta, x: alpha * np.tanh(beta * x), (1, 1)),
    "hardsigmoid": (lambda alpha, beta, x: np.clip(alpha * x + beta, 0, 1), (0.2, 0.5)),
    "elu": (lambda alpha, x: np.where(x < 0, alpha * np.expm1(x), x), (1,)),
}


class _Pass(NamedTuple):
    """What a cell needs for one direction."""

    number: int
    r: Tensor
    """Transposed, to be multiplied from the right."""
    r_bias: Tensor
    activations: Sequence[_Activation]


def _activations(names: Sequence[str], alphas: Floats, betas: Floats, clip: float | None) -> Iterator[_Activation]:
    given = iter(alphas), iter(betas)
    for name in names:
        function, defaults = choose("an activation", name.lower(), _ACTIVATIONS)
        bound = functools.partial(function, *map(next, given, defaults))
        yield bound if clip is None else functools.partial(lambda f, x: f(np.clip(x, -clip, clip)), bound)


def _check_shapes(**arrays: tuple[Tensor, tuple[int, ...]]) -> None:
    for name, (array, shape) in arrays.items():
        if array is not None:
            require(array.shape == shape, f"{name} must have shape {shape}, not {array.shape}")


def _recur(
    cell: Callable[..., list[Tensor]],
    gates: int,
    usual: list[str],
    inputs: Sequence[Tensor],
    initial: Sequence[Tensor],
    *,
    direction: str,
    hidden_size: int | None = None,
    layout: int = 0,
    activations: list[str] | None = None,
    activation_alpha: Floats | None = None,
    activation_beta: Floats | None = None,
    clip: float | None = None,
) -> tuple[Tensor, ...]:
    """`cell(pass, x @ W.T + bias, *state)` gives the next state, of which the first is the output."""
    x, w, r, b, lengths = inputs
    require(x.ndim == r.ndim == 3, f"X and R must have 3 dimensions, not shapes {x.shape} and {r.shape}")
    if layout:
        x, *initial = (one if one is None else one.swapaxes(0, 1) for one in (x, *initial))
    ways = choose("direction", direction, {"forward": [1], "reverse": [-1], "bidirectional": [1, -1]})
    (steps, batch, features), size = x.shape, hidden_size or r.shape[2]
    weights, states = (len(ways), gates * size), (len(ways), batch, size)
    _check_shapes(W=(w, (*weights, features)), R=(r, (*weights, size)), B=(b, (len(ways), 2 * gates * size)))
    _check_shapes(sequence_lens=(lengths, (batch,)), initial_h=(initial[0], states), initial_c=(initial[-1], states))
    names = activations or usual * len(ways)
    require(len(names) >= len(usual) * len(ways), f"it needs {len(usual)} activations a direction, not {names}")
    functions = list(_activations(names, activation_alpha or [], activation_beta or [], clip))

    histories, finals = [], []
    for number, way in enumerate(ways):
        w_bias, r_bias = (_core.zeros(2 * gates * size, x.dtype) if b is None else b[number]).reshape(2, -1)
        this = _Pass(number, r[number].T, r_bias, functions[number * len(usual) :][: len(usual)])
        driven = x @ w[number].T + w_bias
        state = [_core.zeros((batch, size), x.dtype) if one is None else one[number] for one in initial]
        history = []
        for step in range(steps)[::way]:
            new = cell(this, driven[step], *state)
            if lengths is None:
                history.append(new[0])
            else:
                is_live = step < lengths[:, None]
                history.append(np.where(is_live, new[0], 0))
                new = [np.where(is_live, *pair) for pair in zip(new, state, strict=True)]
            state = new
        histories.append(np.stack(history[::way]) if steps else _core.empty((0, batch, size), x.dtype))
        finals.append(state)
    y, last = np.stack(histories, 1), [np.stack(one) for one in zip(*finals, strict=True)]
    return (np.moveaxis(y, 2, 0), *(one.swapaxes(0, 1) for one in last)) if layout else (y, *last)


@operator("RNN")
def rnn(
    x: Tensor, w: Tensor, r: Tensor, b: Tensor = None, lengths: Tensor = None, h: Tensor = None, **options: Any
) -> Any:
    def cell(this: _Pass, driven: Tensor, h: Tensor) -> list[Tensor]:
        return [this.activations[0](driven + (h @ this.r + this.r_bias))]

    return _recur(cell, 1, ["Tanh"], (x, w, r, b, lengths), [h], **options)


@operator("GRU")
def gru(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor = None,
    lengths: Tensor = None,
    h: Tensor = None,
    *,
    linear_before_reset: int,
    **options: Any,
) -> Any:
    def cell(this: _Pass, driven: Tensor, h: Tensor) -> list[Tensor]:
        (f, g), size = this.activations, h.shape[1]

        def recurrent(state: Tensor, start: int, stop: int) -> Tensor:
            return state @ this.r[:, start * size : stop * size] + this.r_bias[start * size : stop * size]

        fed = recurrent(h, 0, 3 if linear_before_reset else 2)
        update, reset = np.split(f(driven[:, : 2 * size] + fed[:, : 2 * size]), 2, 1)
        memory = reset * fed[:, 2 * size :] if linear_before_reset else recurrent(reset * h, 2, 3)
        return [(1 - update) * g(driven[:, 2 * size :] + memory) + update * h]

    return _recur(cell, 3, ["Sigmoid", "Tanh"], (x, w, r, b, lengths), [h], **options)


@operator("LSTM")
def lstm(
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor = None,
    lengths: Tensor = None,
    h: Tensor = None,
    c: Tensor = None,
    peepholes: Tensor = None,
    *,
    input_forget: int,
    **options: Any,
) -> Any:
    def cell(this: _Pass, driven: Tensor, h: Tensor, c: Tensor) -> list[Tensor]:
        squash, propose, emit = this.activations
        *gates, candidate = np.split(driven + (h @ this.r + this.r_bias), 4, 1)

        def gate(number: int, c: Tensor) -> Tensor:
            if peepholes is None:
                return squash(gates[number])
            return squash(gates[number] + peepholes[this.number].reshape(3, c.shape[1])[number] * c)

        admitted = gate(0, c)
        c = (1 - admitted if input_forget else gate(2, c)) * c + admitted * propose(candidate)
        return [gate(1, c) * emit(c), c]

    return _recur(cell, 4, ["Sigmoid", "Tanh", "Tanh"], (x, w, r, b, lengths), [h, c], **options)
