"""`einsum`, as products of two operands at a time. What to do is worked out once for each equation and layout."""

import functools
import math
import operator
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .. import _composing, _core
from .._composing import composed, in_c_order, native_dtype, own, require
from .._core import ndarray
from .subscripts import LETTERS, Labels, label_axes, separate

__all__ = ["einsum"]

_Path = tuple[tuple[int, ...], ...]
_Compute = Callable[[list[ndarray]], ndarray]


class _Operand(NamedTuple):
    labels: Labels
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Factor(NamedTuple):
    """How to compute an array from the operands, and the extent of each label on its axes, in their order."""

    compute: _Compute
    extents: dict[int, int]

    def then(self, step: Callable[[ndarray], ndarray], labels: Sequence[int]) -> "_Factor":
        return _Factor(lambda arrays: step(self.compute(arrays)), {label: self.extents[label] for label in labels})

    def along(self, labels: Sequence[int]) -> "_Factor":
        own_labels, wanted = list(self.extents), [label for label in labels if label in self.extents]
        if wanted == own_labels:
            return self
        return self.then(operator.methodcaller("transpose", tuple(map(own_labels.index, wanted))), wanted)

    def grouped(self, *groups: Sequence[int]) -> _Compute:
        """With one axis for each group of labels. Those that it lacks count as broadcast."""
        compute, extents = self.along([label for group in groups for label in group])
        shape = tuple(math.prod(extents.get(label, 1) for label in group) for group in groups)
        return _reshaped(compute, tuple(extents.values()), shape)

    def summed_to(self, kept: Collection[int]) -> "_Factor":
        axes = tuple(axis for axis, label in enumerate(self.extents) if label not in kept)
        if not axes:
            return self
        return self.then(lambda array: array.sum(axes, array.dtype), [label for label in self.extents if label in kept])


def _reshaped(compute: _Compute, old: tuple[int, ...], new: tuple[int, ...]) -> _Compute:
    return compute if old == new else lambda arrays: compute(arrays).reshape(new)


def _memory_order(operands: Sequence[_Operand], labels: Labels) -> list[int]:
    """The labels, slowest first, as NumPy's iterator sorts them: one moves inwards only if no operand objects."""
    steps = [
        {label: abs(stride) for label, extent, stride in zip(*operand, strict=True) if extent != 1 and stride}
        for operand in operands
    ]
    order: list[int] = []
    for label in reversed(labels):
        place = 0
        for position, other in enumerate(order):
            votes = [step[label] < step[other] for step in steps if label in step and other in step]
            if not all(votes):
                break
            if votes:
                place = position + 1
        order.insert(place, label)
    return order


def _sum_of_products(left: _Factor, right: _Factor, extents: dict[int, int], kept: set[int]) -> _Factor:
    first, second = (each.grouped(*([label] for label in extents)) for each in (left, right))
    axes = tuple(axis for axis, label in enumerate(extents) if label not in kept)

    def compute(arrays: list[ndarray]) -> Any:
        dtype = arrays[0].dtype
        if not axes:
            return first(arrays) * second(arrays)
        if dtype == np.float16:
            return (first(arrays).astype(np.float32) * second(arrays)).sum(axes).astype(dtype)
        return (first(arrays) * second(arrays)).sum(axes, dtype)

    return _Factor(compute, {label: extent for label, extent in extents.items() if label in kept})


def _multiply(left: _Factor, right: _Factor, kept: set[int], order: list[int]) -> _Factor:
    """The product, summed over all labels but the `kept` ones."""
    left, right = left.summed_to(kept | right.extents.keys()), right.summed_to(kept | left.extents.keys())
    both = left.extents | right.extents
    extents = {label: both[label] for label in order if label in both}
    rows, columns = ([label for label in extents if label not in other.extents] for other in (right, left))
    depth = [label for label in extents if label not in kept]
    if not (rows and columns and depth):
        return _sum_of_products(left, right, extents, kept)
    if order.index(rows[-1]) > order.index(columns[-1]):
        left, right, rows, columns = right, left, columns, rows
    batch = [[label] for label in extents if label not in rows + columns + depth]
    first, second = left.grouped(*batch, rows, depth), right.grouped(*batch, depth, columns)
    groups = [*batch, rows, columns]
    stacked = tuple(math.prod(extents[label] for label in group) for group in groups)
    extents = {label: extents[label] for group in groups for label in group}
    return _Factor(_reshaped(lambda arrays: first(arrays) @ second(arrays), stacked, tuple(extents.values())), extents)


def _find_path(factors: list[_Factor], output: Labels, search: str) -> _Path:
    if len(factors) <= 2:
        return (tuple(range(len(factors))),)
    known = sorted({label for factor in factors for label in factor.extents})
    every = [*(factor.extents for factor in factors), output]
    *terms, result = ("".join(LETTERS[known.index(label)] for label in labels) for labels in every)
    shaped = [np.broadcast_to(0, tuple(factor.extents.values())) for factor in factors]
    # With its default limit on memory, NumPy leaves several operands to one step.
    return tuple(np.einsum_path(f"{','.join(terms)}->{result}", *shaped, optimize=(search, sys.maxsize))[0][1:])


def _first_factors(operands: Sequence[_Operand]) -> list[_Factor]:
    """The operands, without the axes along which they are broadcast."""
    extents = {label: extent for each in operands for label, extent in zip(*each[:2], strict=True) if extent != 1}
    factors = []
    for place, (labels, shape, _) in enumerate(operands):
        given = dict(zip(labels, shape, strict=True))
        require(all(extent == 1 or extent == extents[label] for label, extent in given.items()))
        kept = {label: extent for label, extent in given.items() if extent == extents.get(label, 1)}
        factors.append(_Factor(_reshaped(operator.itemgetter(place), shape, tuple(kept.values())), kept))
    return factors


@functools.lru_cache(maxsize=256)
def _plan(operands: tuple[_Operand, ...], output: Labels, way: _Path | str, keeps_order: bool) -> _Compute:
    """`way` is a path, or how to search for one."""
    summed = {label for operand in operands for label in operand.labels} - set(output)
    order = _memory_order(operands, (*output, *sorted(summed)))
    factors = _first_factors(operands)
    for step in _find_path(factors, output, way) if isinstance(way, str) else way:
        chosen = [factors.pop(place) for place in sorted(step, reverse=True)]
        product = chosen.pop()
        while chosen:
            other = chosen.pop()
            product = _multiply(product, other, set(output).union(*(each.extents for each in factors + chosen)), order)
        factors.append(product)
    (result,) = factors
    result = result.summed_to(output).along(order)
    if keeps_order and len(output) > 1:
        result = result.then(in_c_order, list(result.extents))
    return result.along(output).compute


def _way(optimize: Any) -> _Path | str:
    if isinstance(optimize, list | tuple):
        return tuple(map(tuple, optimize[1:])) if optimize[0] == "einsum_path" else str(optimize[0])
    require(optimize in (None, False, True, "greedy", "optimal"))
    return "optimal" if optimize == "optimal" else "greedy"


def _diagonal(array: ndarray, labels: Labels) -> tuple[ndarray, Labels]:
    """Axes with the same label become one."""
    if len(set(labels)) == len(labels):
        return array, labels
    extents: dict[int, int] = {}
    strides = dict.fromkeys(labels, 0)
    for label, extent, stride in zip(labels, array.shape, array.strides, strict=True):
        require(extents.setdefault(label, extent) == extent)
        strides[label] += stride
    return _core.strided(array, list(extents.values()), list(strides.values())), tuple(extents)


def _common_dtype(arrays: list[ndarray], out: ndarray | None, dtype: DTypeLike | None, casting: Any) -> np.dtype[Any]:
    dtypes = {array.dtype for array in arrays}
    if len(dtypes) == 1 and out is None and dtype is None:
        return dtypes.pop()
    common = np.result_type(*dtypes, *([] if out is None else [own(out).dtype])) if dtype is None else dtype
    require(all(np.can_cast(each, common, casting) for each in dtypes))
    return native_dtype(common)


@composed
def einsum(
    *operands: Any,
    out: ndarray | None = None,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F", "A", "K"] = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
    optimize: Any = False,
) -> Any:
    equation, given = separate(operands)
    arrays = _composing.operands(*given)
    inputs, output = label_axes(equation, tuple([array.ndim for array in arrays]))
    labelled = list(map(_diagonal, arrays, inputs))
    first, first_labels = labelled[0]
    if out is None and len(arrays) == 1 and len(first_labels) == len(output):
        return first.transpose([first_labels.index(label) for label in output]) if output else first[()]

    common = _common_dtype(arrays, out, dtype, casting)
    working = np.dtype(np.float32) if len(arrays) > 2 and common == np.float16 else common
    layouts = tuple([_Operand(labels, array.shape, array.strides) for array, labels in labelled])
    compute = _plan(layouts, output, _way(optimize), out is None and order == "K")
    factors = [array if array.dtype == working else array.astype(working) for array, _ in labelled]
    if not all(factor.size for factor in factors):  # There are no terms, so an empty sum must not meet a NaN.
        factors = [_core.zeros_like(factor) for factor in factors]
    result = compute(factors)
    if working is not common:
        result = result.astype(common)
    if out is not None:
        require(out.shape == result.shape)
        _core.copyto(out, result, casting)
        return out
    if not output:
        return result[()]
    if order == "A":
        order = "F" if all(array._f_contiguous for array in arrays) else "C"
    return result if order == "K" else _core.asarray(result, order=order)
