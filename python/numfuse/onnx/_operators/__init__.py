"""The operators, by family. Those that are not here run as the functions that the specification defines them by."""

from . import (  # noqa: F401
    control,
    convolution,
    detection,
    elementwise,
    images,
    indexing,
    normalisation,
    packed,
    pooling,
    products,
    quantisation,
    randomness,
    recurrent,
    reductions,
    resize,
    sampling,
    sequences,
    shapes,
    signal,
    text,
)
