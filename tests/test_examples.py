"""The programs in examples/ and benchmarks/ work."""

import runpy
import sys

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put
from support.engine import ROOT

Image = pytest.importorskip("PIL.Image")
WORKLOADS = runpy.run_path(str(ROOT / "benchmarks" / "workloads.py"))["WORKLOADS"]


@pytest.fixture(autouse=True)
def _examples_find_each_other(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")


@pytest.fixture
def demo(monkeypatch, tmp_path):
    def run(path, example="denoise", *options):
        output = tmp_path / "out.png"
        monkeypatch.setattr(sys, "argv", [example, str(path), "--steps=5", f"--output={output}", *options])
        runpy.run_module(example, run_name="__main__")
        with Image.open(output) as image:
            return image.copy()

    return run


def differences(capsys):
    """From NumPy's result, for each device in the table that an example printed."""
    return [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines() if line.startswith("numfuse on")]


def noise(*shape):
    return np.random.default_rng(0).integers(100, 150, shape, "uint8")


@pytest.mark.parametrize(
    ("pixels", "mode"),
    [
        (noise(30, 40), "L"),
        (noise(30, 40, 2), "LA"),
        (noise(30, 40, 3), "RGB"),
        (noise(30, 40, 4), "RGBA"),
        (noise(30, 40).astype("uint16") * 257, "I;16"),
    ],
)
def test_the_demo_smooths_a_picture_and_keeps_its_kind(demo, tmp_path, capsys, fallbacks, pixels, mode):
    Image.fromarray(pixels).save(tmp_path / "in.png")
    result = demo(tmp_path / "in.png")
    before, after = np.atleast_3d(pixels, np.asarray(result))
    assert (result.mode, after.shape) == (mode, before.shape)
    assert after[..., 0].std() < 0.8 * before[..., 0].std()
    assert after[..., 0].mean() == pytest.approx(before[..., 0].mean(), rel=1e-3)
    assert "A" not in mode or np.array_equal(after[..., -1], before[..., -1])
    assert set(differences(capsys)) == {0}
    assert not fallbacks


def test_the_demo_turns_a_photograph_upright(demo, tmp_path):
    tags = Image.Exif()
    tags[Image.ExifTags.Base.Orientation] = 6
    Image.fromarray(noise(30, 40, 3)).save(tmp_path / "in.jpg", exif=tags)
    assert demo(tmp_path / "in.jpg").size == (30, 40)


@pytest.mark.parametrize(("name", "words"), [("none", "No such file"), ("text", "not a picture"), ("cut", "truncated")])
def test_the_demo_says_why_it_cannot_read_a_file(demo, tmp_path, name, words):
    (tmp_path / "text").write_text("hello")
    Image.fromarray(noise(30, 40)).save(tmp_path / "whole.png")
    (tmp_path / "cut").write_bytes((tmp_path / "whole.png").read_bytes()[:300])
    with pytest.raises(SystemExit, match=f"cannot read .*{name}: .*{words}"):
        demo(tmp_path / name)


def test_k_means_finds_the_colours_of_a_picture(demo, tmp_path, capsys, fallbacks):
    palette = np.array([[10, 0, 40], [200, 30, 0], [90, 220, 120], [250, 240, 230]])
    clean = palette[np.arange(60 * 80).reshape(60, 80) % 4]
    noisy = clean + np.random.default_rng(0).integers(0, 5, clean.shape)
    Image.fromarray(noisy.astype("uint8")).save(tmp_path / "in.png")
    assert np.array_equal(demo(tmp_path / "in.png", "quantise", "--colours=4"), clean + 2)
    assert set(differences(capsys)) == {0}
    assert not fallbacks


def test_two_beams_are_as_unstable_as_theory_says(fallbacks):
    plasma = runpy.run_module("plasma")
    beams = plasma["two_beams"](20_000)
    energies = plasma["simulate"](*put(*beams), 64, 170).get()
    np.testing.assert_allclose(energies, plasma["simulate"](*beams, 64, 170), rtol=1e-6)
    times = np.arange(100, 170) * plasma["TIME_STEP"]
    growth = np.polyfit(times, np.log(energies[100:]) / 2, 1)[0]
    assert growth == pytest.approx(8**-0.5, rel=0.1)
    assert not fallbacks


def test_the_plasma_example_runs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["plasma", "--particles=3000", "--cells=16", "--steps=3"])
    runpy.run_module("plasma", run_name="__main__")
    assert max(differences(capsys)) < 1e-15


@pytest.mark.parametrize("name", WORKLOADS)
def test_each_benchmark_has_numpys_results(name):
    workload = WORKLOADS[name]
    theirs = workload.inputs(2**16)
    ours = put(*theirs)
    for _ in range(2):
        got, want = workload.body(nf, *ours), workload.body(np, *theirs)
        for one, other in zip(*((r if isinstance(r, tuple) else (r,)) for r in (got, want)), strict=True):
            assert (one.shape, one.dtype) == (other.shape, other.dtype)
            assert np.abs(one.get() - other).max() <= workload.rtol * np.abs(other).max()
