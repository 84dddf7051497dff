"""Runs Python, with or without the runner, as a user does."""

import os
import subprocess
import sys
from pathlib import Path

import numfuse as nf


def python(*arguments, cwd=None, path=None):
    """`path` is one more folder to import from."""
    folders = Path(nf.__file__).parents[1], path, os.environ.get("PYTHONPATH")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(folder) for folder in folders if folder)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=3600, check=False)


def numfuse(*arguments, **options):
    return python("-m", "numfuse", *arguments, **options)


def output(process):
    assert process.returncode == 0, f"exit status {process.returncode}\n{process.stdout}{process.stderr}"
    return process.stdout
