"""`nf.config` and the NUMFUSE_* variables."""

import pytest

import numfuse as nf
from support.engine import run_python, settings, start_python

UNSET = dict.fromkeys(["NUMFUSE_LAZY", "NUMFUSE_DETERMINISTIC", "NUMFUSE_FAST_MATH", "NUMFUSE_THREADS"])


def test_the_defaults():
    code = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); os.execv(sys.executable, again)"
    again = "import sys; again = [sys.executable, '-c', 'import numfuse; print(numfuse.config)']; "
    assert run_python(again + code, **UNSET) == "config(deterministic=True, fast_math=False, lazy=True, threads=1)"


def test_variables_give_the_first_values():
    variables = dict(zip(UNSET, [0, "false", 1, 7], strict=True))
    want = "config(deterministic=False, fast_math=True, lazy=False, threads=7)"
    assert run_python("print(nf.config)", **variables) == want


@pytest.mark.parametrize(("name", "value"), [("LAZY", "maybe"), ("THREADS", "0"), ("THREADS", "2x"), ("CPU_TIER", "x")])
def test_a_senseless_variable_is_an_error_that_names_it(name, value):
    process = start_python("nf.ones(3)", **{f"NUMFUSE_{name}": value})
    assert process.returncode == 1
    assert f"NUMFUSE_{name} is '{value}'" in process.stderr


def test_config_changes_the_engines_settings():
    x = nf.ones(5000)
    with settings(lazy=True):
        nf.config.lazy = False
        assert (nf.config.lazy, nf.explain(x + 1).kernels) == (False, [])


@pytest.mark.parametrize(
    ("name", "value", "error"), [("threads", 0, ValueError), ("threads", "2", TypeError), ("lasy", 0, AttributeError)]
)
def test_a_bad_setting_is_refused(name, value, error):
    before = repr(nf.config)
    with pytest.raises(error):
        setattr(nf.config, name, value)
    assert repr(nf.config) == before
