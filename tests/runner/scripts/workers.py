"""Work in other processes, which import this file again unless they are forked."""

import multiprocessing
import sys

import numpy as np


def work(seed):
    x = np.random.default_rng(seed).random(1000)
    return type(x * 2).__module__, np.sort(x * 2)[:2]


if __name__ == "__main__":
    assert (np.arange(1e5) * 2).max() > 0
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        modules, results = zip(*pool.map(work, range(2)), strict=True)
        print(np.stack(results), pool.map(np.sum, [np.ones(3)]))
    print(*set(modules), file=sys.stderr)
