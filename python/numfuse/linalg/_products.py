"""Chains of products, and the array API's forms of functions that NumPy also has outside `linalg`."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._composing import composed_for, operand, operands, require
from .._core import ndarray
from .._routines import curves, matrices, products
from ._factorisations import identity_like, inv


@composed_for(np.linalg.matrix_power)
def matrix_power(a: ArrayLike, n: int) -> Any:
    base, exponent = operand(a), operator.index(n)
    require(base.shape[-2] == base.shape[-1])
    if exponent == 0:
        result = _core.empty_like(base)
        result[...] = identity_like(base)
        return result
    if exponent < 0:
        base = inv(base)
    result = base
    for digit in f"{abs(exponent):b}"[1:]:
        result = result @ result @ base if digit == "1" else result @ result
    return result


def _best_splits(extents: list[int]) -> dict[tuple[int, int], int]:
    """For each run of a chain of matrices, where to part it so that it takes the fewest multiplications."""
    count = len(extents) - 1
    costs = {(first, first + 1): 0 for first in range(count)}
    splits = {}
    for first, end in sorted(itertools.combinations(range(count + 1), 2), key=lambda run: run[1] - run[0])[count:]:
        costs[first, end], splits[first, end] = min(
            (costs[first, middle] + costs[middle, end] + extents[first] * extents[middle] * extents[end], middle)
            for middle in range(first + 1, end)
        )
    return splits


@composed_for(np.linalg.multi_dot)
def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> Any:
    chain = operands(*arrays)
    if len(chain) == 2:
        return _core.dot(chain[0], chain[1], out)
    first, *middle, last = chain
    require(first.ndim in (1, 2) and last.ndim in (1, 2) and all(matrix.ndim == 2 for matrix in middle))
    require(out is None or first.ndim == last.ndim == 2)
    ends = [each.shape[axis] if each.ndim == 2 else 1 for each, axis in ((first, 0), (last, -1))]
    splits = _best_splits([ends[0], *map(len, chain[1:]), ends[1]])

    def product(start: int, end: int, out: ndarray | None = None) -> ndarray:
        if end == start + 1:
            return chain[start]
        return _core.dot(product(start, splits[start, end]), product(splits[start, end], end), out)

    return product(0, len(chain), out)


@composed_for(np.linalg.outer)
def outer(x1: ArrayLike, x2: ArrayLike, /) -> Any:
    left, right = operands(x1, x2)
    require(left.ndim == right.ndim == 1)
    return products.outer(left, right)


@composed_for(np.linalg.cross)
def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Any:
    left, right = operands(x1, x2)
    require(left.shape[axis] == right.shape[axis] == 3)
    return curves.cross(left, right, axis=axis)


@composed_for(np.linalg.diagonal)
def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Any:
    return matrices.diagonal(x, offset, -2, -1)


@composed_for(np.linalg.trace)
def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Any:
    return matrices.trace(x, offset, -2, -1, dtype)
