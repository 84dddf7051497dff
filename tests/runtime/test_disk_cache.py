"""Compiled kernels are kept on disk, and nothing that happens there can change a result."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.engine import ON_CPU, needs_compiler, run_python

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


def test_processes_may_fill_the_cache_at_once(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        assert max(pool.map(compiles, [tmp_path] * 3)) > 0
    assert compiles(tmp_path) == 0


def test_the_default_is_the_users_cache_folder(tmp_path):
    assert compiles(None, XDG_CACHE_HOME=tmp_path) > 0
    assert entries(tmp_path / "numfuse")
