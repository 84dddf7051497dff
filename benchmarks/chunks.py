"""Times Dask pipelines on NumPy's chunks and on numfuse's, in turns, on one local cluster.

    python chunks.py --workers 2

Each worker is a process with one thread, whose malloc keeps freed memory, as in race.py. The inputs are already in the
workers' memory, and a time runs from building the graph until they hold the result. A cell is the median. A result
that differs from NumPy's ends the run.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import numfuse as nf
from race import KEEP_FREED_MEMORY

COLUMNS = 1024
VARIABLES = "distributed.nanny.pre-spawn-environ"


def haversine(x: da.Array, y: da.Array) -> da.Array:
    half_chord = da.sin((x - 0.7) / 2) ** 2 + 0.76 * da.cos(x) * da.sin((y - 0.2) / 2) ** 2
    return 12742 * da.arcsin(da.sqrt(half_chord))


Pipeline = Callable[[da.Array, da.Array], da.Array]
PIPELINES: dict[str, Pipeline] = {
    "arithmetic": lambda x, y: 2 * x + 3 * y - x * y / (1 + x * x),
    "haversine": haversine,
    "selection": lambda x, y: da.where(x > y, da.exp(-x * y), da.sqrt(x + y)),
    "squared_error": lambda x, y: ((x - y) ** 2).mean(),
    "column_spread": lambda x, y: (x * y + 1).std(axis=0),
    "row_maximum": lambda x, y: abs(x - 2 * y).max(axis=1),
}


def seconds(pipeline: Pipeline, inputs: list[da.Array], client: Client) -> float:
    start = time.perf_counter()
    result = pipeline(*inputs).persist()
    wait(result)
    elapsed = time.perf_counter() - start
    # Dask would hand the next turn a result that it still holds.
    keys = {future.key for future in client.futures_of(result)}
    del result
    while client.run_on_scheduler(lambda dask_scheduler: not keys.isdisjoint(dask_scheduler.tasks)):
        time.sleep(0.01)
    return elapsed


def agree(pipeline: Pipeline, theirs: list[da.Array], ours: list[da.Array]) -> bool:
    is_close = da.map_blocks(np.isclose, pipeline(*ours), pipeline(*theirs), rtol=1e-10, atol=1e-12, dtype=bool)
    return bool(is_close.all().compute())


def compare(client: Client, chunk_count: int, rows: int, repeats: int) -> None:
    # From one draw, so that the chunks that meet in a task lie on one worker.
    pair = da.random.default_rng(0).random((2, chunk_count * rows, COLUMNS), chunks=(2, rows, COLUMNS)).persist()
    theirs = list(dask.persist(*pair))
    ours = list(dask.persist(*(x.to_backend("numfuse") for x in theirs)))
    wait([*theirs, *ours])
    del pair

    print(f"{'ms':16}{'numpy':>10}{'numfuse':>10}{'lead':>8}")
    leads = []
    for name, pipeline in PIPELINES.items():
        if not agree(pipeline, theirs, ours):
            raise SystemExit(f"{name}: the results differ")
        turns = [[seconds(pipeline, inputs, client) for inputs in (theirs, ours)] for _ in range(repeats)]
        their_time, our_time = map(statistics.median, zip(*turns, strict=True))
        leads.append(their_time / our_time)
        print(f"{name:16}{their_time * 1e3:10.0f}{our_time * 1e3:10.0f}{leads[-1]:8.2f}", flush=True)
    print(f"{'geometric mean':36}{statistics.geometric_mean(leads):8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int, default=min(nf.config.threads, 8))
    parser.add_argument("--chunks", type=int, default=1, help="of each input, for each worker")
    parser.add_argument("--megabytes", type=int, default=128, help="in a chunk; this is Dask's default")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    variables = dask.config.get(VARIABLES) | KEEP_FREED_MEMORY | {"NUMFUSE_THREADS": "1"}
    with (
        dask.config.set({VARIABLES: variables, "distributed.scheduler.work-stealing": False}),
        LocalCluster(
            n_workers=options.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        compare(client, options.workers * options.chunks, (options.megabytes << 20) // (8 * COLUMNS), options.repeats)


if __name__ == "__main__":
    main()
