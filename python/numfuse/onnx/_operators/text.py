"""Counts of n-grams of integers. numfuse has no arrays of strings."""

import functools

import numpy as np

from ... import _core
from .._limits import checked_shape
from .._registry import Floats, Ints, Tensor, one_of, operator, require


def _occurrences(x: Tensor, grams: Tensor, gap: int) -> Tensor:
    starts = x.shape[-1] - (grams.shape[1] - 1) * gap
    matches = (x[..., None, at * gap : at * gap + starts] == grams[:, at, None] for at in range(grams.shape[1]))
    return functools.reduce(np.logical_and, matches).sum(-1)


@operator("TfIdfVectorizer")
def count_grams(
    x: Tensor,
    *,
    mode: str,
    ngram_counts: Ints,
    ngram_indexes: Ints,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    pool_int64s: Ints | None = None,
    pool_strings: list[str] | None = None,
    weights: Floats | None = None,
) -> Tensor:
    pool = _core.asarray(pool_int64s or [], np.int64)
    require(x.ndim in (1, 2) and len(pool), "it needs an input with 1 or 2 dimensions, and pool_int64s")
    found = []
    for length, (start, stop) in enumerate(zip(ngram_counts, [*ngram_counts[1:], len(pool)], strict=True), 1):
        grams = pool[start:stop].reshape(-1, length)
        widest = min(max_skip_count + 1, (x.shape[-1] - 1) // (length - 1)) if length > 1 else 1
        gaps = range(1, widest + 1) if min_gram_length <= length <= max_gram_length else ()
        found.append(sum((_occurrences(x, grams, gap) for gap in gaps), _core.zeros((*x.shape[:-1], len(grams)))))
    counts = np.concatenate(found, -1)
    if one_of("mode", mode, "TF", "IDF", "TFIDF") != "TF":
        counts = (np.minimum(counts, 1) if mode == "IDF" else counts) * np.array(weights or 1)
    y = _core.zeros(checked_shape([*x.shape[:-1], max(ngram_indexes) + 1]), np.float32)
    y[..., ngram_indexes] = counts
    return y
