"""The checks that take too long for CI: `PYTHONPATH=tests python -m soak --help`."""
