"""Arithmetic, logic, casts and activations."""

import functools
from typing import Any

import numpy as np

from ... import nn
from .._registry import Known, Tensor, choose, operator
from ._common import like, widened

# fmt: off
_UFUNCS: dict[str, np.ufunc] = {
    "Abs": np.abs, "Neg": np.negative, "Sign": np.sign, "Reciprocal": np.reciprocal, "Sqrt": np.sqrt,
    "Ceil": np.ceil, "Floor": np.floor, "Round": np.rint, "IsNaN": np.isnan,
    "Exp": np.exp, "Expm1": np.expm1, "Log": np.log, "Log1p": np.log1p,
    "Cos": np.cos, "Sin": np.sin, "Tan": np.tan, "Acos": np.acos, "Asin": np.asin, "Atan": np.atan,
    "Cosh": np.cosh, "Sinh": np.sinh, "Tanh": np.tanh, "Acosh": np.acosh, "Asinh": np.asinh, "Atanh": np.atanh,
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Sum": np.add, "Max": np.maximum, "Min": np.minimum,
    "Equal": np.equal, "Greater": np.greater, "Less": np.less,
    "GreaterOrEqual": np.greater_equal, "LessOrEqual": np.less_equal,
    "Not": np.logical_not, "And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor,
    "BitwiseNot": np.invert, "BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or, "BitwiseXor": np.bitwise_xor,
}
# fmt: on


def _register(name: str, ufunc: np.ufunc) -> None:
    operator(name, host=True)(lambda *inputs: ufunc(*inputs) if ufunc.nin == 1 else functools.reduce(ufunc, inputs))


for _name, _ufunc in _UFUNCS.items():
    _register(_name, _ufunc)


@operator("Div", host=True)
def divide(a: Tensor, b: Tensor) -> Tensor:
    """Integers round towards zero."""
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


@operator("Mod", host=True)
def modulo(a: Tensor, b: Tensor, *, fmod: int) -> Tensor:
    return np.fmod(a, b) if fmod else np.remainder(a, b)


@operator("Pow", host=True)
def power(x: Tensor, y: Known) -> Tensor:
    if x.dtype.kind == "f":
        wide = widened(x)
        if type(y) is np.ndarray and y.size == 1 and y.ndim <= x.ndim:
            return like(x, wide * wide * wide if y.item() == 3 else wide ** y.item())
        return like(x, np.power(wide, y if y.dtype.kind == "f" else like(wide, y)))
    if y.dtype.kind == "f":
        return like(x, np.power(x.astype(np.float64), y))
    # The reciprocal of an integer rounds to zero, but for 1 and -1.
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.abs(like(x, y))))


@operator("Mean", host=True)
def mean(*inputs: Tensor) -> Tensor:
    return like(inputs[0], functools.reduce(np.add, map(widened, inputs)) / len(inputs))


@operator("BitShift", host=True)
def shift(x: Tensor, y: Tensor, *, direction: str) -> Tensor:
    return choose("direction", direction, {"LEFT": np.left_shift, "RIGHT": np.right_shift})(x, y)


@operator("IsInf", host=True)
def is_infinite(x: Tensor, *, detect_negative: int, detect_positive: int) -> Tensor:
    return np.isinf(x) & np.where(x < 0, bool(detect_negative), bool(detect_positive))


@operator("Where", host=True)
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return np.where(condition, x, y)


@operator("Clip", host=True)
def clip(x: Tensor, min: Tensor = None, max: Tensor = None) -> Tensor:
    x = x if min is None else np.maximum(x, min)
    return x if max is None else np.minimum(x, max)


@operator("Cast", host=True)
def cast(x: Tensor, *, to: np.dtype[Any], **for_float8: Any) -> Tensor:
    return x.astype(to, copy=False)


@operator("CastLike")
def cast_like(x: Known, target: Known, **for_float8: Any) -> Tensor:
    return like(target, x)


@operator("BitCast", host=True)
def reinterpret(x: Tensor, *, to: np.dtype[Any]) -> Tensor:
    if to.itemsize != x.itemsize:
        raise TypeError(f"{x.dtype} and {to} differ in width")
    return x.view(to)


@operator("Relu", host=True)
def relu(x: Tensor) -> Tensor:
    return np.maximum(x, 0)


@operator("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float) -> Tensor:
    return np.where(x < 0, alpha * x, x)


@operator("PRelu")
def parametric_relu(x: Tensor, slope: Tensor) -> Tensor:
    return np.where(x < 0, np.broadcast_to(slope, x.shape) * x, x)


@operator("Sigmoid")
def sigmoid(x: Tensor) -> Tensor:
    return like(x, 1 / (1 + np.exp(-widened(x))))


@operator("Softplus")
def softplus(x: Tensor) -> Tensor:
    wide = widened(x)
    return like(x, np.maximum(wide, 0) + np.log1p(np.exp(-np.abs(wide))))


@operator("Erf")
def erf(x: Tensor) -> Tensor:
    return like(x, nn.erf(x))


@operator("Gelu")
def gelu(x: Tensor, *, approximate: str) -> Tensor:
    return nn.gelu(x, approximate)
