"""Times long programs at one and at ten times their size. The time for a step and the memory should stay the same.

Each cell has a process of its own. Memory is the growth of its peak resident size.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numfuse as nf


def unread_operations(count: int) -> None:
    x = nf.arange(1000.0)
    for _ in range(count // 2):
        x = x * 0.5 + 1
    nf.eval(x)


def sum_of_operands(count: int) -> None:
    nf.eval(sum([nf.full(1000, n) for n in range(count)]))


def join_of_operands(count: int) -> None:
    x = nf.arange(1000.0)
    nf.eval(nf.concatenate([(x + n)[:10] for n in range(count)]))


def results_at_once(count: int) -> None:
    x = nf.arange(1000.0)
    nf.eval([(x + n).max() for n in range(count)])


def changing_shapes(count: int) -> None:
    x = nf.arange(6000.0)
    for step in range(count):
        rows, columns = 20 + step % 53, 30 + step % 47
        table = x[step % 101 :][: rows * columns].reshape(rows, columns)
        float((table * step + table[0]).sum(axis=step % 2).max())


PROGRAMS: dict[Callable[[int], None], int] = {
    unread_operations: 1_000_000,
    sum_of_operands: 10_000,
    join_of_operands: 10_000,
    results_at_once: 10_000,
    changing_shapes: 100_000,
}


def measure(program: Callable[[int], None], count: int) -> str:
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    program(count)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds / count * 1e6:.2f} | {(after - before) / 1e3:.0f}"


def main() -> None:
    print("| program | steps | µs a step | MB | µs a step, at ten times | MB |\n| --- |" + " ---: |" * 5)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for program, count in PROGRAMS.items():
            cells = " | ".join(pool.map(measure, [program] * 2, [count, 10 * count]))
            print(f"| {program.__name__} | {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
