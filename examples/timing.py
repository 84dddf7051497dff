"""Runs one function on NumPy's arrays and on numfuse's, and prints a table of the times."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import numfuse as nf


def _timed(call: Callable[[], NDArray[Any]]) -> tuple[NDArray[Any], str]:
    """The result, and the times of the first call and of the best one, as columns."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 5):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, f"{times[0] * 1e3:12.0f}{min(times) * 1e3:12.0f}"


def _run_on(device: nf.device, function: Callable[..., Any], arrays: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    return nf.asnumpy(function(*(nf.array(array, device=device) for array in arrays)))


def compare(function: Callable[..., Any], *arrays: NDArray[Any]) -> NDArray[Any]:
    """Gives numfuse's result. Its times include the copies to the device and back."""
    print(f"{'':20}{'first (ms)':>12}{'best (ms)':>12}{'kernels':>10}{'largest difference':>22}")
    want, times = _timed(partial(function, *arrays))
    print(f"{'NumPy':20}{times}")
    for device in nf.devices()[:2]:
        result, times = _timed(partial(_run_on, device, function, arrays))
        with nf.profile() as profile:
            _run_on(device, function, arrays)
        print(f"{f'numfuse on {device}':20}{times}{len(profile.kernels):10}{np.abs(result - want).max():22.2g}")
    return result
