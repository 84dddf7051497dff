"""Our chunks on a cluster of two worker processes."""

import importlib
import os
import signal
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from distributed.protocol import deserialize, serialize

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import ON_CPU, ROOT, cpu_only

MEMORY_LIMIT = 400 << 20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Only the chunks count towards the limit: the rest of a process differs too much between devices.
    memory = {"target": 0.15, "spill": False, "pause": False, "terminate": False}
    with (
        dask.config.set({f"distributed.worker.memory.{name}": value for name, value in memory.items()}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=MEMORY_LIMIT,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def ours(function, *args, **kwargs):
    with dask.config.set({"array.backend": "numfuse"}):
        return function(*args, **kwargs)


def test_a_blockwise_task_is_one_kernel_that_runs_on_the_worker(client):
    def start(dask_worker):
        dask_worker.counts = nf.profile().__enter__()

    def stop(dask_worker):
        dask_worker.counts.__exit__(None, None, None)
        pending = nf.explain(*dask_worker.data.values()).kernels
        return [kernel.kind for kernel in dask_worker.counts.kernels], len(pending)

    values = sample((400, 100))
    x = da.from_array(values, (100, 100)).to_backend("numfuse").persist()
    wait(x)
    client.run(start)
    y = da.sqrt(x * x + 1).clip(2, 8).persist()
    wait(y)
    kinds, pending = zip(*client.run(stop).values(), strict=True)
    assert (kinds[0] + kinds[1], pending) == (["map"] * 4, (0, 0))
    assert_same(y.compute(), np.sqrt(values * values + 1).clip(2, 8))


def test_data_larger_than_a_workers_memory(client):
    def peak(dask_worker):
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
        return dask_worker.data.spilled_total.memory, int(status["VmHWM"].split()[0]) << 10

    length, chunk = 56 << 20, 1 << 20
    x = (ours(da.arange, length, chunks=chunk) * 3).persist()
    wait(x)
    got = (x + 1).reshape(-1, 1024).max(axis=1).sum().compute()
    assert_same(got, (np.arange(1023, length, 1024) * 3 + 1).sum())
    spilled, peaks = zip(*client.run(peak).values(), strict=True)
    assert x.nbytes > MEMORY_LIMIT
    assert sum(spilled) > x.nbytes / 2
    assert not ON_CPU or max(peaks) < MEMORY_LIMIT


def test_a_worker_that_is_killed_midway(client, tmp_path):
    def die_once(block, block_id):
        if block_id == (5, 0) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    values = sample((800, 100), "int64")
    x = (da.from_array(values, (100, 100)).to_backend("numfuse") + 1).persist()
    wait(x)
    workers = client.run(os.getpid).values()
    y = (x * 2).map_blocks(die_once, meta=x._meta)
    assert_same((y.T @ x).compute(), ((values + 1) * 2).T @ (values + 1))
    assert int((tmp_path / "killed").read_text()) in workers
    client.wait_for_workers(2)


@cpu_only
def test_a_chunk_is_sent_from_its_memory_and_received_into_its_frame():
    values = sample((100, 200)).T
    (chunk,) = put(values)
    header, frames = serialize(chunk)
    assert np.shares_memory(frames[-1], chunk)
    frames = [bytearray(frame) for frame in frames]
    received = deserialize(header, frames)
    assert np.shares_memory(frames[-1], received)
    result = received * 2 + 1
    assert [kernel.ops for kernel in nf.explain(result).kernels] == [["multiply", "add"]]
    assert_same(result, values * 2 + 1)


def test_a_chunk_that_has_not_left_its_process_keeps_its_own_memory():
    values = sample(5000)
    (chunk,) = put(values)
    assert_same(deserialize(*serialize(chunk)) * 2, values * 2)
    twin = deserialize(*serialize(chunk))
    twin[0] = -1
    assert_same(chunk, values)
    assert_same(deserialize(*serialize(chunk[0])), values[0])


def test_the_benchmark_runs(client, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    chunks = importlib.import_module("chunks")
    chunks.compare(client, chunk_count=2, rows=4, repeats=1)
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:-1]] == list(chunks.PIPELINES)
