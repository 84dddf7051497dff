"""Reductions across few rows, whose tiles hold several positions each."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, for_dtypes, put, sample

SHAPES = pytest.mark.parametrize("shape", [(3, 5), (200, 16), (256, 33), (1000, 17), (4096, 48), (700, 500)])


@SHAPES
@for_dtypes(["uint8", "int64", "float64", "complex128"])
def test_values_of_the_rows_reach_every_position(agree, shape, dtype):
    def body(xp, x, per_row, per_position):
        shifted = x - per_row * 3
        return shifted, (shifted * per_row).sum(0), (shifted + 1).real.max(0), (x[::-1] * per_position).sum(0)

    agree(body, *(np.round(sample(each, dtype)) for each in (shape, shape[1], (shape[0], 1))))


@SHAPES
def test_what_is_fused_changes_no_bit(shape):
    x, centre = put(sample(shape), sample(shape[1]))
    squares = (x - centre) ** 2
    nf.eval(squares)
    assert_same(((x - centre) ** 2).sum(0), squares.sum(0).get())


def test_positions_may_have_several_axes(agree):
    x = np.round(sample((6, 50, 7, 24), "float64"))
    agree(lambda xp, x: (x[:, 1:, ::2] * x[:, :1, :1] - x[0, 0, 0]).sum(axis=(0, 1, 2)), x)
