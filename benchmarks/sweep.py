"""Times single operations, each read at once, on arrays of 10 to 10^7 elements.

A cell is numfuse's time over NumPy's, so under 1 is faster. Each time is the least of several batches, with the
engines taking turns. Reading is taking the result's first element as a Python number.
"""

from __future__ import annotations

import argparse
import math
import time
import timeit
from typing import Any

import numpy as np

import numfuse as nf

SIZES = [10**power for power in range(1, 8)]
BATCH_SECONDS = 0.004
BATCHES = 5
# OpenBLAS's threads spin for a while after a product of NumPy's, on the cores that numfuse needs.
REST_SECONDS = 0.15

# x and y are vectors of the size, and m and n square matrices of about the size. v is as long as their side.
OPERATIONS = {
    "maps": [
        "x + y",
        "x * 2.0",
        "xp.exp(x)",
        "xp.sin(x)",
        "x < y",
        "xp.where(mask, x, y)",
        "x.astype(xp.float32)",
        "x.copy()",
        "x[::2] + y[::2]",
        "m + v",
        "m.T + n",
        "xp.concatenate((x, y))",
    ],
    "reductions": [
        "x.sum()",
        "x.max()",
        "x.mean()",
        "x.std()",
        "x.argmax()",
        "m.sum(axis=0)",
        "m.sum(axis=1)",
        "m.argmax(axis=1)",
        "x.cumsum()",
    ],
    "indexing": ["x[3]", "x[1:-1]", "x[indices]", "x[mask]", "m[rows]", "m[:, rows]"],
    "products": ["x @ y", "m @ v", "v @ m", "m @ n", "xp.outer(v, v)"],
}


def make_operands(size: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    side = math.isqrt(size)
    return {
        "x": random.random(size),
        "y": random.random(size),
        "m": random.random((side, side)),
        "n": random.random((side, side)),
        "v": random.random(side),
        "mask": random.random(size) < 0.5,
        "indices": random.integers(size, size=size),
        "rows": random.integers(side, size=side),
    }


def compare(expression: str, theirs: dict[str, Any], ours: dict[str, Any]) -> float:
    start = time.perf_counter()
    expected = eval(expression, theirs)
    is_threaded = "@" in expression and time.perf_counter() - start > 2e-5
    np.testing.assert_allclose(nf.asnumpy(eval(expression, ours)), expected, rtol=1e-6)

    statement = f"float(({expression})[{', '.join('0' * expected.ndim)}])" if expected.ndim else f"float({expression})"
    timers = [timeit.Timer(statement, globals=names) for names in (theirs, ours)]
    calls = math.ceil(BATCH_SECONDS / timers[0].timeit(1))
    best = [math.inf, math.inf]
    for _ in range(2 if is_threaded else BATCHES):
        for engine, timer in enumerate(timers):
            best[engine] = min(best[engine], *timer.repeat(2, calls))
            time.sleep(REST_SECONDS if is_threaded and engine == 0 else 0)
    return best[1] / best[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=list(OPERATIONS), default=list(OPERATIONS))
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    arguments = parser.parse_args()

    ratios: dict[str, list[float]] = {line: [] for group in arguments.groups for line in OPERATIONS[group]}
    for size in arguments.sizes:
        operands = make_operands(size)
        ours = {name: nf.array(array) for name, array in operands.items()} | {"xp": nf}
        for expression, row in ratios.items():
            row.append(compare(expression, operands | {"xp": np}, ours))

    print("| operation |", " | ".join(f"{size:,}" for size in arguments.sizes), "|")
    print("| --- |" + " ---: |" * len(arguments.sizes))
    for expression, row in ratios.items():
        print(f"| `{expression.replace('xp.', '')}` |", " | ".join(f"{ratio:.2f}" for ratio in row), "|")
    print(f"\nWorst: {max(map(max, ratios.values())):.2f}")


if __name__ == "__main__":
    main()
