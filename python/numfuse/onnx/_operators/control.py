"""Branches and loops. A condition that is on the host costs nothing; any other is a wait."""

import itertools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ... import _core
from .._graph import Closure
from .._ports import read_port
from .._registry import Ints, Known, Tensor, operator, require
from .._values import is_on_host, on_device
from ._common import sliced


@operator("If")
def branch(condition: bool, *, then_branch: Closure, else_branch: Closure) -> tuple[Any, ...]:
    return tuple((then_branch if condition else else_branch)())


def _stacked(body: Closure, first: int, steps: list[list[Tensor]]) -> list[Tensor]:
    """The body's outputs from `first` on, with an axis for the steps."""
    if steps:
        columns = map(list, zip(*steps, strict=True))
        return [np.stack(column if is_on_host(column) else on_device(column)) for column in columns]
    ports = [read_port("", kind) for kind in body.graph.output_types[first:]]
    return [_core.empty([0, *(n if isinstance(n, int) else 0 for n in port.shape or ())], port.dtype) for port in ports]


def _step(body: Closure, inputs: list[Any], carried: int) -> tuple[list[Any], list[Tensor]]:
    results = body(*inputs)
    require(len(results) >= carried, f"the body must give at least {carried} outputs, not {len(results)}")
    return results[:carried], results[carried:]


@operator("Loop")
def loop(count: int | None = None, condition: Known = None, *values: Known, body: Closure) -> tuple[Any, ...]:
    state, steps = [np.array(True) if condition is None else condition, *values], []
    is_counted = condition is None and count is not None
    for number in itertools.count() if count is None else range(count):
        if not is_counted and not state[0].item():
            break
        state, scanned = _step(body, [np.array(number, np.int64), *state], len(state))
        steps.append(scanned)
    return *state[1:], *_stacked(body, len(state), steps)


def _scan(body: Closure, state: list[Any], sources: list[Tensor]) -> tuple[list[Any], list[Tensor]]:
    require(len({len(source) for source in sources}) == 1, "the scanned inputs differ in length")
    steps = []
    for number in range(len(sources[0])):
        state, scanned = _step(body, [*state, *(sliced(source, 0, number) for source in sources)], len(state))
        steps.append(scanned)
    return state, _stacked(body, len(state), steps)


def _scan_batch(body: Closure, lengths: Tensor, state: list[Any], sources: list[Tensor], backward: Ints) -> Any:
    """Opset 8 has a batch axis in front, and pads what a short sequence leaves."""
    require(all(source.ndim >= 2 for source in sources), "a scanned input must have shape (batch, length, ...)")
    batch, most = sources[0].shape[:2]
    rows = []
    for row, length in enumerate([most] * batch if lengths is None else lengths.tolist()):
        cut = [source[row, :length][:: -1 if back else 1] for source, back in zip(sources, backward, strict=True)]
        final, scanned = _scan(body, [sliced(one, 0, row) for one in state], cut)
        rows.append([*final, *(np.pad(one, [(0, most - length), *[(0, 0)] * (one.ndim - 1)]) for one in scanned)])
    return tuple(_stacked(body, 0, rows))


def _each(name: str, values: Ints | None, count: int) -> Ints:
    require(values is None or len(values) == count, f"{name} must have {count} entries, not {values}")
    return values or [0] * count


@operator("Scan")
def scan(*inputs: Tensor, body: Closure, num_scan_inputs: int, opset: int, **options: Ints) -> Any:
    require(0 < num_scan_inputs <= len(inputs), f"there are not {num_scan_inputs} inputs to scan")
    state, sources = list(inputs[:-num_scan_inputs]), list(inputs[-num_scan_inputs:])
    if opset < 9:
        backward = _each("directions", options.get("directions"), len(sources))
        return _scan_batch(body, state[0], state[1:], sources, backward)

    def arranged(side: str, arrays: list[Tensor]) -> Any:
        names = f"scan_{side}_axes", f"scan_{side}_directions"
        axes, directions = (_each(name, options.get(name), len(arrays)) for name in names)
        for array, axis, is_backward in zip(arrays, axes, directions, strict=True):
            yield array, normalize_axis_index(axis, array.ndim), -1 if is_backward else 1

    state, scanned = _scan(body, state, [np.moveaxis(x, axis, 0)[::by] for x, axis, by in arranged("input", sources)])
    return *state, *(np.moveaxis(x[::by], 0, axis) for x, axis, by in arranged("output", scanned))


@operator("SequenceMap")
def map_sequences(*inputs: Known, body: Closure) -> tuple[list[Tensor], ...]:
    require(len({len(one) for one in inputs if isinstance(one, list)}) == 1, "the sequences differ in length")
    rows = [body(*(one[at] if isinstance(one, list) else one for one in inputs)) for at in range(len(inputs[0]))]
    return tuple([row[column] for row in rows] for column in range(len(body.graph.outputs)))
