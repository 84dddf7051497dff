"""Varies the race's kinds of work in size, shape, layout and dtype, and looks for cases that NumPy does faster.

python cliffs.py [--only rows,layouts] [--threads N] [--all]
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import numfuse as nf

Body = Callable[..., Any]
Case = tuple[str, Body, tuple[int, ...], str, Callable[[Any], Any]]

ELEMENTS = 2**22
clock = time.perf_counter

MAPS: dict[str, Body] = {
    "a * b + a": lambda xp, a, b: a * b + a,
    "where": lambda xp, a, b: xp.where(abs(a) > 3, a - b, b),
}
FOLDS: dict[str, Body] = {
    "sum": lambda xp, a, b, axis: a.sum(axis),
    "max": lambda xp, a, b, axis: a.max(axis),
    "argmin": lambda xp, a, b, axis: (a - b).argmin(axis),
    "distance": lambda xp, a, b, axis: ((a - b) ** 2).sum(axis),
    "centre": lambda xp, a, b, axis: a - a.mean(axis, keepdims=True),
    "cumsum": lambda xp, a, b, axis: (a * b).cumsum(axis),
}
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "Fortran": lambda x: x.copy("F"),
    "unaligned": lambda x: x[1:, 1:],
    "every other column": lambda x: x[:, ::2],
    "every third row": lambda x: x[::3],
    "reversed": lambda x: x[::-1, ::-1],
}


def plain(x: Any) -> Any:
    return x


def work(
    shape: tuple[int, ...], axes: list[Any], dtype: str = "float32", view: Any = plain, note: str = ""
) -> Iterator[Case]:
    label = f"{dtype}{list(shape)} {note}".strip()
    for name, body in MAPS.items():
        yield f"{name}, {label}", body, shape, dtype, view
    for name, fold in FOLDS.items():
        for axis in axes:
            if not (isinstance(axis, tuple) and name in ("argmin", "cumsum")):
                yield (
                    f"{name} over {axis}, {label}",
                    lambda *args, f=fold, axis=axis: f(*args, axis),
                    shape,
                    dtype,
                    view,
                )


def sizes() -> Iterator[Case]:
    for size in (1009, 10_007, 100_003, 1_000_003, 10_000_019, 100_000_007):
        yield from work((size,), [0])


def rows() -> Iterator[Case]:
    for length in (2, 3, 5, 8, 17, 31, 100, 257, 1021, 65_537, 1_000_003):
        yield from work((ELEMENTS // length, length), [0, 1])


def axes() -> Iterator[Case]:
    for shape in ((161, 163, 157), (1201, 1103, 3), (3, 1201, 1103), (1201, 3, 1103), (20_011, 13, 17)):
        yield from work(shape, [0, 1, 2, (0, 1), (0, 2), (1, 2)])


def layouts() -> Iterator[Case]:
    for note, view in LAYOUTS.items():
        yield from work((2039, 2053), [None, 0, 1], view=view, note=note)


def dtypes() -> Iterator[Case]:
    for dtype in ("float16", "float64", "complex64", "complex128", "int8", "uint16", "int32", "int64"):
        yield from work((1021, 2053), [None, 0, 1], dtype)


def least_seconds(call: Callable[[], Any], budget: float) -> float:
    least, calls, end = float("inf"), 1, clock() + budget
    for attempt in range(10**6):
        start = clock()
        for _ in range(calls):
            call()
        least = min(least, (clock() - start) / calls)
        calls = max(1, int(1e-3 / least))
        if attempt > 0 and clock() > end:
            break
    return least


def ratio(case: Case, budget: float, made: dict[Any, Any]) -> float:
    """numfuse's time over NumPy's."""
    _, body, shape, dtype, view = case
    if (shape, dtype, view) not in made:
        made.clear()
        hosts = [np.random.default_rng(seed).integers(0, 8, shape, "int8").astype(dtype) for seed in range(2)]
        made[shape, dtype, view] = [view(x) for x in hosts], [view(nf.array(x)) for x in hosts]
    theirs, ours = made[shape, dtype, view]
    return least_seconds(lambda: nf.eval(body(nf, *ours)), budget) / least_seconds(lambda: body(np, *theirs), budget)


def main() -> None:
    groups = {group.__name__: group for group in (sizes, rows, axes, layouts, dtypes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=lambda names: names.split(","), default=list(groups))
    parser.add_argument("--threads", type=int, default=nf.config.threads)
    parser.add_argument("--seconds", type=float, default=0.05, help="for each library on each case")
    parser.add_argument("--all", action="store_true", help="list every case, not only those over 1.1")
    options = parser.parse_args()
    nf.config.threads = options.threads
    np.seterr(all="ignore")

    print("| group | cases | geometric mean | over 1.1 | worst |\n| --- | ---: | ---: | ---: | ---: |")
    listed = {}
    for name in options.only:
        made: dict[Any, Any] = {}
        ratios = {case[0]: ratio(case, options.seconds, made) for case in groups[name]()}
        slow = {case: value for case, value in ratios.items() if value > 1.1}
        mean, worst = statistics.geometric_mean(ratios.values()), max(ratios.values())
        print(f"| {name} | {len(ratios)} | {mean:.2f} | {len(slow)} | {worst:.2f} |", flush=True)
        listed |= ratios if options.all else slow
    for case, value in sorted(listed.items(), key=lambda item: -item[1]):
        print(f"{value:6.2f}  {case}")


if __name__ == "__main__":
    main()
