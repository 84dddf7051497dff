"""What `export` makes of a function, and what it refuses. Nothing is compiled here."""

import re

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample

X = sample((4, 32))
HEADER_BYTES = 64


def constant(project, name):
    return int(re.search(rf"{name} = (\d+);", (project / "src/model.cpp").read_text())[1])


def test_repeated_layers_share_kernels_and_memory(tmp_path):
    def network(depth):
        weights = put(*[sample((32, 32), seed=seed) for seed in range(depth)])

        def forward(x):
            for w in weights:
                x = nf.tanh(x @ w)
            return x

        return nf.export(forward, (X,), tmp_path / str(depth))

    short, long = network(3), network(600)
    assert (long / "src/kernels.h").read_text() == (short / "src/kernels.h").read_text()
    assert constant(long, "kArenaBytes") == 2 * X.nbytes
    assert (long / "forward.weights").stat().st_size == HEADER_BYTES + 600 * 32 * 32 * 4


def test_work_on_constants_is_done_once_and_may_be_looked_at(tmp_path):
    [w] = put(sample(32))
    project = nf.export(lambda x: x * nf.exp(w) / float(w.max()) + nf.zeros((1000, 4, 32), "f"), (X,), tmp_path)
    assert "op::exp" not in (project / "src/loops.cpp").read_text()
    assert constant(project, "kWeightsBytes") == w.nbytes


def test_equal_weights_are_stored_once_even_if_numpy_owns_them(tmp_path):
    w = sample((4, 32))
    shared = nf.asarray(w, copy=False, device="cpu")
    project = nf.export(lambda x: (x * w + w) * shared, (nf.asarray(X, device="cpu"),), tmp_path)
    assert (project / "lambda.weights").read_bytes()[HEADER_BYTES:] == w.tobytes()


def test_an_export_is_the_same_each_time_and_when_not_lazy(tmp_path, monkeypatch):
    def partly_written(x):
        y = nf.empty((4, 32), "float32")
        y[0] = x[0] * 2
        return y

    first = nf.export(partly_written, (X,), tmp_path / "first")
    monkeypatch.setattr(nf.config, "lazy", False)
    second = nf.export(partly_written, (X + 1,), tmp_path / "second")
    assert (first / ".numfuse-export").read_text() == (second / ".numfuse-export").read_text()
    assert nf.config.lazy is False
    assert constant(first, "kWeightsBytes") == 0


def test_ports_are_named_after_parameters_and_keys(tmp_path):
    def step(state, rate, *rest):
        return {"next": state["h"] * rate + rest[0], "pair": (state["c"][0], rest[0])}

    project = nf.export(step, ({"h": X, "c": [X]}, 0.5, np.float32(2)), tmp_path, name="My cell")
    members = re.findall(r"\* (\w+);", (project / "include/models/my_cell.h").read_text())
    assert members == ["state_h", "state_c_0", "input_2", "next", "pair_0", "pair_1"]


def test_a_clean_name_stays_with_its_owner(tmp_path):
    project = nf.export(lambda x: {"a.b": x + 1, "a_b": x + 2, "x": x + 3}, (X,), tmp_path, name="std")
    members = re.findall(r"\* (\w+);", (project / "include/models/model_std.h").read_text())
    assert members == ["x", "a_b_2", "a_b", "x_2"]


@pytest.mark.parametrize(
    "body",
    [
        lambda x, one: x if x.sum() > 0 else -x,
        lambda x, one: x * float(one[0]),
        lambda x, one: x * one.item(),
        lambda x, one: x[x > 1],
        lambda x, one: nf.asarray(np.asarray(x)),
        lambda x, one: nf.unique(x),
        lambda x, one: x.repeat(one.astype(int), axis=0),
    ],
)
def test_a_look_at_values_is_refused(body, tmp_path):
    with pytest.raises(ValueError, match="looks at values which depend on its inputs"):
        nf.export(body, (X, np.ones(1)), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert (nf.asarray(X) + 1).get().tobytes() == (X + 1).tobytes()


def test_state_is_refused(tmp_path):
    [total] = put(X)

    def accumulate(x):
        total[...] += x
        return total * 2

    with pytest.raises(ValueError, match="updates an array which outlives the call"):
        nf.export(accumulate, (X,), tmp_path)


def test_the_examples_are_left_alone(tmp_path):
    [x] = put(X)
    nf.export(lambda x: nf.add(x, 1, out=x), (x,), tmp_path)
    np.testing.assert_array_equal(x.get(), X)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "words"),
    [
        (3, (X,), TypeError, "takes a function, not int"),
        (abs, X, TypeError, "must be a tuple"),
        (abs, (np.array(["a"]),), TypeError, "dtype <U1"),
        (lambda x: None, (X,), TypeError, "returns NoneType"),
        (lambda x: x[:0], (X,), ValueError, "no elements"),
        (lambda x: x + nf.random.default_rng().random(32), (X,), ValueError, "draws random numbers"),
        (lambda x: nf.onnx.op("Bernoulli", x), (X,), ValueError, "without a seed cannot be exported"),
        (lambda x: x[[4]], (X,), IndexError, "index 4 is out of bounds"),
        (lambda x: nf.fft.fft(x), (X,), ValueError, "cannot export"),
    ],
)
def test_bad_calls_are_refused(function, arguments, error, words, tmp_path):
    with pytest.raises(error, match=words):
        nf.export(function, arguments, tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_folder_with_other_things_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(FileExistsError, match="holds other things"):
        nf.export(abs, (X,), tmp_path)
    with pytest.raises(NotADirectoryError):
        nf.export(abs, (X,), tmp_path / "README.md")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_export_replaces_an_earlier_one_but_no_work_of_the_users(tmp_path):
    nf.export(lambda x: x @ x.T, (X,), tmp_path, name="first")
    (tmp_path / "notes.txt").write_text("mine")
    nf.export(abs, (X,), tmp_path)
    assert not (tmp_path / "first.weights").exists()
    assert not (tmp_path / "src/routines.cpp").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"

    (tmp_path / "CMakeLists.txt").write_text("edited")
    before = (tmp_path / "src/loops.cpp").read_text()
    with pytest.raises(FileExistsError, match=r"CMakeLists\.txt, which is not as it was exported"):
        nf.export(nf.exp, (X,), tmp_path)
    assert (tmp_path / "CMakeLists.txt").read_text() == "edited"
    assert (tmp_path / "src/loops.cpp").read_text() == before
