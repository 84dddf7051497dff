"""The runner starts and ends a program as `python` does, and redirects only the user's imports."""

import json
import re
import textwrap
import tomllib

import pytest

import numfuse as nf
from support.commands import numfuse, output, python
from support.engine import ROOT

ABOUT = """
    import atexit, sys
    print(sys.argv, sys.path[0], __name__, __file__, __package__, __spec__ and __spec__.name, sorted(globals()))
    atexit.register(lambda: print(vars(sys.modules["__main__"]) is globals()))
"""


@pytest.fixture
def write(tmp_path):
    def write(name, code):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(code))

    return write


def everything(process):
    return process.returncode, process.stdout, process.stderr


@pytest.mark.parametrize("target", ["tool/about.py", "tool", "-m tool", "-mtool.about"])
def test_a_program_sees_what_python_shows_it(tmp_path, write, target):
    write("tool/about.py", ABOUT)
    write("tool/__main__.py", ABOUT)
    arguments = *target.split(), "--", "--device", "x", "-m", "--help"
    assert output(numfuse("--device", "cpu", *arguments, cwd=tmp_path)) == output(python(*arguments, cwd=tmp_path))


@pytest.mark.parametrize(
    "code",
    [
        "raise SystemExit(7)",
        "raise SystemExit('no luck')",
        "raise KeyboardInterrupt",
        "import broken",
        "import numpy.nonesuch",
        "import outdated",
        "x = (",
        "import sys; sys.excepthook = lambda *error: print(error[2].tb_frame.f_globals['__name__']); 1 / 0",
    ],
)
def test_a_program_ends_as_under_python(tmp_path, write, code):
    write("main.py", code)
    write("outdated.py", "import warnings\nwarnings.warn('use another', DeprecationWarning, stacklevel=2)")
    write("broken.py", "import numpy as np\nnp.ones(2) + np.ones(3)")
    assert everything(numfuse("main.py", cwd=tmp_path)) == everything(python("main.py", cwd=tmp_path))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "give a script"),
        ("nonesuch.py", 2, "can't open file"),
        ("-m none.such", 1, "No module named none.such"),
        ("--device abacus main.py", 2, "abacus"),
    ],
)
def test_a_bad_command_is_refused_without_a_traceback(tmp_path, arguments, status, words):
    process = numfuse(*arguments.split(), cwd=tmp_path)
    assert (process.returncode, words in process.stderr, "Traceback" in process.stderr) == (status, True, False)


def test_only_the_users_imports_give_numfuse(tmp_path, write):
    maker = "import numpy\ndef make(): return numpy.ones(2)"
    write("project/helpers/inner.py", maker)
    write("project/venv/site-packages/library.py", maker)
    write("project/venv/site-packages/installed_tool.py", f"{maker}\nprint(type(make()).__module__)")
    code = """
        import importlib, sys
        import library, numpy.linalg, numpy.fft as fft
        from helpers import inner
        from numpy import lib, ones
        from numpy.random import rand

        ours = inner.make(), numpy.linalg.inv([[1]]), fft.fftfreq(2), ones(2), rand(2), lib.scimath.sqrt([-1])
        ours += importlib.import_module("numpy").ones(2), __import__("numpy").ones(2)
        theirs = library.make(), sys.modules["numpy"].ones(2)
        print(*[{type(array).__module__ for array in arrays} for arrays in (ours, theirs)])
        print(numpy.__version__ == library.numpy.__version__, numpy.ma is library.numpy.ma, hasattr(numpy, "fuse"))
    """
    write("project/main.py", code)
    path = tmp_path / "project/venv/site-packages"
    printed = output(numfuse("project/main.py", cwd=tmp_path, path=path))
    assert printed.splitlines() == ["{'numfuse'} {'numpy'}", "True True False"]
    assert output(numfuse("-m", "installed_tool", cwd=tmp_path, path=path)) == "numfuse\n"


def test_the_profile_sums_a_loops_kernels(tmp_path, write):
    code = """
        import numpy as np
        x = np.random.rand(5000)
        for _ in range(3):
            np.exp(x).sum()
        x.byteswap()
        raise SystemExit(3)
    """
    write("main.py", code)
    process = numfuse("--profile", "--trace", "trace.json", "main.py", cwd=tmp_path)
    totals, kernels, waits, fallbacks = process.stderr[process.stderr.index("numfuse: 3 kernels, ") :].split("\n\n")
    assert (process.returncode, "a copy on" in totals) == (3, True)
    assert re.search(r"s +3 .*% +reduce.*: .*exp.*\n +main.py:5  np.exp\(x\).sum\(\)$", kernels)
    assert re.search(r"s +3  main.py:5  ", waits)
    assert re.search(r"s +1  ndarray.byteswap at main.py:6  ", fallbacks)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "kernel" for event in events) == 3


@pytest.mark.parametrize(("name", "words"), [("main.py", "must end in .json"), ("absent/t.json", "cannot write")])
def test_a_bad_name_for_the_trace_is_refused_before_the_program_runs(tmp_path, write, name, words):
    write("main.py", "print('ran')")
    process = numfuse("--trace", name, "main.py", cwd=tmp_path)
    assert (process.returncode, process.stdout, words in process.stderr) == (2, "", True)


def test_the_console_command_is_the_runner():
    module, function = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["numfuse"].split(":")
    process = python("-c", f"from {module} import {function}; {function}()", "--version")
    assert output(process) == f"numfuse {nf.__version__}\n"
