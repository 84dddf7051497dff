"""The gradients of the functions that are built on a solve. A tape cannot see into LAPACK or cuSOLVER."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec

from .. import _core, linalg
from .._composing import operands
from .._routines.matrices import tril

_P = ParamSpec("_P")


def differentiable(*rules: Callable[..., Any]) -> Callable[[Callable[_P, Any]], Callable[_P, Any]]:
    """Gives each result of a function a rule, from its cotangent, itself and the arguments to their cotangents."""

    def decorate(function: Callable[_P, Any]) -> Callable[_P, Any]:
        @functools.wraps(function)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> Any:
            if not _core.is_taping():
                return function(*args, **kwargs)
            bound = inspect.signature(function).bind(*args, **kwargs)
            arrays = tuple(operands(*bound.args))
            untyped: Any = function
            result = untyped(*map(_core.stop_gradient, arrays), **bound.kwargs)
            results = [
                _core.with_gradient(each, arrays, functools.partial(rule, **bound.kwargs))
                for each, rule in zip(result if len(rules) > 1 else [result], rules, strict=True)
            ]
            return result._make(results) if len(rules) > 1 else results[0]

        return call

    return decorate


def _adjoint(matrices: Any) -> Any:
    return matrices.mT.conj()


def of_solve(g: Any, x: Any, a: Any, b: Any) -> Any:
    if b.ndim == 1:
        of_a, of_b = of_solve(g[..., None], x[..., None], a, b[:, None])
        return of_a, of_b[..., 0]
    of_b = linalg.solve(_adjoint(a), g)
    return -of_b @ _adjoint(x), of_b


def of_inv(g: Any, inverse: Any, a: Any) -> Any:
    return (-_adjoint(inverse) @ g @ _adjoint(inverse),)


def of_log_det(g: Any, logarithm: Any, a: Any) -> Any:
    return (g[..., None, None] * _adjoint(linalg.inv(a)),)


def of_det(g: Any, determinant: Any, a: Any) -> Any:
    return of_log_det(g * determinant.conj(), None, a)


def of_det_sign(g: Any, sign: Any, a: Any) -> Any:
    return of_log_det(1j * (g * sign.conj()).imag, None, a) if a.dtype.kind == "c" else (_core.zeros_like(a),)


def of_cholesky(g: Any, factor: Any, a: Any, upper: bool = False) -> Any:
    """Only one triangle of `a` is read, so the other's gradient is 0."""
    if upper:
        return (of_cholesky(g.mT, factor.mT, a.mT)[0].mT,)

    def lower_half(matrices: Any) -> Any:
        return (tril(matrices) + tril(matrices, -1)) / 2

    left = linalg.solve(_adjoint(factor), lower_half(_adjoint(factor) @ g))
    both = linalg.solve(_adjoint(factor), _adjoint(left))
    return (lower_half(both + _adjoint(both)),)
