"""Programs of several styles print under the runner what they print under plain Python."""

import textwrap
from pathlib import Path

import pytest

from support.commands import numfuse, output, python
from support.engine import cpu_only

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.mark.parametrize("name", ["simulation", "network", "corners", "dice", "analysis"])
def test_a_script_prints_the_same(name):
    script = SCRIPTS / f"{name}.py"
    assert output(numfuse(script)).splitlines() == output(python(script)).splitlines()


@pytest.mark.parametrize("method", [pytest.param("fork", marks=cpu_only), "spawn", "forkserver"])
def test_child_processes_run_on_numfuse_too(method):
    ours = numfuse(SCRIPTS / "workers.py", method)
    assert output(ours) == output(python(SCRIPTS / "workers.py", method))
    assert ours.stderr.splitlines()[-1] == "numfuse"


def test_loaded_and_generated_data_fuses(tmp_path):
    code = """
        import numpy as np, numfuse as nf

        data = np.random.rand(50, 40)
        np.save("a.npy", data), np.savez("a.npz", data=data), np.savetxt("a.txt", data), data.tofile("a.bin")
        sources = [
            data,
            np.load("a.npy"),
            np.load("a.npz")["data"],
            np.loadtxt("a.txt", unpack=True),
            np.fromfile("a.bin"),
            np.frombuffer(data.tobytes()),
            np.random.default_rng(0).normal(size=2000),
            np.random.RandomState(0).rand(2000),
            np.mgrid[0:1:2000j],
            np.vectorize(abs)(data),
            np.cumsum(np.ma.ones(2000).data),
        ]
        nf.eval(sources)
        for x in sources:
            with nf.profile() as profile:
                total = np.exp(-((x - 0.5) ** 2)).sum()
            print(len(profile.kernels), type(total).__name__)
    """
    (tmp_path / "main.py").write_text(textwrap.dedent(code))
    process = numfuse("main.py", cwd=tmp_path)
    assert output(process).splitlines() == ["1 float64"] * 11
    assert process.stderr == ""
