"""The values, layouts and errors of the three passes."""

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from support.arrays import FLOATS, for_dtypes, put, significant_strides
from support.convolving import LAYERS, ORDERS, Layer, stored
from support.engine import cpu_only, needs_gpu, run_python, settings

# Of the largest expected value. float16's is one rounding: its sums are formed in float32.
TOLERANCE = {"float16": 1e-3, "float32": 1e-5, "float64": 1e-13}


def assert_passes(layer, arrays, given):
    for got, want in zip(layer.run(*given), layer.define(*arrays), strict=True):
        assert (got.shape, got.dtype) == (want.shape, arrays[0].dtype), layer
        assert np.abs(got.get() - want).max() <= TOLERANCE[got.dtype.name] * max(np.abs(want).max(), 1), layer


@for_dtypes(FLOATS)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", LAYERS)
def test_each_pass_follows_the_definition(name, order, dtype):
    arrays = LAYERS[name].sample(dtype)
    assert_passes(LAYERS[name], arrays, [stored(array, ORDERS[order](array.ndim)) for array in arrays])


def random_layer(rng):
    rank, groups = rng.integers(1, 4), int(rng.choice([1, 1, 2, 5, 19]))
    inputs, outputs = rng.choice([1, 2, 3, 5, 17, 35][: 6 if groups < 5 else 3], 2).tolist()
    taps, stride, dilation = rng.integers(1, [[4], [5], [4]], (3, rank))
    padding = rng.integers(0, 4, (rank, 2)) * rng.integers(0, 2, (rank, 1))
    extents = np.maximum((taps - 1) * dilation + 1 - padding.sum(axis=1), 1) + rng.integers(
        0, [70, 20, 7][rank - 1], rank
    )
    x_shape, w_shape = (
        (int(rng.integers(1, 4)), inputs * groups, *extents.tolist()),
        (outputs * groups, inputs, *taps.tolist()),
    )
    return Layer(x_shape, w_shape, stride.tolist(), padding.tolist(), dilation.tolist(), groups)


@pytest.mark.parametrize("seed", range(12))
def test_random_layers_in_random_memory_orders(seed):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        layer = random_layer(rng)
        arrays = layer.sample(rng.choice(FLOATS))
        assert_passes(layer, arrays, [stored(array, rng.permutation(array.ndim)) for array in arrays])


@pytest.mark.parametrize("name", ["three_by_three", "pointwise", "depthwise_dilated", "one_picture"])
def test_operands_may_be_any_views(name):
    layer = LAYERS[name]
    arrays = layer.sample("float32")
    assert_passes(layer, arrays, [nf.flip(nf.array(np.flip(array))) for array in arrays])
    assert_passes(layer, arrays, [nf.array(np.repeat(array, 2, axis=-1))[..., 1::2] for array in arrays])
    assert_passes(layer, arrays, [nf.array(np.append(np.float32(0), a))[1:].reshape(a.shape) for a in arrays])
    for key in (np.s_[:1], np.s_[:, :1], np.s_[:1, :1, :1, :1]):
        repeated = [np.broadcast_to(array[key], array.shape) for array in arrays]
        assert_passes(layer, repeated, [nf.broadcast_to(nf.array(array[key]), array.shape) for array in arrays])


def test_operands_may_be_pending_or_numpys():
    layer = LAYERS["three_by_three"]
    arrays = layer.sample("float32")
    assert_passes(layer, arrays, [-array for array in put(*(-array for array in arrays))])
    assert_passes(layer, arrays, arrays)


def test_a_later_write_does_not_show():
    x, w = put(np.ones((1, 2, 100)), np.ones((1, 2, 3)))
    y = nf.nn.conv(x, w)
    x[...] = 0
    w *= 2
    assert y.get().tolist() == [[[6.0] * 98]]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", ["line", "pointwise_strided", "pointwise_tiny_images", "volume", "uneven"])
def test_a_result_has_the_memory_order_of_the_first_operand(name, order):
    x, w, dy = LAYERS[name].sample("float32")
    axes = ORDERS[order](x.ndim)
    for result in LAYERS[name].run(stored(x, axes), nf.array(w), stored(dy, axes)):
        assert significant_strides(result) == significant_strides(stored(result.get(), axes))


def test_one_channel_may_be_first_or_last():
    w = nf.ones((4, 1, 3, 3))
    assert nf.nn.conv(nf.ones((2, 8, 8))[:, None], w).flags.c_contiguous
    assert nf.nn.conv(nf.ones((2, 1, 8, 8)), w).flags.c_contiguous
    assert nf.nn.conv(nf.ones((2, 8, 8, 1)).transpose(0, 3, 1, 2), w).transpose(0, 2, 3, 1).flags.c_contiguous


def test_dtypes_are_promoted():
    x = nf.ones((1, 2, 5), "uint8")
    assert nf.nn.conv(x, nf.ones((1, 2, 3), "float32")).dtype == "float32"
    assert nf.nn.conv(x.astype("float16"), nf.ones((1, 2, 3))).dtype == "float64"


def test_float16_is_summed_in_float32():
    ones = nf.ones((1, 8192, 1), "float16")
    assert nf.nn.conv(ones, ones).get().tolist() == [[[8192.0]]]
    line = ones.reshape(1, 1, 8192)
    assert nf.nn.conv_weight_grad(line, line, (1, 1, 1)).get().tolist() == [[[8192.0]]]


@pytest.mark.parametrize("taps", [1, 3])
def test_float32_keeps_all_its_bits(taps):
    """TF32 would drop the last 13, and a Fourier transform disturb the last few."""
    layer = Layer((16, 128, 28, 28), (128, 128, taps, taps), padding=taps // 2)
    x, w, dy = layer.sample("float32")
    w[...] = 0
    w[:, :, taps // 2, taps // 2] = np.eye(128)
    y, dx, _ = layer.run(*put(x, w, dy))
    np.testing.assert_array_equal(y.get(), x)
    np.testing.assert_array_equal(dx.get(), dy)


@pytest.mark.parametrize(
    "layer",
    [
        Layer((40, 32, 16, 16), (32, 32, 3, 3), padding=1),
        Layer((8, 3, 64, 64), (70, 3, 7, 7), stride=2, padding=3),
        Layer((3, 130, 9, 9), (129, 130, 1, 1), stride=2),
        Layer((1, 700, 3, 3), (400, 700, 3, 3), padding=1),
    ],
)
def test_sums_of_whole_numbers_are_exact(layer):
    arrays = layer.sample("float32", whole=True)
    for got, want in zip(layer.run(*put(*arrays)), layer.define(*arrays), strict=True):
        np.testing.assert_array_equal(got.get(), want)


def test_a_nan_reaches_only_the_windows_that_hold_it():
    layer = Layer((16, 128, 28, 28), (128, 128, 3, 3), padding=1)
    x, w, dy = layer.sample("float32")
    x[3, 5, 10, 10] = np.nan
    y, _, dw = layer.run(*put(x, w, dy))
    assert [int(nf.isnan(result).sum()) for result in (y, dw)] == [128 * 9, 128 * 9]


@cpu_only
def test_a_strided_input_gradient_multiplies_no_zeros():
    w = nf.array([[[np.inf, 1.0]]])
    assert nf.nn.conv_input_grad(nf.ones((1, 1, 2)), w, (1, 1, 5), stride=3).tolist() == [[[np.inf, 1, 0, np.inf, 1]]]


@pytest.mark.parametrize(
    "layer",
    [
        Layer((0, 2, 5), (3, 2, 3)),
        Layer((2, 0, 5), (3, 0, 3)),
        Layer((2, 2, 5), (0, 2, 3)),
        Layer((2, 2, 0), (3, 2, 3), padding=2),
    ],
)
def test_sums_of_nothing_are_zeros(layer):
    results = layer.run(*put(*layer.sample("float32")))
    for result, shape in zip(results, [layer.y_shape, layer.x_shape, layer.w_shape], strict=True):
        np.testing.assert_array_equal(result.get(), np.zeros(shape, "float32"), strict=True)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    "layer",
    [
        LAYERS["many_channels"],
        LAYERS["many_positions"],
        Layer((6, 48, 40, 40), (48, 1, 3, 3), stride=2, groups=48),
        Layer((3, 2, 150, 130), (1, 2, 3, 3)),
    ],
)
def test_the_bits_depend_on_neither_the_threads_nor_the_run(layer, order):
    arrays = [stored(array, ORDERS[order](array.ndim)) for array in layer.sample("float32")]

    def bits(threads):
        with settings(threads=threads):
            return [result.get().tobytes() for result in layer.run(*arrays)]

    assert bits(1) == bits(2) == bits(3) == bits(16)


def test_a_replay_has_the_bits_of_the_call():
    layer = LAYERS["uneven"]
    arrays = put(*layer.sample("float32"))
    fused = nf.fuse(lambda x, w, dy: [result * 2 for result in layer.run(x, w, dy)])
    for _ in range(5):
        arrays[0] += 1
        for got, want in zip(fused(*arrays), layer.run(*arrays), strict=True):
            np.testing.assert_array_equal(got.get(), want.get() * 2)


@cpu_only
@pytest.mark.parametrize("dilation", [1, 20])
def test_scratch_is_far_smaller_than_the_input(dilation):
    layer = Layer((1, 16, 512, 512), (8, 16, 3, 3), padding=dilation, dilation=dilation)
    arrays = put(*layer.sample("float32"))
    with settings(threads=2):
        for result in layer.run(*arrays):
            with nf.profile() as profile:
                nf.eval(result)
            assert profile.peak_bytes - result.nbytes < arrays[0].nbytes / 8


@pytest.mark.parametrize("name", ["pointwise_strided", "first", "many_positions"])
def test_the_weight_gradient_compiles_for_cuda(name):
    layer = LAYERS[name]
    assert _core.compile_for_cuda(layer.run(*put(*layer.sample("float32")))[2]) == 1


@pytest.mark.parametrize("name", ["three_by_three", "pointwise"])
@pytest.mark.parametrize("leeway", [{"fast_math": True}, {"deterministic": False}])
def test_the_settings_that_allow_more_still_give_the_result(name, leeway):
    arrays = LAYERS[name].sample("float32", whole=True)
    with settings(**leeway):
        for got, want in zip(LAYERS[name].run(*put(*arrays)), LAYERS[name].define(*arrays), strict=True):
            np.testing.assert_allclose(got.get(), want, atol=1e-3 * np.abs(want).max())


@pytest.mark.parametrize("order", ["channels_first", "channels_last"])
@pytest.mark.parametrize("name", ["pointwise_strided", "pointwise_tiny_images", "uneven"])
def test_the_gradients_are_the_backward_passes(name, order):
    layer = LAYERS[name]
    arrays = layer.sample("float32", whole=True)
    x, w, dy = (stored(array, ORDERS[order](4)) for array in arrays)
    gradients = nf.grad(lambda x, w: (nf.nn.conv(x, w, **layer.options) * dy).sum(), argnums=(0, 1))(x, w)
    for got, want in zip(gradients, layer.define(*arrays)[1:], strict=True):
        np.testing.assert_array_equal(got.get(), want)


@cpu_only
@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_narrower_instruction_sets_agree(isa):
    code = """
        from support.convolving import LAYERS
        for layer in LAYERS.values():
            wanted = layer.define(*layer.sample("float32", whole=True))
            for dtype in ("float32", "float64"):
                for got, want in zip(layer.run(*layer.sample(dtype, whole=True)), wanted):
                    np.testing.assert_array_equal(got.get(), want)
    """
    run_python(code, NUMFUSE_CPU_ISA=isa, OPENBLAS_NUM_THREADS=1)


@pytest.mark.parametrize(
    ("x_shape", "w_shape", "options", "words"),
    [
        ((2, 3, 8), (4, 2, 3), {}, r"\(2,3,8\).*\(4,2,3\).*take 2 channels, and the input has 3"),
        ((2, 3, 8, 8), (4, 3, 3), {}, r"\(2,3,8,8\).*\(4,3,3\).*same number of spatial axes"),
        ((2, 3), (4, 3), {"stride": (1, 1)}, r"\(2,3\).*from 1 to 3"),
        ((1,) * 6, (1,) * 6, {}, "from 1 to 3"),
        ((2, 6, 8), (4, 2, 3), {"groups": 3}, r"\(2,6,8\).*3 groups do not divide 6 input and 4 output"),
        ((2, 6, 8), (4, 6, 3), {"groups": 2}, "has 3 in each of 2 groups"),
        ((2, 3, 4), (4, 3, 3), {"dilation": 2}, "3 taps with dilation 2 do not fit in 4"),
        ((2, 3, 4), (4, 3, 0), {}, "no taps"),
        ((2, 3, 8), (4, 3, 3), {"stride": 0}, "stride must be from 1"),
        ((2, 3, 8), (4, 3, 3), {"dilation": 2**62}, "dilation must be from 1"),
        ((2, 3, 8), (4, 3, 3), {"padding": [(1, -1)]}, "padding must be from 0"),
        ((2, 3, 8), (4, 3, 3), {"groups": 0}, "groups must be from 1"),
        ((2, 3, 8), (4, 3, 3), {"stride": (1, 2)}, "each of the 1 spatial axes"),
        ((2, 3, 8), (4, 3, 3), {"padding": [(1, 2, 3)]}, "each of the 2 ends"),
    ],
)
def test_a_mismatch_is_named_by_every_pass(x_shape, w_shape, options, words):
    x, w = nf.ones(x_shape), nf.ones(w_shape)
    with pytest.raises(ValueError, match=words):
        nf.nn.conv(x, w, **options)
    with pytest.raises(ValueError, match=words):
        nf.nn.conv_input_grad(x, w, x_shape, **options)
    with pytest.raises(ValueError, match=words):
        nf.nn.conv_weight_grad(x, x, w_shape, **options)


def test_dy_must_have_the_shape_of_the_result():
    x, w, dy = nf.ones((2, 3, 8)), nf.ones((4, 3, 3)), nf.ones((2, 4, 5))
    with pytest.raises(ValueError, match=r"dy has shape \(2,4,5\).*give \(2,4,6\)"):
        nf.nn.conv_input_grad(dy, w, x.shape)
    with pytest.raises(ValueError, match=r"dy has shape \(2,4,5\).*give \(2,4,6\)"):
        nf.nn.conv_weight_grad(x, dy, w.shape)
    with pytest.raises(ValueError, match="negative"):
        nf.nn.conv_input_grad(dy, w, (2, 3, -1), padding=4)


def test_wrong_types_are_named():
    x = nf.ones((1, 1, 4))
    for dtype in ("int32", "complex64"):
        with pytest.raises(TypeError, match=f"cannot convolve {dtype} and {dtype}"):
            nf.nn.conv(x.astype(dtype), x.astype(dtype))
    with pytest.raises(TypeError, match="integer"):
        nf.nn.conv(x, x, stride=1.5)
    with pytest.raises(TypeError, match="padding must be made of integers, not 'same'"):
        nf.nn.conv(x, x, padding="same")


@needs_gpu
def test_operands_must_be_on_one_device():
    with pytest.raises(ValueError, match="cannot convolve arrays on cpu and cuda"):
        nf.nn.conv(nf.ones((1, 1, 4), device="cpu"), nf.ones((1, 1, 2), device="cuda"))
