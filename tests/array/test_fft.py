import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, assert_same_kind, for_dtypes, put, sample
from support.engine import ON_CPU, cpu_only, settings

OF_REALS = {"rfft", "ihfft", "rfft2", "rfftn"}


@pytest.fixture
def compare(fallbacks):
    """On the CPU the bits are NumPy's. cuFFT's error is relative to the largest element."""

    def check(name, array, **options):
        want = getattr(np.fft, name)(array, **options)
        (ours,) = put(array)
        got = getattr(nf.fft, name)(ours, **options)
        assert_same_kind(got, want)
        tolerance = 0 if ON_CPU else 16 * np.finfo(want.dtype).eps * abs(want).max(initial=0)
        np.testing.assert_allclose(got.get(), want, rtol=0, atol=tolerance, err_msg=str(options))
        assert_same(ours, array)
        assert not fallbacks

    return check


def signal(name, shape, dtype="float64"):
    return sample(shape, dtype if name in OF_REALS else np.result_type(dtype, 1j).name) - 5


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_transforms_along_one_axis(compare, name, dtype):
    array = signal(name, (6, 9, 16), dtype)
    for options in ({}, {"n": 7}, {"n": 1}, {"n": 20, "axis": 1}, {"axis": 0, "norm": "ortho"}, {"norm": "forward"}):
        compare(name, array, **options)
    compare(name, array.T)
    compare(name, array[:0])
    compare(name, signal(name, 101, dtype))


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"])
def test_transforms_along_several_axes(compare, name):
    array = signal(name, (3, 4, 5, 6))
    for options in (
        {},
        {"axes": (3, 0), "norm": "ortho"},
        {"axes": (1, 2, 1)},
        {"axes": (0, 1, -1), "s": (5, -1, 3), "norm": "forward"},
        {"axes": (1, 2), "s": (1, 4)},
    ):
        compare(name, array, **options)
    compare(name, array.transpose(2, 0, 3, 1))


@for_dtypes(["bool", "int16", "float16", "float32"])
def test_real_input_is_widened_as_numpy_widens_it(compare, dtype):
    for name in ("fft", "rfft", "irfft", "irfft2"):
        compare(name, sample((4, 9), dtype), norm="forward" if name.startswith("i") else None)


def test_a_view_that_starts_at_an_odd_element():
    array = sample(65)
    np.testing.assert_allclose(nf.fft.rfft(put(array)[0][1:]).get(), np.fft.rfft(array[1:]), atol=1e-4)


def test_many_lengths_in_turn(compare):
    for length in [*range(2, 40), 2]:
        compare("fft", signal("fft", length))


@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2", "hfft"])
def test_many_lines(compare, name):
    compare(name, signal(name, (301, 256)))
    compare(name, signal(name, (256, 3, 128), "float32").T)


@cpu_only
def test_bits_do_not_depend_on_the_threads():
    (array,) = put(sample((301, 500), "complex64"))
    with settings(threads=1):
        alone = nf.fft.fft2(array).get()
    with settings(threads=5):
        assert_same(nf.fft.fft2(array), alone)


def test_out_receives_the_result(agree):
    def body(xp, a, out):
        assert xp.fft.fft(a, out=out) is out

    agree(body, np.array([1.0, 2, 4, 8]) + 0j, np.zeros(4, complex), rtol=1e-15)


def test_a_fused_function_may_transform():
    smooth = nf.fuse(lambda x: nf.fft.irfft(nf.fft.rfft(x * 2)[..., :9], 64) + 1)
    for seed in range(4):
        x = sample((20, 64), "float64", seed)
        np.testing.assert_allclose(smooth(*put(x)).get(), np.fft.irfft(np.fft.rfft(x * 2)[..., :9], 64) + 1, 1e-12)


def test_frequencies_and_shifts(agree):
    def body(xp, a):
        return (
            [function(n, 0.3) for function in (xp.fft.fftfreq, xp.fft.rfftfreq) for n in (1, 8, 101)],
            [shift(a, axes) for shift in (xp.fft.fftshift, xp.fft.ifftshift) for axes in (None, 0, (-1, 1))],
            np.fft.fftshift(a),
        )

    agree(body, sample((5, 4, 7)))


def test_a_shift_fuses():
    (array,) = put(sample((100, 100)))
    result = nf.fft.fftshift(array, 0) * 2
    assert len(nf.explain(result).kernels) == 1


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, a: xp.fft.fft(a, 0),
        lambda xp, a: xp.fft.fft(a, axis=2),
        lambda xp, a: xp.fft.fft(a, norm="both"),
        lambda xp, a: xp.fft.fft(a[:, :0]),
        lambda xp, a: xp.fft.fft(a, out=a),
        lambda xp, a: xp.fft.rfft(a + 1j),
        lambda xp, a: xp.fft.irfft(a[:, :1]),
        lambda xp, a: xp.fft.fftn(a, (2, 2), (0,)),
        lambda xp, a: xp.fft.fftfreq(2.5),
    ],
)
def test_bad_calls_are_refused(refuse, body):
    refuse(body, sample((3, 4)))


@pytest.mark.parametrize("name", ["fft", "irfft", "hfft"])
def test_an_empty_line_is_padded_with_zeros(name):
    assert getattr(nf.fft, name)(nf.full((2, 9), 7j)[:, :0], 5).tolist() == [[0] * 5] * 2
