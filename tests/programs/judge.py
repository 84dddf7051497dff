"""Runs a program on NumPy, unfused and fused, and compares the three.

NumPy and unfused numfuse run in step. Where a line may round differently, its result is held to an error bound and
then copied into NumPy's run, so that every other line is compared to the bit however much rounding came before it.
"""

import contextlib
import dataclasses
import logging
import re
import warnings

import numpy as np
from numpy.lib.stride_tricks import as_strided

import numfuse as nf
from numfuse import _composing, _core
from support.arrays import assert_nowhere, assert_same_kind, differing_bits
from support.engine import settings

from .blocks import in_blocks
from .expressions import Rejected
from .oracle import numpy
from .program import ERRORS, Scope, Step, data
from .rounding import assert_accurate


class Failure(Exception):
    """`program` has the lines that matter, ready to print."""

    def __init__(self, program, fused, step, arguments, error):
        stage = "fused differs from unfused" if fused else "unfused differs from NumPy"
        super().__init__(f"{stage} at `{step.code}` with {arguments}:\n{type(error).__name__}: {error}")
        self.program, self.fused, self.kind = program, fused, type(error)


def _shows_nan_bits(scope):
    """Whether some memory holds a NaN, whose bits are unspecified, and is also seen as another dtype."""
    families = {}
    for array in scope.arrays().values():
        owner = array
        while getattr(owner, "base", None) is not None:
            owner = owner.base
        families.setdefault(id(owner), [owner]).append(array)
    mixed = [family for family in families.values() if len({array.real.dtype for array in family}) > 1]
    return any(np.isnan(array).any() for family in mixed for array in family)


def _error_of(scope, code):
    try:
        scope.run(code)
    except ERRORS as error:
        return next(kind for kind in ERRORS if isinstance(error, kind))
    return None


def _assert_same_bits(got, want):
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"got {got.dtype}{got.shape}, want {want.shape}"
    if got.tobytes() != want.tobytes():
        assert_nowhere(differing_bits(got, want), got, want)


def _assert_same_memory(step, ours, theirs):
    """A new array is a view of the same operands as NumPy's, and may be written if that may."""
    got, want = ours[step.result], theirs[step.result]
    if want.size == 0 and got.flags.writeable and not want.flags.writeable:
        theirs[step.result] = want = want.copy()  # NumPy's `tile` spares itself the copy of nothing.
    assert got.flags.writeable == want.flags.writeable, f"writeable is {got.flags.writeable}"
    for name in set(re.findall(r"\bv\d+\b", step.code)) - {step.result}:
        shares = nf.may_share_memory(got, ours[name])
        assert shares == np.may_share_memory(want, theirs[name]), f"sharing with {name} is {shares}"


def _compare_result(step, ours, theirs):
    got, want, call = ours[step.result], theirs[step.result], None if step.raises else step.inexact
    if step.result[0] == "h":
        _assert_same_bits(got, want)
        return
    values = got.get()
    if call and call.own_layout and want.ndim:
        assert (got.shape, got.dtype) == (want.shape, want.dtype), f"got {got.dtype}{got.shape}, want {want.shape}"
        theirs[step.result] = np.empty_like(values)
    assert_same_kind(got, theirs[step.result])
    if isinstance(want, np.ndarray) and step.code.startswith(f"{step.result} = "):
        _assert_same_memory(step, ours, theirs)
    if isinstance(want, np.ndarray) and theirs[step.result].strides != got.strides:
        # They differ only along axes that are never stepped along, but NumPy lets even those order a later result.
        theirs[step.result] = as_strided(theirs[step.result], strides=got.strides)
    if call is None:
        _assert_same_bits(values, np.asarray(want))
        return
    assert_accurate(call, theirs, values, np.asarray(want))
    if not isinstance(want, np.ndarray):
        theirs[step.result] = values[()]
    elif theirs[step.result].flags.writeable:
        theirs[step.result][...] = values


class _Unspecified(Exception):
    pass


def _run_beside_numpy(program, arguments):
    """Gives each step that ran, with the values that it saw."""
    got, want, trace, reinterprets = [], [], [], False
    ours = Scope(nf, arguments, see=lambda array: got.append(nf.asnumpy(array)))
    theirs = Scope(numpy, arguments, see=lambda array: want.append(np.array(array)))
    for position, step in enumerate(program.steps):
        is_new = step.result not in theirs
        try:
            error = _error_of(theirs, step.numpy_code or step.code)
        except NameError:  # the line that defined it failed, or has been cut
            if is_new:
                theirs.pop(step.result, None)
            continue
        except (Rejected, MemoryError):  # a line that was written for the first sizes may outgrow the second
            raise _Unspecified(position) from None
        reinterprets = reinterprets or ".view('" in step.code
        if reinterprets and _shows_nan_bits(theirs):
            raise _Unspecified(position)
        step = step if error is None else dataclasses.replace(step, raises=True)
        trace.append((step, None))
        try:
            if error is None:
                ours.run(step.code)
            else:
                assert (raised := _error_of(ours, step.code)) is error, f"raised {raised}, want {error}"
            if step.result in theirs:
                _compare_result(step, ours, theirs)
            if want:
                trace[-1] = (step, got.pop())
                _assert_same_bits(trace[-1][1], want.pop())
        except Exception as fault:
            steps = [step for step, _ in trace] + [Step(f"see({step.result})")] * (step.result in theirs)
            shown = dataclasses.replace(program, steps=tuple(steps))
            raise Failure(shown, False, step, arguments, fault) from fault
    return trace


def _run_fused(program, scope, arguments, trace, before_running):
    seen = []

    def see(array):
        before_running(array)
        seen.append(nf.asnumpy(array))

    def start(*arrays):
        before_running(*arrays)
        nf.eval(*arrays)

    scope.restart(arguments, see=see, start=start)
    for step, want in trace:
        try:
            if step.raises:
                assert _error_of(scope, step.code), "it raised nothing"
            else:
                scope.run(step.code)
            if want is not None:
                _assert_same_bits(seen.pop(), want)
        except Exception as fault:
            raising = {step.code for step, _ in trace if step.raises}
            steps = tuple(dataclasses.replace(step, raises=step.code in raising) for step in program.steps)
            raise Failure(dataclasses.replace(program, steps=steps), True, step, arguments, fault) from fault


def _rehearse(scope, arguments, trace):
    """Runs the steps on other data, so that their fused functions have recordings to replay."""
    scope.restart(arguments, data=lambda shape, dtype, seed, *rest: data(shape, dtype, seed + 1, *rest))
    for step, _ in trace:
        with contextlib.suppress(NameError, *ERRORS):
            scope.run(step.code)


def _specified_trace(program, arguments):
    while True:
        try:
            return _run_beside_numpy(program, arguments)
        except _Unspecified as unspecified:
            (position,) = unspecified.args
            program = dataclasses.replace(program, steps=program.steps[:position] + program.steps[position + 1 :])


@contextlib.contextmanager
def configured(setup):
    tiny_size = 16 if setup.plans_small_arrays else _core.settings.tiny_size
    logger, cpu = logging.getLogger("numfuse"), _composing._CPU
    logger.disabled, _composing._CPU = True, None if setup.composes else cpu
    try:
        with (
            settings(lazy=True, cpu_tier=setup.tier, threads=setup.threads, tiny_size=tiny_size),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        logger.disabled, _composing._CPU = False, cpu


def judge(program, compile_for_cuda=False):
    """Raises a `Failure` if anything differs. The unfused run is interpreted on one thread, whatever the other is.

    A decorated program goes through `nf.fuse`, with the same functions for all of its arguments.
    """
    scope = Scope(nf, program.runs[0])
    before_running = _core.compile_for_cuda if compile_for_cuda else lambda *arrays: None
    with configured(program.setup):
        for arguments in program.runs:
            with settings(lazy=False, cpu_tier="interpreter", threads=1):
                trace = _specified_trace(program, arguments)
            if program.setup.decorated:
                trace = list(in_blocks(trace))
                _rehearse(scope, arguments, trace)
            _run_fused(program, scope, arguments, trace, before_running)
