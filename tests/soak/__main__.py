"""Runs the long checks. The exit status is 1 if any found a fault."""

import argparse
import os
import sys

from . import accuracy, fuzzers, random_programs

PARTS = {"programs": random_programs, "accuracy": accuracy, "fuzz": fuzzers}


def main():
    parser = argparse.ArgumentParser(prog="python -m soak", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, part in PARTS.items():
        command = commands.add_parser(name, help=part.__doc__.splitlines()[0], description=part.__doc__)
        command.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at once")
        command.set_defaults(run=part.run)
        part.add_arguments(command)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    return 0 if options.run(options) else 1


if __name__ == "__main__":
    sys.exit(main())
