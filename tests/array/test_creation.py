"""Making arrays, and getting their values back out."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import DTYPES, FLOATS, assert_same, for_dtypes, put, sample


@for_dtypes(DTYPES)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(), 0, 5, (3, 0), (2, 3), [40, 3, 7]])
def test_constant_arrays(agree, shape, order, dtype):
    def body(xp):
        filled = xp.empty(shape, dtype, order)
        filled.fill(2)
        return xp.zeros(shape, dtype, order), xp.ones(shape, dtype, order), xp.full(shape, 7, dtype, order), filled

    agree(body)


@pytest.mark.parametrize("value", [True, 3, 2**63, -2.5, 1j, np.float16(2), np.uint8(9), [1, 2, 3]])
def test_full_takes_its_dtype_from_the_value(agree, value):
    agree(lambda xp: xp.full((40, 3), value))


@pytest.mark.parametrize("order", ["K", "A", "C", "F"])
def test_like_forms_keep_the_layout(agree, order):
    def body(xp, x):
        results = []
        for model in (x, x.T, x.transpose(1, 2, 0), x[::-1, :, ::2]):
            empty = xp.empty_like(model, order=order)
            empty[...] = model
            results += [empty, xp.zeros_like(model, order=order), xp.ones_like(model, "int8", order)]
            results += [xp.full_like(model, 2.5, order=order), xp.zeros_like(model, order=order, shape=(2, 3, 4))]
        return results

    agree(body, sample((4, 5, 6)))


@pytest.mark.parametrize(
    "source",
    [3, 2.5, True, 1j, 2**63, [], [[]], [1, 2.5], [[1, 2], [10, 20]], ((True,), (False,)), range(100), np.float32(1)],
    ids=repr,
)
def test_arrays_from_python_values(agree, source):
    agree(lambda xp: (xp.array(source), xp.asarray(source, "complex64"), xp.array(source, ndmin=3)))


def test_arrays_from_lists_of_arrays(agree, size):
    agree(
        lambda xp, x: (xp.array([x, x * 2]), xp.array([x[0], x.max(), 3]), xp.array([[x], [x]], "int8")), sample(size)
    )


@pytest.mark.parametrize("order", ["K", "A", "C", "F"])
def test_copies_have_numpys_layout(agree, order):
    source = sample((4, 5, 6))

    def body(xp, x):
        views = x, x.T, x.transpose(1, 0, 2)[::-1, ::2]
        copies = [(v.copy(order), xp.copy(v, order), xp.array(v, order=order), v.astype(int, order)) for v in views]
        return copies, xp.array(source.transpose(2, 0, 1)[::-2], order=order)

    agree(body, source)


def test_asarray_copies_only_when_it_must():
    x = nf.ones((3, 4))
    assert nf.asarray(x) is nf.asanyarray(x) is nf.ascontiguousarray(x) is x.astype("float64", copy=False) is x
    assert nf.array(x) is not x
    with pytest.raises(ValueError, match="Unable to avoid copy"):
        nf.asarray(x, "int8", copy=False)


@pytest.mark.parametrize(
    "bounds", [(0,), (7,), (3, 15, 2), (5, 1), (900, -100, -7), (0.1, 99.9, 0.3), (1, 2, 0.1), (2**53, 2**53 + 99)]
)
@for_dtypes([None, "int64", "float32", "float64", "complex128"])
def test_arange(agree, bounds, dtype):
    agree(lambda xp: xp.arange(*bounds, dtype=dtype))


@pytest.mark.parametrize("ends", [(0, 1), (-3.7, 1e5), (9, 9), (0, 5e-324), (np.float32(0.1), 7), (1j, 3), (5, -5)])
@pytest.mark.parametrize("count", [2, 7, 1001])
def test_linspace_has_numpys_bits(agree, ends, count):
    agree(lambda xp: (xp.linspace(*ends, count), xp.linspace(*ends, count, endpoint=False, retstep=True)))


@for_dtypes(["int8", "int64", *FLOATS])
def test_linspace_casts_last(agree, dtype):
    agree(lambda xp, x: (xp.linspace(-20, 30, 777, dtype=dtype), xp.linspace(x.min(), x.max(), dtype=dtype)), sample(9))


def test_linspace_of_few_points_or_between_arrays(agree):
    def body(xp, x):
        return xp.linspace(1, 2, 0), xp.linspace(1, 2, 1), xp.linspace(x, 20, 5), xp.linspace(0, x, 5, axis=1)

    agree(body, sample(3), native=False)


@for_dtypes(DTYPES)
def test_values_come_back_as_python_objects(dtype, size):
    theirs = sample((2, size), dtype)
    (ours,) = put(theirs)
    assert repr(ours.T.tolist()) == repr(theirs.T.tolist())
    assert repr([ours.item(3), ours.item(1, 2), ours[0, 1].item()]) == repr([*theirs.flat[[3, size + 2, 1]].tolist()])
    assert ours.tobytes("F") == theirs.tobytes("F")


def test_get_gives_an_independent_numpy_array(size):
    ours = nf.arange(size) * 2
    for values in (ours.get(), nf.asnumpy(ours), np.array(ours)):
        assert type(values) is np.ndarray
        values[0] = 9
    assert type(np.asarray(ours)) is np.ndarray
    assert_same(ours, np.arange(size) * 2)


def test_iteration_gives_rows_then_scalars(agree):
    agree(lambda xp, x: (list(x + 1), list(x[0]), len(x), list(reversed(x)), x[1, 1] in x, -1 in x), sample((3, 30)))


def test_sizes_are_64_bit():
    x = nf.broadcast_to(nf.ones(1, "int8"), (2**20, 2**20))
    assert (x.size, x.nbytes, x[2**19 :, ::3].shape, int(x[-1, -1])) == (2**40, 2**40, (2**19, 349526), 1)
