"""What a model may declare."""

import math
from collections.abc import Sequence

OLDEST_OPSET = 7
MOST_NESTING = 24
MOST_NODES = 1_000_000
MOST_DIMENSIONS = 64
MOST_ELEMENTS = 2**34
# For what is built on the host at once: a sparse tensor, random numbers, a table of positions.
MOST_ON_HOST = 2**28


def checked_shape(shape: Sequence[int], what: str = "the result", most: int = MOST_ELEMENTS) -> tuple[int, ...]:
    if len(shape) > MOST_DIMENSIONS:
        raise ValueError(f"{what} has {len(shape)} dimensions, and the limit is {MOST_DIMENSIONS}")
    if min(shape, default=0) < 0:
        raise ValueError(f"{what} has a negative size in its shape, {tuple(shape)}")
    if math.prod(extent or 1 for extent in shape) > most:
        raise ValueError(f"{what} has shape {tuple(shape)}, and the limit is {most:,} elements")
    return tuple(shape)
