"""Softmax, and the loss and the layer that are built on it."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._core import ndarray
from ._layer import floats, real_array, rounded_like, widened

_maximum = _core.ufuncs["maximum"]

Axes = int | tuple[int, ...] | None


def softmax(x: Any, axis: Axes = -1) -> ndarray:
    """`exp(x)`, scaled to sum to 1 along the axis."""
    return _core.softmax(real_array("softmax", x), axis, False)


def log_softmax(x: Any, axis: Axes = -1) -> ndarray:
    """The logarithm of `softmax`, which does not underflow as that does."""
    return _core.log_softmax(real_array("log_softmax", x), axis)


def _log_likelihood(log_p: ndarray, labels: ndarray, axis: int) -> ndarray:
    """By a comparison and not a gather, so that the gradient is a map and not a scatter."""
    count = log_p.shape[axis]
    least, greatest = _core.index_bounds(labels) or (0, -1)
    if least < 0 or greatest >= count:
        raise IndexError(
            f"cross_entropy: label {least if least < 0 else greatest} is out of bounds for {count} classes"
        )
    classes = _core.arange(count, device=log_p.device).reshape(count, *[1] * (log_p.ndim - 1 - axis))
    picked = _core.where(labels[*[slice(None)] * axis, None] == classes, log_p, 0).sum(axis)
    return _core.where((labels >= 0) & (labels < count), picked, math.nan)


def cross_entropy(logits: Any, labels: Any, axis: int = -1, reduction: str = "mean") -> ndarray:
    """The negative log-likelihood of the labels under `softmax(logits, axis)`, reduced by "mean", "sum" or "none".

    Labels are class numbers, in the shape of `logits` without the axis, or probabilities, in its whole shape.
    """
    logits = floats("cross_entropy", logits)
    labels = real_array("cross_entropy", labels, logits.device)
    axis = normalize_axis_index(axis, logits.ndim)
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"cross_entropy: reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
    are_numbers = labels.dtype.kind != "f"
    expected = logits.shape[:axis] + logits.shape[axis + 1 :] if are_numbers else logits.shape
    if labels.shape != expected:
        raise ValueError(
            f"cross_entropy: logits of shape {logits.shape} need {'class numbers' if are_numbers else 'probabilities'} "
            f"of shape {expected}, not {labels.shape}"
        )
    log_p = log_softmax(widened(logits), axis)
    if are_numbers:
        losses = -_log_likelihood(log_p, labels, axis)
    else:  # A class that is ruled out by both costs nothing.
        losses = -(rounded_like(log_p, labels) * _maximum(log_p, np.finfo(log_p.dtype).min)).sum(axis)
    return rounded_like(logits, losses if reduction == "none" else getattr(losses, reduction)())


def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None


def attention(q: Any, k: Any, v: Any, *, mask: Any = None, causal: bool = False, scale: Any = None) -> ndarray:
    """`softmax(q @ k.mT * scale) @ v`, for shapes (..., L, E), (..., S, E) and (..., S, V). `scale` is 1 / sqrt(E).

    A bool mask, which broadcasts to (..., L, S), says which keys a query may see; a float one is added to the scores.
    With `causal`, query `i` sees no key after key `i`. A query that sees none gives zeros.
    """
    q = floats("attention", q)
    k, v = floats("attention", k, q.device), floats("attention", v, q.device)
    fits = min(q.ndim, k.ndim, v.ndim) >= 2 and q.shape[-1] == k.shape[-1] and k.shape[-2] == v.shape[-2]
    if not fits or _broadcast(q.shape[:-2], k.shape[:-2], v.shape[:-2]) is None:
        raise ValueError(
            "attention: q, k and v must have shapes (..., L, E), (..., S, E) and (..., S, V), "
            f"not {q.shape}, {k.shape} and {v.shape}"
        )
    products = q @ k.mT
    scores = widened(products) * (1 / math.sqrt(q.shape[-1] or 1) if scale is None else scale)
    if mask is not None:
        mask = real_array("attention", mask, q.device)
        if mask.dtype.kind not in "bf":
            raise TypeError(f"attention: the mask must be bool or float, not {mask.dtype}")
        if _broadcast(mask.shape, scores.shape) != scores.shape:
            raise ValueError(f"attention: a mask of shape {mask.shape} does not fit scores of shape {scores.shape}")
        scores = _core.where(mask, scores, -math.inf) if mask.dtype == bool else scores + rounded_like(scores, mask)
    if causal:
        queries, keys = (_core.arange(extent, dtype=np.int32, device=q.device) for extent in scores.shape[-2:])
        scores = _core.where(keys <= queries[:, None], scores, -math.inf)
    attended: ndarray = rounded_like(products, _core.softmax(scores, -1, mask is not None)) @ v
    return attended
