"""Programs that are checked both for their results and for their kernels."""

from collections.abc import Callable
from typing import NamedTuple


class AroundASum(NamedTuple):
    body: Callable
    most_kernels: int
    broadcasts_the_sum: bool = False


def update_after_sum(xp, x, y, axis):
    y += x
    y += xp.sum(x, axis)


def update_before_sum(xp, x, y, axis):
    x += 2
    y += x
    return xp.sum(y, axis)


AROUND_A_SUM = {
    "map_one_before": AroundASum(lambda xp, x, y, axis: xp.sum(x * 3, axis), 1),
    "map_two_before": AroundASum(lambda xp, x, y, axis: xp.sum(x + y, axis), 1),
    "map_after": AroundASum(lambda xp, x, y, axis: xp.sum(x, axis) + 3, 1),
    "broadcast_after": AroundASum(lambda xp, x, y, axis: xp.sum(x, axis) + y, 2, True),
    "both_sides": AroundASum(lambda xp, x, y, axis: xp.sum(xp.sqrt(x) + y, axis) * 2 + y, 2, True),
    "update_after": AroundASum(update_after_sum, 2, True),
    "update_before": AroundASum(update_before_sum, 1),
}


def forces_and_energy(xp, position):
    """Each coordinate of a force has the same strengths, and the energy has them too."""
    offset = position[:, None] - position
    strength = xp.floor(64 / (1 + xp.sqrt((offset**2).sum(axis=2))) % 7)
    return (strength[:, :, None] * offset).sum(axis=1), strength.sum()
