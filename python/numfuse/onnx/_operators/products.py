"""Matrix products and determinants."""

import numpy as np

from .._registry import Tensor, operator, require
from ._common import like, widened


@operator("MatMul")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


@operator("Gemm")
def gemm(a: Tensor, b: Tensor, c: Tensor = None, *, alpha: float, beta: float, transA: int, transB: int) -> Tensor:
    require(b.ndim == 2, f"B must be a matrix, not of shape {b.shape}")
    y = (a.mT if transA and a.ndim > 1 else a) @ (b.T if transB else b)
    y = y if alpha == 1 else alpha * y
    if c is not None and beta != 0:
        y = y + np.broadcast_to(c if beta == 1 else beta * c, y.shape)
    return like(a, y)


@operator("Einsum")
def einsum(*inputs: Tensor, equation: str) -> Tensor:
    return np.einsum(equation, *inputs)


@operator("Det")
def determinant(x: Tensor) -> Tensor:
    return like(x, np.linalg.det(widened(x)))
