"""Ways to the elements that a sort would put at some places."""

from .. import _core
from .._composing import in_c_order, may_use_host
from .._core import ndarray

_maximum, _minimum = _core.ufuncs["maximum"], _core.ufuncs["minimum"]
_LONGEST_SORTED = 128


def order_statistics(rows: ndarray, ranks: ndarray) -> ndarray:
    """For a matrix of real numbers. `ranks` and the result have a column for each row, or `ranks` one for all."""
    if may_use_host(rows) and rows.shape[1] > _LONGEST_SORTED:
        return _core.order_statistics(rows, ranks.T).T
    starts = _core.arange(0, rows.size, rows.shape[1], device=rows.device)
    return _core.sort(in_c_order(rows)).take(starts + ranks, mode="clip")


def _merged(first: list[ndarray], second: list[ndarray]) -> list[ndarray]:
    if not first or not second:
        return first + second
    if len(first) == len(second) == 1:
        return [_minimum(*first, *second), _maximum(*first, *second)]
    (least, *evens), odds = _merged(first[::2], second[::2]), _merged(first[1::2], second[1::2])
    pairs = [each for odd, even in zip(odds, evens, strict=False) for each in _merged([odd], [even])]
    return [least, *pairs, *evens[len(odds) :], *odds[len(evens) :]]


def sorted_by_network(arrays: list[ndarray]) -> list[ndarray]:
    """Sorts a few arrays element by element, with Batcher's odd-even merges. A NaN spreads to all the results.

    It is a map, so it fuses, and the comparisons that only unused results need are never made.
    """
    half = len(arrays) // 2
    return _merged(sorted_by_network(arrays[:half]), sorted_by_network(arrays[half:])) if half else arrays
