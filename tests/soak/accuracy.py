"""Measures the error of each real math function, in units in the last place.

It tries every float16, every float32 for the polynomials that numfuse defines, and samples of the rest.
"""

import json
from concurrent.futures import ThreadPoolExecutor

import numfuse as nf
from ops.errors import DTYPES, FUNCTIONS, LIMIT, worst_error

from . import workers


def add_arguments(parser):
    parser.add_argument("--stride", type=int, default=1, help="try only one in so many of the inputs")
    parser.add_argument("--only", nargs="+", default=list(FUNCTIONS), choices=FUNCTIONS, metavar="FUNCTION")
    parser.add_argument("--isa", nargs="+", choices=workers.ISAS, help="by default, all that the processor has")


def work(names, stride):
    nf.config.threads = 1
    for name in names:
        print(json.dumps([name, *(worst_error(name, dtype, stride) for dtype in DTYPES)]))


def run(options):
    def measure(isa):
        with workers.start(work, options.only, options.stride, isa=isa) as worker:
            errors = []
            for name, *results in map(json.loads, worker.stdout):
                cells = (f"{error:6.2f} at {where:26}" if where else f"{'-':>6}{'':30}" for error, where in results)
                print(f"{isa:9}{name:15}{''.join(cells)}".rstrip())
                errors += [error for error, _ in results]
        return worker.returncode == 0 and max(errors) <= LIMIT

    print(f"{'':26}{''.join(f'{dtype:36}' for dtype in DTYPES)}".rstrip())
    with ThreadPoolExecutor(options.jobs) as pool:
        return all(list(pool.map(measure, workers.instruction_sets(options.isa))))
