"""NumPy, with plain definitions of what numfuse has beyond it."""

import functools
import math
import types

import numpy as np
from scipy import special

from support.convolving import Layer

from .expressions import Rejected

_ROOT = math.sqrt(2 / math.pi)


def _widened(value):
    is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return value.astype(np.promote_types(value.dtype, float)) if is_float else value


def _in_float64(function):
    """Rounds once, to the dtype of the first operand, if that is a float. It has no opinion on arrays without elements
    or axes."""

    @functools.wraps(function)
    def call(*operands, **options):
        if any(np.size(operand) == 0 or np.ndim(operand) == 0 for operand in operands if hasattr(operand, "dtype")):
            raise Rejected
        return function(*map(_widened, operands), **options).astype(np.result_type(operands[0], 1.0))

    return call


def _erf(x):
    return special.erf(x, dtype=float)


def _gelu(x, approximate):
    return x / 2 * (1 + (_erf(x / 2**0.5) if approximate == "none" else np.tanh((x + 0.044715 * x**3) * _ROOT)))


def _log_softmax(x, axis=-1):
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def _cross_entropy(logits, labels, reduction):
    if logits.ndim != 2:
        raise Rejected
    losses = -_log_softmax(logits)[np.arange(len(labels)), labels]
    return losses if reduction == "none" else getattr(losses, reduction)()


def _attention(q, k, v, causal):
    scores = q @ k.T / q.shape[-1] ** 0.5
    return np.exp(_log_softmax(np.where(np.tri(*scores.shape, dtype=bool) | (not causal), scores, -np.inf))) @ v


def _standardised(x, scale=1, bias=0, axis=-1):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5) * scale + bias


def _pool(fold, filling, x, size, stride, padding):
    spatial = tuple(range(2, x.ndim))
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * len(spatial), constant_values=filling)
    windows = np.lib.stride_tricks.sliding_window_view(padded, [size] * len(spatial), spatial)
    return fold(windows[:, :, *[slice(None, None, stride)] * len(spatial)], tuple(range(x.ndim, windows.ndim)))


def _conv(x, w, **options):
    layer = Layer(x.shape, w.shape, **options)
    if min(layer.y_shape) < 1:
        raise Rejected
    return layer.define(x, w, np.zeros(layer.y_shape))[0]


def _conv_input_grad(dy, w, x_shape, **options):
    return Layer(x_shape, w.shape, **options).define(np.zeros(x_shape), w, dy)[1]


def _conv_weight_grad(x, dy, w_shape, **options):
    return Layer(x.shape, w_shape, **options).define(x, np.zeros(w_shape), dy)[2]


_LAYERS = {
    "attention": _attention,
    "avg_pool": functools.partial(_pool, np.mean, 0),
    "batch_norm": lambda x, *more: _standardised(x, *more, axis=(0, *range(2, x.ndim))),
    "conv": _conv,
    "conv_input_grad": _conv_input_grad,
    "conv_weight_grad": _conv_weight_grad,
    "cross_entropy": _cross_entropy,
    "gelu": _gelu,
    "layer_norm": _standardised,
    "log_softmax": _log_softmax,
    "max_pool": functools.partial(_pool, np.max, -np.inf),
    "softmax": lambda x, axis: np.exp(_log_softmax(x, axis)),
}


def _grad(function):
    """Only the errors, the shape and the dtype. The values are judged by `rounding.py`, and then taken over."""

    def gradient(x):
        function(x.copy("K"))
        return np.zeros_like(x)[()]

    return gradient


def _apart(values):
    """NumPy overlooks some overlaps of values with a vector, or with the target of a mask, so it is given a copy."""
    return values.copy() if isinstance(values, np.ndarray) else values


def _copyto(target, source, where):
    np.copyto(target, _apart(source), where=where)


def _reading_signs(function):
    """Of its last operand. That of a NaN is unspecified."""

    def call(*operands):
        if np.isnan(operands[-1]).any():
            raise Rejected
        return function(*operands)

    return call


def _unravel_index(indices, shape, order):
    """NumPy has wrong results after 8,192 indices if their last axis has one element."""
    if np.size(indices) > 8192 and indices.shape[-1] == 1:
        raise Rejected
    return np.unravel_index(indices, shape, order)


def _histogram(a, bins, *more, **options):
    """For a list of edges NumPy sorts the values, and its quick sort of float16 is wrong on some processors."""
    is_sorted = isinstance(bins, list) and a.dtype == np.float16
    return np.histogram(a.astype("float32") if is_sorted else a, bins, *more, **options)


def _nanmedian(a, axis, **options):
    """Along a short axis NumPy adds the middle element to itself, which may overflow."""
    result = np.nanmedian(a, axis, **options)
    is_left_to_numpy = axis == () or (0, True) in zip(a.strides, np.greater(a.shape, 1), strict=True)
    if not is_left_to_numpy and isinstance(result, np.ndarray) and np.isinf(result).any():
        middle = np.nanquantile(a, 0.5, axis, method="lower", **options)
        np.copyto(result, middle, where=np.isinf(result) & (np.sum(~np.isnan(a), axis, **options) % 2 == 1))
    return result


# Its quicker sort misplaces -0 among the subnormal numbers of float16 on some processors.
_sort = functools.partial(np.sort, kind="stable")

numpy = types.SimpleNamespace(
    **vars(np)
    | {"copyto": _copyto, "fft": np.fft, "grad": _grad, "histogram": _histogram, "random": np.random, "sort": _sort}
    | {"copysign": _reading_signs(np.copysign), "signbit": _reading_signs(np.signbit), "unravel_index": _unravel_index}
    | {"apart": _apart, "nanmedian": _nanmedian},
    nn=types.SimpleNamespace(
        erf=lambda x: _erf(x).astype(x.dtype), **{name: _in_float64(layer) for name, layer in _LAYERS.items()}
    ),
)
