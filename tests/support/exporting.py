"""Builds and runs exported projects, as a user does."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import numfuse as nf

from .commands import output


def call(*command, cwd=None):
    path = os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])  # The CMake that pip installed.
    words = list(map(str, command))
    return subprocess.run(words, cwd=cwd, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False)


def build(project, *options):
    """Any warning fails the build. Gives the folder that was built in."""
    folder = project / "build"
    output(call("cmake", "-S", project, "-B", folder, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror", *options))
    output(call("cmake", "--build", folder))
    return folder


def run(program, inputs, names):
    """The outputs of those names."""
    files = {name: program.parent / f"array{i}.npy" for i, name in enumerate([*inputs, *names])}
    for name, array in inputs.items():
        np.save(files[name], array)
    output(call(program, *(f"{name}={path}" for name, path in files.items())))
    return {name: np.load(files[name]) for name in names}


class Cases:
    """Functions `case(xp, *inputs)` that are exported as one, since each project takes seconds to compile."""

    def __init__(self):
        self.cases = {}

    def add(self, name, function, *inputs, rtol=0.0):
        self.cases[name] = function, inputs, rtol

    def __call__(self, *inputs, rtol=0.0):
        return lambda function: self.add(function.__name__, function, *inputs, rtol=rtol)

    def export(self, folder):
        """With zeros for examples, so that nothing of the inputs can get into the project."""
        examples = {name: [np.zeros_like(one) for one in inputs] for name, (_, inputs, _) in self.cases.items()}

        def cases(x):
            return {name: list(function(nf, *x[name])) for name, (function, _, _) in self.cases.items()}

        return nf.export(cases, (examples,), folder)

    def check(self, program, oracle=np):
        """Compares what the program gives with what the cases do on the oracle's arrays."""
        given, wanted = {}, {}
        for name, (function, inputs, rtol) in self.cases.items():
            given |= {f"x_{name}_{i}": one for i, one in enumerate(inputs)}
            with np.errstate(all="ignore"), nf.device("cpu"):
                results = function(oracle, *map(oracle.array, inputs))
            wanted |= {f"{name}_{i}": (np.asarray(one), rtol) for i, one in enumerate(results)}
        for name, got in run(program, given, wanted).items():
            want, rtol = wanted[name]
            if rtol:
                np.testing.assert_allclose(got, want, rtol, err_msg=name, strict=True)
            else:
                np.testing.assert_array_equal(got, want, name, strict=True)
