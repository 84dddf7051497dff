"""Mutates ONNX files, and compares the reader that cuts out their weights with protobuf's own parser."""

import os
import random
from unittest import mock

import numpy as np
from google.protobuf.message import DecodeError
from onnx import ModelProto, helper, numpy_helper

from numfuse.onnx import _wire

# Tags of a graph, an initializer and raw data; of each kind of field; and numbers at the ends of their ranges.
WORDS = [
    b"\x3a",
    b"\x2a",
    b"\x4a",
    *(bytes([0x78 | kind]) for kind in range(8)),
    b"\x00",
    b"\x80\x00",
    b"\xff" * 9 + b"\x01",
]


def _seeds():
    tensors = [numpy_helper.from_array(np.arange(count, dtype="int16"), f"t{count}") for count in (0, 2, 9, 70)]
    graphs = [helper.make_graph([], "", [], [], tensors[first:stop]) for first, stop in ((0, 4), (2, 3), (1, 3))]
    return [helper.make_model(graph).SerializeToString() for graph in graphs]


def _mutated(data, rng):
    """Often within a field whose length is then put right, or few mutants would get past the outermost message."""
    try:
        fields = [*_wire._fields(data, _wire.Span(0, len(data)))]
    except DecodeError:
        fields = []
    if fields and rng.random() < 0.8:
        tag, whole, payload = rng.choices(fields, [whole.stop - whole.start for _, whole, _ in fields])[0]
        field = data[whole.start : whole.stop]
        if tag & 7 == 2:
            inner = _mutated(data[payload.start : payload.stop], rng)
            field = rng.choice([b"", b"", field]) + _wire._varint(tag) + _wire._varint(len(inner)) + inner
        return data[: whole.start] + field * rng.choice([1, 1, 1, 1, 0, 2]) + data[whole.stop :]
    start = rng.choice([0, len(data), rng.randint(0, len(data))])
    new = b"".join(rng.choice([*WORDS, rng.randbytes(1), rng.randbytes(4)]) for _ in range(rng.randint(0, 3)))
    return data[:start] + new + data[start + rng.choice([0, 0, 1, 2, len(data)]) :]


def _ours(data, file):
    """The model with its weights put back, or the error."""
    file.seek(0)
    file.truncate()
    file.write(data)
    file.seek(0)
    try:
        model, spans = _wire.read_model(file)
    except DecodeError as error:
        return error
    for tensor, span in zip(model.graph.initializer, spans, strict=True):
        if span:
            tensor.raw_data = data[span.start : span.stop]
    return model


def compare(data, file):
    """Whether it is a model."""
    ours = _ours(data, file)
    try:
        theirs = ModelProto.FromString(data)
    except DecodeError:
        assert isinstance(ours, DecodeError), f"{data!r} is read, though protobuf refuses it"
        return False
    if isinstance(ours, DecodeError):  # ONNX has none of protobuf's obsolete groups.
        assert str(ours) in ("it is empty", "a field is of no known kind"), f"{data!r} is refused: {ours}"
        return False
    assert ours.SerializeToString() == theirs.SerializeToString(), f"{data!r} is read differently"
    return True


def fuzz(seed):
    """Tries inputs without end, and says of each whether it was a model."""
    rng, seeds = random.Random(seed), _seeds()
    with os.fdopen(os.memfd_create("model"), "r+b") as file, mock.patch.object(_wire, "_LEAST_CUT", 8):
        while True:
            data = rng.choice(seeds)
            for _ in range(rng.randint(1, 4)):
                data = _mutated(data, rng)
            yield compare(data, file)
