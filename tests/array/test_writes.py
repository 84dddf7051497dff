"""Assignment, in-place operators and `out=`."""

import operator

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, for_dtypes, sample

IN_PLACE = ["iadd", "isub", "imul", "ifloordiv", "imod", "ipow", "ilshift", "irshift", "iand", "ior", "ixor"]


@for_dtypes(DTYPES)
def test_an_overlapping_update_reads_the_old_values(agree, dtype, size):
    def body(xp, x):
        x[1:] += x[:-1]
        x[:] = x[::-1]
        x[:-2] += x[2:]
        x += x[3]
        x += x[3, ...]

    agree(body, sample(size, dtype))


@pytest.mark.parametrize("name", IN_PLACE)
def test_an_in_place_operator_keeps_the_array(agree, name, size):
    def body(xp, x, y):
        view = x[:, ::-1]
        return getattr(operator, name)(view, y) is view

    agree(body, sample((2, size), "int32"), sample(size, "int8", 1))


def test_an_update_computes_in_the_wider_dtype_and_casts_back(agree, size):
    def body(xp, x, y, small):
        x /= y
        x -= y
        small += (y * 100).astype("int64")

    agree(body, sample(size, "float16"), sample(size, "float64", 1), sample(size, "int8"))


@pytest.mark.parametrize("value", [True, 7, 2.9, [1, 2, 3, 4], np.ones((1, 1, 4)), np.float32(5.5), np.arange(4.0)])
def test_assigned_values_are_cast_and_broadcast(agree, value, size):
    def body(xp, x):
        x[::2] = value

    agree(body, sample((size, 4), "int16"))


def test_rows_move_within_one_array(agree):
    def body(xp, down, up, bare):
        down[2:] = down[:-2].copy()
        up[:-3] = up[3:].copy()
        bare[1:, 1:] = bare[:-1, :-1]

    agree(body, *[np.arange(700 * 300, dtype="int32").reshape(700, 300)] * 3)


@pytest.mark.parametrize("extent", [4, 257])
def test_an_update_from_the_targets_own_transpose(agree, extent):
    def body(xp, grid):
        grid -= grid.T
        skew = grid.copy()
        xp.maximum(grid.T, grid[::-1], out=grid)
        return skew

    agree(body, sample((extent, extent), "int64"))


def test_an_assigned_array_ignores_later_writes_to_its_source(agree, size):
    def body(xp, state):
        backup = xp.empty_like(state)
        backup[...] = state[:, :]
        state *= -2
        state[1] = 7
        return backup

    agree(body, sample((5, size)))


def test_out_is_written_and_returned(agree, size):
    def body(xp, x, y, totals):
        flat = y[0]
        returned = [
            xp.add(x, 1, y) is y,
            xp.multiply(x[0], x[1], out=(flat,)) is flat,
            xp.clip(x, 2, 7, out=x) is x,
            xp.max(x, axis=0, out=totals) is totals,
        ]
        xp.sqrt(x[:, ::-1], out=x)
        xp.divmod(x[0], 0.75, out=(x[1], x[0]))
        xp.concatenate([totals[1:], totals[:1]], out=y[1])
        return returned

    agree(body, sample((2, size)), sample((2, size), "float64"), sample(size))


def test_where_leaves_the_other_elements(agree, size):
    def body(xp, x, y):
        xp.add(x, 100, out=y, where=x > 5)
        xp.copyto(x, y[::-1], where=y < 5)

    agree(body, sample(size), sample(size, seed=1))


def test_element_writes_mix_with_pending_work(agree, size):
    def body(xp, x):
        history = []
        for position in range(6):
            history.append(x * 2)
            x[position] = x[position + 1] + history[-1][position]
        return history

    agree(body, sample(size))


def test_a_read_only_array_refuses_writes_until_released(size):
    x = nf.zeros(size)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[1:][0] = 1
    x.setflags(write=True)
    x[0] = 1
    assert x.sum() == 1


def test_a_read_only_target_is_refused_before_the_cast_is(refuse):
    refuse(lambda xp, x: xp.copyto(xp.broadcast_to(x, (2, 3)), 1.5), np.zeros(3, bool))
