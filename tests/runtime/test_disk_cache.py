"""Compiled kernels are kept on disk, and nothing that happens there can change a result."""

import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.engine import ON_CPU, cpu_only, needs_compiler, run_python

pytestmark = [needs_compiler] if ON_CPU else []

PROGRAM = """
    x = nf.array(np.arange(5000))
    with nf.profile() as profile:
        total = int((x * x + 7).sum())
    assert total == sum(n * n + 7 for n in range(5000))
    print(profile.compiles)
"""


def compiles(folder, **variables):
    return int(run_python(PROGRAM, NUMFUSE_CPU_TIER="compiled", NUMFUSE_CACHE_DIR=folder, **variables))


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_second_process_compiles_nothing(tmp_path):
    assert compiles(tmp_path / "new" / "cache") > 0
    assert compiles(tmp_path / "new" / "cache") == 0
    assert {stat.S_IMODE(path.parent.stat().st_mode) for path in entries(tmp_path)} == {0o700}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ],
    ids=["emptied", "truncated", "one bit"],
)
def test_a_corrupt_entry_is_compiled_again(tmp_path, damage):
    first = compiles(tmp_path)
    assert entries(tmp_path)
    for path in entries(tmp_path):
        path.write_bytes(damage(path.read_bytes()))
    assert [compiles(tmp_path), compiles(tmp_path)] == [first, 0]


def test_an_unusable_folder_means_memory_only(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file" / "cache") > 0


def test_a_folder_that_others_can_write_to_is_not_trusted(tmp_path):
    first = compiles(tmp_path)
    for path in entries(tmp_path):
        path.parent.chmod(0o777)
    assert compiles(tmp_path) == first > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_someone_elses_folder_is_neither_read_nor_written(tmp_path):
    first = compiles(tmp_path)
    os.chown(tmp_path / "kernels", 12345, -1)
    before = [path.stat().st_ino for path in entries(tmp_path)]
    assert compiles(tmp_path) == first > 0
    assert [path.stat().st_ino for path in entries(tmp_path)] == before


@cpu_only
def test_another_processors_entries_are_not_loaded(tmp_path):
    if run_python("print(nf._core.cpu_isa())") == "baseline":
        pytest.skip("this processor has one instruction set")
    assert compiles(tmp_path) == compiles(tmp_path, NUMFUSE_CPU_ISA="baseline") > 0


def mounted(folder, options, then=":"):
    """The start of a command that runs with a small file system of its own on the folder."""
    script = f'mount -t tmpfs -o mode=700,{options} none "$0" && {then} && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
    if not shutil.which("unshare") or subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not mount a file system")
    return command


@pytest.mark.parametrize(
    ("options", "then"),
    [("size=4k", ":"), ("size=4k", 'head -c 4096 /dev/zero >"$0/x"'), ("ro", ":"), ("noexec", ":")],
    ids=["nearly full", "full", "read-only", "noexec"],
)
@pytest.mark.parametrize("variable", ["NUMFUSE_CACHE_DIR", "TMPDIR"])
def test_a_poor_file_system_changes_no_result(tmp_path, variable, options, then):
    (tmp_path / "poor").mkdir()
    listing = f"import pathlib; print([p.name for p in pathlib.Path({str(tmp_path / 'poor')!r}).rglob('*-*')])"
    variables = {"NUMFUSE_CACHE_DIR": tmp_path / "cache", "NUMFUSE_CPU_TIER": "compiled", variable: tmp_path / "poor"}
    printed = run_python(f"{PROGRAM}\n    {listing}", under=mounted(tmp_path / "poor", options, then), **variables)
    assert printed.splitlines()[-1] == "[]"  # No draft of an entry, and no folder of a compiler's.


def test_processes_may_fill_the_cache_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(compiles, [tmp_path] * 8)) > 0
    assert compiles(tmp_path) == 0


def test_the_default_is_the_users_cache_folder(tmp_path):
    assert compiles(None, XDG_CACHE_HOME=tmp_path) > 0
    assert entries(tmp_path / "numfuse")
