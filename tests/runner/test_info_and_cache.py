"""`numfuse info` and `numfuse cache clear`."""

import re

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from numfuse._cli import cache, info
from support.commands import numfuse, output, python
from support.engine import needs_compiler, needs_gpu, needs_no_gpu, run_python, settings

ENTRY = "01234567890123456789"


def parse(text):
    return dict(re.split(r"  +", line, maxsplit=1) for line in text.splitlines())


@pytest.fixture
def facts(capsys):
    def facts(**values):
        with settings(**values):
            assert info.main([]) == 0
        return parse(capsys.readouterr().out)

    return facts


def test_info_shows_the_versions_and_the_settings(monkeypatch):
    monkeypatch.setenv("NUMFUSE_THREADS", "3")
    monkeypatch.setenv("NUMFUSE_CPU_ISA", "baseline")
    facts = parse(output(numfuse("info")))
    assert facts["numfuse"].startswith(f"{nf.__version__}, in ")
    assert facts["NumPy"] == np.__version__
    assert facts["default device"] == _core.settings.device
    assert (facts["threads"], facts["vector instructions"]) == ("3", "baseline")
    assert re.fullmatch(r"scipy-openblas32 [\d.]+", facts["OpenBLAS"])


@needs_gpu
def test_info_lists_the_gpus(facts):
    assert facts()["GPUs"].split("; ") == nf.devices()[1:]


@needs_no_gpu
def test_info_says_why_no_gpu_is_usable(facts):
    with pytest.raises(RuntimeError) as reason:
        nf.device("cuda")
    assert facts()["GPUs"] == str(reason.value)


def test_only_these_commands_start_with_an_unusable_default_device(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMFUSE_DEVICE", "cuda:99")
    monkeypatch.setenv("NUMFUSE_CACHE_DIR", str(tmp_path))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/numfuse").write_text("from numfuse._cli import main\nraise SystemExit(main())")  # As pip's does.
    facts = parse(output(numfuse("info")))
    assert facts["default device"] == "cuda:99"
    assert re.search("cannot use cuda|cuda could not", facts["GPUs"])
    assert output(python(tmp_path / "bin/numfuse", "cache", "clear")) == "removed 0 kernels, 0.00 MB\n"

    (tmp_path / "tool").mkdir()
    (tmp_path / "tool/__init__.py").write_text("import numfuse")
    assert "in check_default_device" in python("-m", "tool", "info", cwd=tmp_path).stderr


def test_info_goes_on_after_a_bad_setting(monkeypatch):
    monkeypatch.setenv("NUMFUSE_CPU_ISA", "mmx")
    facts = parse(output(numfuse("info")))
    assert "unknown instruction set 'mmx'" in facts["vector instructions"]
    assert "cache" in facts


def test_info_tells_of_the_compiler(facts, tmp_path):
    compiler = tmp_path / "my c++"
    assert "is not found" in facts(compiler=str(compiler), cpu_tier="auto")["compiler"]
    compiler.write_text("#!/bin/sh\necho version 1\necho more\n")
    compiler.chmod(0o700)
    assert facts(compiler=str(compiler), cpu_tier="auto")["compiler"] == f"{compiler}: version 1"
    assert "none is used" in facts(compiler=str(compiler), cpu_tier="interpreter")["compiler"]
    compiler.write_text("#!/bin/sh\nexit 3\n")
    assert "exit status 3" in facts(compiler=str(compiler), cpu_tier="auto")["compiler"]


def test_info_says_why_the_cache_is_not_used(facts, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    assert "is set" in facts(cache_dir="")["cache"]
    assert "is not a folder" in facts(cache_dir=str(tmp_path / "file"))["cache"]
    assert "cannot be written" in facts(cache_dir=str(tmp_path / "file/below"))["cache"]
    assert "another user can write" in facts(cache_dir=str(tmp_path / "open"))["cache"]


@needs_compiler
def test_clear_removes_what_the_engine_stored(monkeypatch, facts, tmp_path):
    folder = tmp_path / "cache"
    monkeypatch.setenv("NUMFUSE_CACHE_DIR", str(folder))
    run_python("x = nf.array(np.ones(5000)); nf.eval(x * x + x)", NUMFUSE_CPU_TIER="compiled")
    stored = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    assert len(stored) == 1
    summary = f"1 kernel, {stored[0] / 1e6:.2f} MB"
    assert facts(cache_dir=str(folder))["cache"] == f"{folder}: {summary}"
    assert output(numfuse("cache", "clear")) == f"removed {summary}\n"
    assert not any(path.is_file() for path in folder.rglob("*"))


def test_clear_leaves_all_other_files(tmp_path):
    for name in (ENTRY, "kernels/notes.txt", f"kernels/{ENTRY}.txt", f"kernels/{'1' * 20}/{ENTRY}"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "kernels" / ("2" * 20)).symlink_to(tmp_path / ENTRY)
    others = set(tmp_path.rglob("*"))
    for name in (ENTRY, "draft-12-345"):
        (tmp_path / "kernels" / name).touch()
    with settings(cache_dir=str(tmp_path)):
        assert cache.main(["clear"]) == 0
    assert set(tmp_path.rglob("*")) == others


def test_clear_without_a_cache_touches_nothing(monkeypatch, tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels" / ENTRY).touch()
    monkeypatch.chdir(tmp_path)
    for folder in ("", "missing"):
        with settings(cache_dir=folder):
            assert cache.main(["clear"]) == 0
    assert set(tmp_path.rglob("*")) == {tmp_path / "kernels", tmp_path / "kernels" / ENTRY}


def test_a_script_with_a_commands_name_runs_by_its_path(tmp_path):
    (tmp_path / "info").write_text("print('mine')")
    assert output(numfuse("./info", cwd=tmp_path)) == "mine\n"
