"""Reads the subscripts of `einsum`, in both of their forms.

A label is a letter's place in `LETTERS`, or for an axis under an ellipsis its negative place from the ellipsis's end.
"""

import functools
import operator
import string
from collections import Counter
from collections.abc import Sequence
from types import EllipsisType
from typing import Any

from .._composing import require

LETTERS = string.ascii_uppercase + string.ascii_lowercase

Labels = tuple[int, ...]
_Term = tuple[int | EllipsisType, ...]
Equation = tuple[tuple[_Term, ...], _Term | None]


def _read_term(text: str) -> _Term:
    before, ellipsis, after = (part.replace(" ", "") for part in text.partition("..."))
    return (*map(LETTERS.index, before), *([...] if ellipsis else []), *map(LETTERS.index, after))


@functools.lru_cache(maxsize=1024)
def _read_equation(text: str) -> Equation:
    inputs, arrow, output = text.partition("->")
    return tuple(map(_read_term, inputs.split(","))), _read_term(output) if arrow else None


def _read_sublist(sublist: Sequence[Any]) -> _Term:
    term = tuple(item if item is ... else operator.index(item) for item in sublist)
    require(all(item is ... or 0 <= item < len(LETTERS) for item in term) and term.count(...) <= 1)
    return term


def separate(arguments: tuple[Any, ...]) -> tuple[Equation, tuple[Any, ...]]:
    """The equation and the operands among `einsum`'s positional arguments."""
    if isinstance(arguments[0], str):
        return _read_equation(arguments[0]), arguments[1:]
    output = _read_sublist(arguments[-1]) if len(arguments) % 2 else None
    return (tuple(map(_read_sublist, arguments[1::2])), output), arguments[:-1:2]


def _spelt_out(term: _Term, ndim: int) -> Labels:
    hidden = range(len(term) - 1 - ndim, 0)
    labels = tuple(label for item in term for label in (hidden if item is ... else [item]))
    require(len(labels) == ndim)
    return labels


@functools.lru_cache(maxsize=1024)
def label_axes(equation: Equation, ndims: tuple[int, ...]) -> tuple[tuple[Labels, ...], Labels]:
    """A label for each axis of each operand, and of the result."""
    terms, wanted = equation
    inputs = tuple(_spelt_out(term, ndim) for term, ndim in zip(terms, ndims, strict=True))
    counts = Counter(label for labels in inputs for label in labels)
    if wanted is None:
        return inputs, tuple(sorted(label for label, count in counts.items() if label < 0 or count == 1))
    output = _spelt_out(wanted, len(wanted) - wanted.count(...) + sum(label < 0 for label in counts))
    require(len(set(output)) == len(output) and counts.keys() >= set(output))
    return inputs, output
