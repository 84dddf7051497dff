"""What is in dist/, and the last commit, install into clean environments and work there.

It needs a package index and qemu-user, and builds the extension twice, so it is not among the usual tests:

    python release/build_wheel.py && python -m pytest release
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from build_wheel import DIST, ROOT, build_variables

PROGRAMS = Path(__file__).with_name("programs")
OLDEST = "numpy==2.3.*", "scipy-openblas32==0.3.30.*"


def run(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert process.returncode == 0, f"exit status {process.returncode}\n{process.stdout}{process.stderr}"
    return process.stdout


class Environment:
    """A new virtual environment outside the checkout. Its programs find no compiler, and inherit no variable."""

    def __init__(self, folder, *requirements):
        self.folder, self.python = folder, folder / "venv/bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        pip = sys.executable, "-m", "pip", "--python", self.python
        run(*pip, "install", "--no-cache-dir", *requirements, cwd=folder, env=os.environ | build_variables())

    def run(self, *command, **variables):
        variables |= {"PATH": str(self.python.parent), "HOME": str(self.folder)}
        return run(*command, cwd=self.folder, env=variables)

    def copy(self, *files):
        return [shutil.copy(file, self.folder) for file in files]


def built(pattern):
    found = list(DIST.glob(pattern))
    assert len(found) == 1, "run `python release/build_wheel.py` first"
    return found[0]


@pytest.fixture(scope="module")
def wheel():
    return built("numfuse-*.whl")


@pytest.fixture(scope="module")
def newest(tmp_path_factory, wheel):
    return Environment(tmp_path_factory.mktemp("newest"), f"{wheel}[onnx]", "mypy")


@pytest.fixture(scope="module")
def oldest(tmp_path_factory, wheel):
    return Environment(tmp_path_factory.mktemp("oldest"), f"{wheel}[onnx]", *OLDEST)


def test_the_wheel_is_manylinux_and_small(wheel):
    assert re.search(r"manylinux_\d+_\d+_x86_64", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        assert sum(file.file_size for file in archive.infolist()) < 25e6


def test_the_wheel_holds_the_package_and_its_extension_alone(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name and not name.endswith("/")}
    sources = set(run("git", "ls-files", "numfuse", cwd=ROOT / "python").splitlines())
    assert {"numfuse/py.typed", "numfuse/_core.pyi"} <= sources <= names
    (extension,) = names - sources
    assert re.fullmatch(r"numfuse/_core\.[\w-]+\.so", extension)


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_installation_runs_the_demo(tmp_path, source):
    requirement = {"wheel": built("*.whl"), "sdist": built("*.tar.gz"), "git": f"numfuse @ git+{ROOT.as_uri()}"}[source]
    user = Environment(tmp_path, requirement, "pillow")
    user.copy(*(ROOT / "examples" / name for name in ("denoise.py", "photographs.py", "timing.py")))
    user.run("python", "-c", "from PIL import Image; Image.effect_noise((160, 120), 40).convert('RGB').save('in.png')")

    table = user.run("python", "denoise.py", "in.png", "--output", "out.png")
    kernels, difference = re.search(r"^numfuse on cpu .* (\S+) +(\S+)$", table, re.M).groups()
    assert (int(kernels) > 0, float(difference)) == (True, 0)
    assert (tmp_path / "out.png").exists()

    facts = user.run("numfuse", "info")
    assert f"in {tmp_path}/venv/" in facts
    assert "c++ is not found" in facts
    assert "error" not in facts


# The newest NumPy and OpenBLAS need a Nehalem. The oldest need only SSE3, which is the most that qemu64 has.
@pytest.mark.parametrize(
    ("numpy", "processor", "instructions"),
    [("oldest", "qemu64", "baseline"), ("newest", "Nehalem", "baseline"), ("newest", "Haswell", "avx2")],
)
def test_the_wheel_runs_on_old_processors(request, numpy, processor, instructions):
    user, qemu = request.getfixturevalue(numpy), shutil.which("qemu-x86_64")
    assert qemu, "this needs qemu-user"
    assert user.run(qemu, "-cpu", processor, user.python, *user.copy(PROGRAMS / "exercise.py")) == f"{instructions}\n"


def test_a_users_program_is_type_checked(newest):
    (program,) = newest.copy(PROGRAMS / "typed.py")
    assert newest.run("mypy", "--strict", program).startswith("Success")
    newest.run("python", program)


@pytest.mark.parametrize("numpy", ["oldest", "newest"])
def test_the_public_names_are_those_listed(request, numpy):
    code = "import public_names as names; print(sorted(names.present() ^ names.listed()))"
    folder = str(ROOT / "tests/compatibility")
    assert request.getfixturevalue(numpy).run("python", "-Bc", code, PYTHONPATH=folder) == "[]\n"


def test_the_import_adds_under_50_ms_to_numpys(newest):
    """The least of several runs, on the thread's own clock, so that other work on the machine counts for little."""
    code = "from time import thread_time as now; import numpy; start = now(); import numfuse; print(now() - start)"
    seconds = min(float(newest.run("python", "-c", code)) for _ in range(9))
    print(f"import numfuse adds {seconds * 1e3:.1f} ms")
    assert seconds < 0.05


def test_the_cuda_extra_brings_each_library_that_numfuse_loads(tmp_path, wheel):
    user = Environment(tmp_path, f"{wheel}[cuda]")
    sources = "".join(path.read_text() for path in (ROOT / "src/cuda").rglob("*.cpp"))
    needed = set(re.findall(r'"(lib\w+\.so\.\d+)"', sources))
    folders = user.run("python", "-c", "import numfuse; print(*numfuse._core.settings.library_dirs, sep='\\n')")
    found = {path.name: path for folder in folders.splitlines() for path in Path(folder).iterdir()}
    assert needed - found.keys() == {"libcuda.so.1"}  # The driver's.
    for name in needed & found.keys():
        user.run("python", "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", found[name])
    shutil.rmtree(tmp_path / "venv")  # It takes gigabytes.
