"""A model that was compiled from the command line: its names, its library, and its program's files."""

import io
import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.arrays import sample
from support.commands import numfuse, output
from support.exporting import build, call, run

TABLE = sample((10, 4))
IDS, SCALE = '../ids"); */ MARK\n#error \\', "größe=@name@${MARK}??/"
OUTPUTS = ["class", "a.b", "a/b", "A_b_2", "名", "errno"]
GOOD = {IDS: np.array([3, -1, 0]), SCALE: sample((3, 4))}


def save_model(path):
    nodes = [helper.make_node("Gather", ["*/ MARK", IDS], ["rows"], name="MARK\n")]
    for i, name in enumerate(OUTPUTS):
        nodes.append(helper.make_node("Mul", [OUTPUTS[i - 1] if i else "rows", SCALE], [name]))
    graph = helper.make_graph(
        nodes,
        "MARK(",
        [
            helper.make_tensor_value_info(IDS, TensorProto.INT64, ["batch"]),
            helper.make_tensor_value_info(SCALE, TensorProto.FLOAT, ["batch", 4]),
        ],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 4]) for name in OUTPUTS],
        [numpy_helper.from_array(TABLE, "*/ MARK")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    output(numfuse("compile", save_model(folder / '2 "Net"; $(x).onnx'), "--dim", "batch=3", "-o", folder / "out"))
    return folder / "out"


@pytest.fixture(scope="module")
def program(project):
    return build(project, "-DCMAKE_BUILD_TYPE=Debug") / "2_Net_x"


def refusal(program, *words, status=1):
    process = call(program, *words)
    assert process.returncode == status, process.stderr
    return process.stderr


@pytest.fixture
def words(tmp_path):
    """A good command line, with the ports' identifiers."""
    np.save(tmp_path / "ids.npy", GOOD[IDS])
    np.save(tmp_path / "scale.npy", GOOD[SCALE])
    return [f"ids_mark_error={tmp_path}/ids.npy", f"groe_name_mark={tmp_path}/scale.npy", f"a_b={tmp_path}/y.npy"]


def test_names_become_neither_code_nor_paths(project, program):
    assert {path.name for path in project.parent.iterdir()} == {'2 "Net"; $(x).onnx', "out"}
    texts = [path.read_bytes() for path in project.rglob("*.*") if path.is_file() and "build" not in path.parts]
    assert not any(b"MARK" in re.sub(rb'"[\w .:\\-]*"', b"", text) for text in texts)
    members = re.findall(r"\* (\w+);", (project / "include/models/model_2_net_x.h").read_text())
    assert members[2:] == ["output_class", "a_b", "a_b_3", "a_b_2", "output", "output_errno"]

    want = TABLE[GOOD[IDS]]
    for got in run(program, GOOD, OUTPUTS).values():
        want = want * GOOD[SCALE]
        np.testing.assert_array_equal(got, want, strict=True)


def test_an_input_in_fortrans_order_is_read(program):
    got, want = (run(program, GOOD | {SCALE: GOOD[SCALE].copy(order)}, ["class"])["class"] for order in "FC")
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("index", [10, -11, 2**62, -(2**63)])
def test_an_index_out_of_range_is_an_error(program, words, tmp_path, index):
    np.save(tmp_path / "ids.npy", np.array([0, index, 1]))
    message = refusal(program, *words)
    assert f"index {index}, from ids_mark_error, is out of bounds for axis 0 with size 10" in message
    assert not (tmp_path / "y.npy").exists()


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


NPY = saved(GOOD[SCALE])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is not a .npy file"),
        (b"PK" + NPY[2:], "it is not a .npy file"),
        (NPY[:6] + b"\x04" + NPY[7:], "is not 1, 2 or 3"),
        (NPY[:40], "its header is cut short"),
        (NPY[:6] + b"\x02\x00\xff\xff\xff\xff", "its header is too long"),
        (NPY[:-1], "it is cut short"),
        (NPY + b"\0", "it goes on after its 48 bytes"),
        (NPY.replace(b"'shape'", b"'descr'"), "not that of a plain array"),
        (NPY.replace(b"(3, 4)", b"(-3,4)"), "not that of a plain array"),
        (saved(np.zeros(3, "f4,f4")), "not that of a plain array"),
        (saved(np.zeros((3, 4))), "its dtype is float64, and must be float32"),
        (saved(np.zeros((3, 4), ">f4")), "its dtype is '>f4', and must be float32"),
        (saved(np.zeros(12, "f4")), "its shape is (12,), and must be (3, 4)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_file_is_named_with_its_fault(program, words, tmp_path, content, reason):
    (tmp_path / "scale.npy").write_bytes(content)
    message = refusal(program, *words)
    assert "scale.npy: " in message
    assert reason in message


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda good: good[:20], "not a file of weights"),
        (lambda good: b"X" + good[1:], "not a file of weights"),
        (lambda good: good[:8] + b"\2" + good[9:], "its format is version 2"),
        (lambda good: good[:16] + bytes(8) + good[24:], "belong to another model"),
        (lambda good: good[:-1], "it is cut short"),
        (lambda good: good + b"\0", "it goes on"),
        (lambda good: good[:70] + bytes([good[70] ^ 1]) + good[71:], "its checksum is wrong"),
    ],
)
def test_bad_weights_are_refused(program, words, tmp_path, damage, reason):
    (tmp_path / "bad").write_bytes(damage(program.with_suffix(".weights").read_bytes()))
    assert reason in refusal(program, *words, "--weights", tmp_path / "bad")


def test_a_bad_command_line_is_explained(program, words, tmp_path):
    assert "input  ids_mark_error: int64 (3,)" in refusal(program, status=2)
    assert "no file is given for the input ids_mark_error" in refusal(program, *words[1:], status=2)
    assert "no file is given for any output" in refusal(program, *words[:2], status=2)
    assert "z=z.npy names no input or output" in refusal(program, *words, "z=z.npy", status=2)
    assert "a_b is given twice" in refusal(program, *words, words[2], status=2)
    assert "--time needs a number" in refusal(program, *words, "--time", "x", status=2)
    assert "No such file" in refusal(program, *words[:2], f"a_b={tmp_path}/missing/y.npy")
    assert output(call(program, *words[:2], "--time", 2)).startswith("median of 2: ")


@pytest.mark.parametrize(
    ("options", "reason"),
    [([], "the free dimension 'batch' needs a size"), (["--dim", "batch=x"], "is not a name and a size")],
)
def test_a_free_dimension_needs_a_size(tmp_path, options, reason):
    process = numfuse("compile", save_model(tmp_path / "m.onnx"), *options, "-o", tmp_path / "out")
    assert process.returncode != 0
    assert reason in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / "out").exists()
