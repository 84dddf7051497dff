"""What is a view in NumPy is a view here, of computed and of pending arrays alike."""

import numpy as np
import pytest

import numfuse as nf
from support.arrays import COMPLEX, FLOATS, assert_same, for_dtypes, put, sample

KEYS = np.s_[0, -1, (0, slice(None)), 0:, :-1, (..., 0), (..., slice(1)), (-1, slice(0, None)), None, ...]
KEYS += (np.s_[::-2, None, ...], ())

VIEWS = {
    "slices": lambda xp, x: x[1:, ::-2, None, 1:-1],
    "T": lambda xp, x: x.T,
    "mT": lambda xp, x: x.mT,
    "transpose": lambda xp, x: xp.transpose(x, (1, -1, 0)),
    "swapaxes": lambda xp, x: x.swapaxes(0, -1),
    "moveaxis": lambda xp, x: xp.moveaxis(x, [0, 1], [-1, 0]),
    "flip": lambda xp, x: xp.flip(x, (0, 2)),
    "reshape": lambda xp, x: x.reshape(2, -1, 3),
    "reshape_list": lambda xp, x: xp.reshape(x, [-1, 2]),
    "reshape_fortran": lambda xp, x: x.T.reshape((6, -1), order="F"),
    "reshape_stepped": lambda xp, x: x[:, :, ::2].reshape(-1),
    "reshape_copy": lambda xp, x: x.T.reshape(-1, 2),
    "ravel": lambda xp, x: x.ravel(),
    "ravel_memory_order": lambda xp, x: xp.ravel(x.transpose(1, 0, 2), "K"),
    "ravel_copy": lambda xp, x: x[:, 1:].ravel("F"),
    "flatten": lambda xp, x: x.flatten(),
    "squeeze": lambda xp, x: x[:1, :, 2:3].squeeze(),
    "squeeze_axis": lambda xp, x: xp.squeeze(x[:1, :, 2:3], -1),
    "expand_dims": lambda xp, x: xp.expand_dims(x.T, (0, -2)),
    "atleast_3d": lambda xp, x: xp.atleast_3d(x[0, 1]),
    "atleast_2d": lambda xp, x: xp.atleast_2d(x[0, 1], x)[0],
    "real": lambda xp, x: xp.real(x),
    "same_width": lambda xp, x: x.T.view("int32"),
    "narrower": lambda xp, x: x[::2].view("uint8")[..., ::4],
    "wider": lambda xp, x: x[:, ::-1].view("complex64"),
}


@pytest.mark.parametrize("pending", [False, True], ids=["computed", "pending"])
@pytest.mark.parametrize("shape", [(2, 3, 6), (10, 33, 18)])
@pytest.mark.parametrize("name", VIEWS)
def test_writes_pass_between_a_view_and_its_base(agree, name, shape, pending):
    def body(xp, x):
        base = x * 2 if pending else x
        view = VIEWS[name](xp, base)
        before = view + 1
        view[..., 0] = 3
        base[-1] += 1
        return base, view, before, view.flags.c_contiguous, view.flags.f_contiguous

    agree(body, sample(shape))


@for_dtypes(FLOATS)
@pytest.mark.parametrize("shape", [(1, 1), (4, 3), (1023, 1025)])
def test_slices_read_and_write_on_every_device(shape, dtype):
    for device in nf.devices():
        theirs = sample(shape, dtype)
        ours = nf.array(theirs, device=device)
        for value, key in enumerate(KEYS):
            assert_same(ours[key], theirs[key])
            ours[key] = theirs[key] = value
            assert np.array_equal(ours.get().view("uint8"), theirs.view("uint8"))
        assert ours.device == device
        assert_same(ours.to_device("cpu"), theirs)


def test_slices_with_any_bounds_and_steps_on_four_axes():
    theirs, rng = sample((8, 8, 8, 8)), np.random.default_rng(1)
    (ours,) = put(theirs)
    cuts = [slice(start, stop, step) for start in range(-9, 10) for stop in range(-9, 10) for step in (-3, -1, 1, 2, 7)]
    for cut in cuts:
        assert_same(ours[1, 2, cut, 3], theirs[1, 2, cut, 3])
    cuts = [cut for cut in cuts if range(8)[cut]]
    for _ in range(50):
        key = tuple(rng.choice(cuts, 4))
        assert_same(ours[key], theirs[key])


def test_an_element_is_a_copy_and_with_an_ellipsis_a_view(agree, size):
    def body(xp, x):
        element, window = x[0, 2], x[0, 2, ...]
        x[0, 2], x[1, 0] = x[1, 0], x[0, 2]
        return element, window

    agree(body, sample((2, size)))


@for_dtypes(COMPLEX)
def test_real_and_imag_are_writable_views(agree, dtype, size):
    def body(xp):
        z = xp.zeros((3, size), dtype)
        imaginary = z.imag
        z.real[...] = xp.arange(size)
        z[::2].imag[:, 1:] = 5
        z += 2j
        imaginary[1] *= -3
        z[2].real = 8
        return z, imaginary, xp.imag(z.real)

    agree(body)


def test_reshape_is_a_view_only_where_strides_allow(agree, size):
    def body(xp):
        x = xp.arange(size * 6).reshape(size, 6) * 2
        shaped = x.reshape(2, -1), x[:, ::2].reshape(-1), x.T.reshape(-1), x[:, :4].reshape(-1)
        for position, array in enumerate(shaped, 1):
            array[..., position] = -position
        x[0, 0] = -5
        return x, shaped

    agree(body)


def test_broadcasts_follow_their_base(agree, size):
    def body(xp, x):
        rows = xp.broadcast_to(x, (3, size))
        before = rows * 2
        x += 1
        return rows, before, rows.flags.writeable, xp.broadcast_arrays(x, x[:2, None])

    agree(body, sample(size))


def test_a_pending_result_has_numpys_layout(agree):
    def body(xp, x):
        turned = x.transpose(2, 0, 1)
        return x.T * 2, (x.T * 2).ravel("K"), turned + turned[0], turned + turned.copy(), -x[::-1], turned.sum(1) > 0

    agree(body, sample((4, 6, 5), "int32"))


def test_arithmetic_that_changes_no_value_still_gives_a_new_array(agree, size):
    def body(xp, x):
        results = [x * 1, x / 1.0, x - 0, +x, x.astype(x.dtype), xp.concatenate([x]), x.sum(axis=()), x**1]
        for position, result in enumerate(results):
            result[position] = -position
        x[3:] += 100
        return results

    agree(body, sample(size))


@pytest.mark.parametrize("shape", [(2, 1, 1) * 10 + (1, 2), (2, 1, 1, 1, 1, 1) * 10 + (1, 1, 1, 2)], ids=len)
def test_many_dimensions(agree, shape):
    def body(xp):
        x = xp.arange(2**11).reshape(shape)
        mixed = x * 3 - x.transpose(*range(x.ndim - 3, -1, -1), -2, -1).reshape(shape)
        return mixed, x.T + 1, mixed.sum(axis=(0, 18, -1)), mixed.max(axis=24, keepdims=True)

    agree(body)


def test_a_view_names_its_base():
    x = nf.zeros(100)
    assert x.base is None
    assert x[1:].reshape(9, 11).T.base is x
    assert (x.flags.owndata, x[1:].flags["OWNDATA"]) == (True, False)
