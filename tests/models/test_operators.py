"""What ONNX's node cases leave out: older opsets, rarer attributes, and arrays too large to run at the call."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator

import numfuse as nf
from support.arrays import put
from support.graphs import normal

op = nf.onnx.op


def f32(*values):
    return np.array(values, "float32")


def i64(*values):
    return np.array(values, "int64")


def integers(dtype, *shape):
    return np.random.default_rng(shape).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def as_model(name, inputs, opset, outputs, attributes):
    feeds = {f"x{place}": np.asarray(value) for place, value in enumerate(inputs) if value is not None}
    names = [f"y{place}" for place in range(outputs)]
    node = helper.make_node(name, [f"x{n}" * (x is not None) for n, x in enumerate(inputs)], names, **attributes)
    ports = [
        helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape) for n, x in feeds.items()
    ]
    graph = helper.make_graph([node], name, ports, list(map(helper.make_empty_tensor_value_info, names)))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10), feeds


def case(name, *inputs, opset=21, outputs=1, **attributes):
    return pytest.param(name, inputs, opset, outputs, attributes, id=f"{name}-{opset}")


def recurrent(name, gates, states, **attributes):
    weights = normal(2, gates * 5, 4), normal(2, gates * 5, 5), normal(2, gates * 10)
    inputs = normal(6, 3, 4), *weights, np.array([6, 2, 4], "int32"), *(normal(2, 3, 5, seed=n) for n in range(states))
    return case(name, *inputs, outputs=1 + states, hidden_size=5, direction="bidirectional", **attributes)


IMAGE = normal(2, 4, 11, 9)
TIES = np.floor(normal(30, 40) * 2)
ROIS = f32([0, 0, 8, 10], [1.5, 2.2, 5.1, 4.9], [-3, 6, 12, 14], [4, 4, 4, 4])
SCALE, ZERO = np.float32(0.02), np.uint8(120)
CASES = [
    case("Div", integers("int32", 700), integers("int8", 700).astype("int32") | 1),
    case("Pow", i64(-1, 1, 2, -3, 5), i64(-3, -2, -1, 3, 0)),
    case("Clip", IMAGE, opset=10, min=-0.5),
    case("Slice", IMAGE, opset=9, starts=[1, -4], ends=[100, -1], axes=[1, 3]),
    case("Slice", IMAGE, i64(-100), i64(-200), i64(2), i64(-1)),
    case("Pad", IMAGE, opset=10, pads=[0, 0, 2, 1, 0, 0, 0, 3], value=1.5),
    case("Pad", IMAGE, i64(0, 0, -2, 1, 0, -1, 3, -3), np.float32(2)),
    case("Pad", IMAGE, i64(-2, 3, 4, -1), None, i64(2, -1), mode="reflect"),
    case("Split", IMAGE, opset=11, outputs=2, axis=2, split=[3, 8]),
    case("Squeeze", IMAGE[:1, :, :1], opset=11, axes=[-2]),
    case("DepthToSpace", IMAGE, opset=10, blocksize=2),
    case("Trilu", normal(3, 20, 30), np.int64(-4), upper=0),
    case("TopK", TIES, opset=9, outputs=2, k=7),
    case("TopK", TIES, i64(5), outputs=2, axis=0, largest=0),
    case("ArgMin", TIES, axis=1, select_last_index=1),
    case("Unique", TIES, outputs=4, sorted=0),
    case("CumSum", TIES, np.int32(-2), exclusive=1, reverse=1),
    case("ReduceMean", integers("int8", 30, 40).astype("int32"), opset=13, axes=[1]),
    case("ReduceLogSumExp", IMAGE * 100, opset=13, axes=[0, 2], keepdims=0),
    case("LogSoftmax", IMAGE, opset=11, axis=2),
    case("Gather", IMAGE, i64([-1, 3], [0, -11]), axis=2),
    case("GatherElements", IMAGE, integers("int8", 2, 3, 20, 8).astype("int64") % 22 - 11, axis=2),
    case("GatherND", IMAGE, integers("int8", 2, 30, 2).astype("int64") % 8 - 4, batch_dims=1),
    case("ScatterND", IMAGE, i64([1, -1], [0, 2]), normal(2, 11, 9)),
    case("ScatterElements", TIES, integers("uint8", 50, 40).astype("int64") % 30, normal(50, 40), reduction="max"),
    case("Conv", IMAGE, normal(6, 2, 3, 2), normal(6), group=2, dilations=[2, 1], pads=[1, 0, 2, 3]),
    case("Conv", IMAGE, normal(6, 4, 4, 2), auto_pad="SAME_LOWER", strides=[2, 3]),
    case(
        "ConvTranspose",
        IMAGE,
        normal(4, 3, 3, 2),
        normal(6),
        group=2,
        strides=[2, 3],
        pads=[1, 0, 2, 1],
        output_padding=[1, 2],
    ),
    case("ConvTranspose", IMAGE, normal(4, 3, 3, 4), strides=[2, 2], auto_pad="SAME_LOWER"),
    case(
        "DeformConv",
        IMAGE,
        normal(6, 2, 3, 2),
        normal(2, 24, 5, 8),
        normal(6),
        normal(2, 12, 5, 8),
        group=2,
        offset_group=2,
        strides=[2, 1],
    ),
    case("Col2Im", normal(2, 12, 24), i64(11, 9), i64(3, 2), strides=[2, 2], dilations=[1, 2], pads=[1, 0, 1, 1]),
    case("MaxPool", IMAGE, outputs=2, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 1, 0, 1], ceil_mode=1),
    case("MaxPool", IMAGE, outputs=2, kernel_shape=[6, 5], storage_order=1),
    case(
        "AveragePool", IMAGE, kernel_shape=[3, 4], strides=[3, 2], pads=[1, 1, 1, 0], ceil_mode=1, count_include_pad=1
    ),
    case("LpPool", IMAGE, kernel_shape=[3, 3], p=3, auto_pad="SAME_UPPER"),
    case("MaxRoiPool", IMAGE, np.column_stack([f32(0, 1, 1, 0), ROIS * 2]), pooled_shape=[3, 2], spatial_scale=0.5),
    case("RoiAlign", IMAGE, ROIS, i64(0, 1, 1, 0), output_height=3, output_width=2),
    case("RoiAlign", IMAGE, ROIS, i64(0, 1, 1, 0), opset=10, output_height=2, output_width=4, spatial_scale=0.7),
    case("GridSample", IMAGE, normal(2, 7, 8, 2) * 2, opset=16, mode="bilinear", padding_mode="reflection"),
    case("GridSample", IMAGE, normal(2, 7, 8, 2) * 2, mode="cubic", padding_mode="reflection", align_corners=1),
    case("GridSample", IMAGE, normal(2, 7, 8, 2), mode="cubic", padding_mode="border"),
    case("Upsample", IMAGE, opset=7, scales=[1.0, 1.0, 2.0, 1.5], mode="linear"),
    case("Resize", IMAGE, f32(1, 1, 0.6, 2.5), opset=10),
    case(
        "Resize", IMAGE, f32(), f32(), i64(2, 4, 7, 20), opset=11, coordinate_transformation_mode="tf_half_pixel_for_nn"
    ),
    case("Resize", IMAGE, None, f32(1, 1, 0.4, 0.7), mode="linear", antialias=1, exclude_outside=1),
    case("Resize", IMAGE, None, None, i64(2, 4, 25, 4), mode="cubic", coordinate_transformation_mode="align_corners"),
    case("BatchNormalization", IMAGE, *abs(normal(4, 4, 11, 9)), opset=7, spatial=0),
    case("GroupNormalization", IMAGE, normal(4), normal(4, seed=1), num_groups=2),
    recurrent(
        "RNN", 1, 1, activations=["LeakyRelu", "HardSigmoid"], activation_alpha=[0.1, 0.3], activation_beta=[0.4]
    ),
    recurrent("GRU", 3, 1),
    recurrent("GRU", 3, 1, linear_before_reset=1, clip=0.7),
    recurrent("LSTM", 4, 2),
    recurrent("LSTM", 4, 2, input_forget=1),
    case("QuantizeLinear", IMAGE, abs(normal(11)) / 50, integers("int8", 11), axis=2),
    case("DequantizeLinear", integers("int8", 30, 40), normal(30, 3), integers("int8", 30, 3), block_size=16),
    case("MatMulInteger", integers("uint8", 2, 9, 900), integers("uint8", 900, 7), ZERO, integers("uint8", 7)),
    case(
        "QLinearConv",
        integers("uint8", 1, 3, 9, 9),
        SCALE,
        ZERO,
        integers("uint8", 4, 3, 3, 3),
        abs(normal(4)) / 99,
        np.full(4, ZERO),
        SCALE * 9,
        ZERO,
        integers("int8", 4).astype("int32"),
        pads=[1] * 4,
    ),
    case("DFT", normal(3, 20, 5, 2), np.int64(32), opset=17, inverse=1),
    case("STFT", normal(2, 400, 1), np.int64(30), normal(64)),
]


@pytest.mark.parametrize(("name", "inputs", "opset", "outputs", "attributes"), CASES)
def test_as_in_onnx_runtime(name, inputs, opset, outputs, attributes, fallbacks):
    model, feeds = as_model(name, inputs, opset, outputs, attributes)
    wanted = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    called = op(name, *(x if x is None else put(x)[0] for x in inputs), opset=opset, outputs=outputs, **attributes)
    for results in (called if outputs > 1 else [called], nf.onnx.load(model).run(feeds).values()):
        for got, want in zip(results, wanted, strict=True):
            margin = 2e-5 * np.abs(want).max() if want.dtype.kind == "f" else 0
            np.testing.assert_allclose(got.get(), want, rtol=0, atol=margin, strict=True)
    assert not fallbacks


@pytest.mark.parametrize(
    "layout",
    "q4_0:32:18 q4_1:32:20 q5_0:32:22 q5_1:32:24 q8_0:32:34 q8_1:32:36 q2_k:256:84 q3_k:256:110 q4_k:256:144 "  # noqa: SIM905
    "q5_k:256:176 q6_k:256:210 q8_k:256:292 iq4_nl:32:18 iq4_xs:256:136 tq2_0:256:66 mxfp4:32:17".split(),
)
def test_packed_blocks_as_in_the_reference_evaluator(layout):
    name, elements, size = layout.split(":")
    data, attributes = integers("uint8", 6 * int(size)), {"format": f"gguf:{name}", "shape": [3, 2 * int(elements)]}
    model, feeds = as_model("DequantizePacked", [data], 29, 1, attributes)
    with np.errstate(all="ignore"):
        (want,) = ReferenceEvaluator(model).run(None, feeds)
    np.testing.assert_array_equal(op("DequantizePacked", data, **attributes).get(), want, strict=True)


def test_an_even_lrn_window_has_its_extra_channel_after():
    y = op("LRN", f32(1, 2, 3).reshape(1, 3, 1), size=2, alpha=2, beta=1, bias=0)
    np.testing.assert_allclose(y.get().ravel(), [1 / 5, 2 / 13, 3 / 9], rtol=1e-6)


def test_random_operators_have_their_distributions():
    chances = np.full(20_000, 0.2, "float32")
    assert op("Bernoulli", chances, seed=1).get().mean() == pytest.approx(0.2, abs=0.01)
    assert op("RandomUniformLike", chances, low=2, high=4, seed=1).get().mean() == pytest.approx(3, abs=0.02)
    assert op("RandomNormal", shape=[20_000], mean=5, scale=3, seed=1).get().std() == pytest.approx(3, abs=0.05)
    draws = op("Multinomial", np.log(f32([1, 3, 6])), sample_size=20_000, seed=1)
    np.testing.assert_allclose(np.bincount(draws.get()[0]) / 20_000, [0.1, 0.3, 0.6], atol=0.01)


def test_a_picture_that_cannot_be_decoded_is_empty():
    assert op("ImageDecoder", np.frombuffer(b"no picture", "uint8")).shape == (0, 0, 3)


def test_operators_fuse_with_each_other_and_with_array_code():
    x, scale = put(normal(64, 300), normal(300))
    y = op("Softmax", op("Gelu", op("LayerNormalization", x * 2, scale)) + op("HardSwish", x)) - 1
    assert len(nf.explain(y).kernels) == 1


def test_operators_have_gradients():
    (x,) = put(normal(40, 30))
    slope = nf.grad(lambda x: op("LeakyRelu", x, alpha=0.25).sum())(x)
    np.testing.assert_array_equal(slope.get(), np.where(x.get() < 0, 0.25, 1))


def test_python_values_take_the_types_that_are_called_for():
    (x,) = put(normal(4, 6, dtype="float16"))
    np.testing.assert_array_equal(op("Clip", x, 0, 0.5).get(), x.get().clip(0, 0.5), strict=True)
    assert op("Reshape", x, [0, 2, -1]).shape == (4, 2, 3)
    assert op("Cast", x, to=np.int8).dtype == op("Cast", x, to=onnx.TensorProto.INT8).dtype == "int8"
    assert [part.shape for part in op("Split", x, [1, 5], axis=1)] == [(4, 1), (4, 5)]
    assert op("ConcatFromSequence", op("SequenceErase", op("SplitToSequence", x), 1), axis=0).shape == (3, 6)


@pytest.mark.parametrize(
    ("name", "inputs", "options", "kind", "words"),
    [
        ("Rellu", [IMAGE], {}, ValueError, "no operator 'Rellu'"),
        ("Gelu", [IMAGE], {"opset": 13}, ValueError, "no operator 'Gelu' in opset 13"),
        ("Relu", [IMAGE], {"opset": 6}, ValueError, "opset must be from 7"),
        ("Add", [IMAGE], {}, ValueError, "Add: the number of inputs must be at least 2"),
        ("Add", [None, IMAGE], {}, ValueError, "Add: the input A is missing"),
        ("Add", [IMAGE, i64(1)], {}, TypeError, r"Add: the input B is a tensor\(int64\)"),
        ("Add", [IMAGE, TIES], {}, ValueError, "Add: operands could not be broadcast"),
        ("Sqrt", [i64(1)], {}, TypeError, r"Sqrt: the input X cannot be a tensor\(int64\)"),
        ("Relu", [IMAGE], {"outputs": 2}, ValueError, "outputs must be at most 1"),
        ("Softmax", [IMAGE], {"axes": 1}, ValueError, "no attribute 'axes' .* has axis"),
        ("Softmax", [IMAGE], {"axis": "last"}, ValueError, "'axis' must be INT, not STRING"),
        ("Concat", [IMAGE], {}, ValueError, "the attribute 'axis' is missing"),
        ("Pad", [IMAGE, [0] * 8], {"mode": "mirror"}, ValueError, "mode must be one of .*, not 'mirror'"),
        ("Cast", [IMAGE], {"to": onnx.TensorProto.BFLOAT16}, NotImplementedError, "no arrays of type BFLOAT16"),
        ("Gather", [IMAGE, [0, 2]], {}, IndexError, "Gather: index 2 is out of bounds for axis 0 with size 2"),
        ("Pack", [integers("uint8", 8)], {"bits": 9}, ValueError, "Pack: bits must be between 1 and 8"),
        ("Tile", [IMAGE, [2**20] * 4], {}, ValueError, "the limit is"),
        ("Range", [0, 2**60, 1], {}, ValueError, "the limit is"),
    ],
)
def test_a_bad_call_is_refused(name, inputs, options, kind, words):
    with pytest.raises(kind, match=words):
        op(name, *inputs, **options)
