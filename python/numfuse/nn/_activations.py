"""Elementwise functions that NumPy lacks."""

import math
from typing import Any

from .. import _core
from .._core import ndarray
from ._layer import floats, rounded_like, widened, with_gradient

_exp, _tanh = _core.ufuncs["exp"], _core.ufuncs["tanh"]

_SLOPE = math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _SLOPE


def erf(x: Any) -> ndarray:
    """The error function."""
    return _core.apply_op("erf", floats("erf", x))


def _normal_gate(x: ndarray) -> ndarray:
    return 0.5 * erf(x * math.sqrt(0.5)) + 0.5


def _normal_gate_slope(x: ndarray, gate: ndarray) -> Any:
    return _exp(-0.5 * x * x) * (_SLOPE / 2)


def _tanh_gate(x: ndarray) -> Any:
    return 0.5 * _tanh(x * (_SLOPE + _CUBIC * x * x)) + 0.5


def _tanh_gate_slope(x: ndarray, gate: ndarray) -> Any:
    return gate * (1 - gate) * (2 * _SLOPE + 6 * _CUBIC * x * x)


_GATES = {"none": (_normal_gate, _normal_gate_slope), "tanh": (_tanh_gate, _tanh_gate_slope)}


def gelu(x: Any, approximate: str = "none") -> ndarray:
    """`x` times the chance that a standard normal number is below it. With "tanh", the usual approximation of that."""
    if approximate not in _GATES:
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    gate_of, slope_of = _GATES[approximate]

    def forward(x: ndarray) -> ndarray:
        wide = widened(x)
        return rounded_like(x, wide * gate_of(wide))

    def backward(g: ndarray, y: ndarray, x: ndarray) -> tuple[ndarray]:
        wide = widened(x)
        gate = gate_of(wide)
        return (g * (gate + wide * slope_of(wide, gate)),)

    return with_gradient(forward, backward, floats("gelu", x))
