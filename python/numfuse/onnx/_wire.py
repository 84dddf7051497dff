"""Parses a model but for its large weights, which stay in the file until each is read straight into its array.

Protobuf's own parser would hold them all twice. So they are cut out first, which takes only the framing of the format.
"""

import mmap
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto

_LEAST_CUT = 4096
_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


class Span(NamedTuple):
    start: int
    stop: int


def _read_varint(data: mmap.mmap, start: int, stop: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : min(start + 10, stop)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise DecodeError("a number is cut short")


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _fields(data: mmap.mmap, message: Span) -> Iterator[tuple[int, Span, Span]]:
    """Each field's tag, all of the field, and its payload."""
    start = message.start
    while start < message.stop:
        tag, payload = _read_varint(data, start, message.stop)
        if tag & 7 == _VARINT:
            stop = _read_varint(data, payload, message.stop)[1]
        elif tag & 7 == _DELIMITED:
            length, payload = _read_varint(data, payload, message.stop)
            stop = payload + length
        elif tag & 7 in _FIXED_BYTES:
            stop = payload + _FIXED_BYTES[tag & 7]
        else:
            raise DecodeError("a field is of no known kind")
        if stop > message.stop:
            raise DecodeError("a field is cut short")
        yield tag, Span(start, stop), Span(payload, stop)
        start = stop


def _rewritten(data: mmap.mmap, message: Span, number: int, rewrite: Callable[[Span], bytes]) -> bytes:
    pieces = []
    for tag, whole, payload in _fields(data, message):
        if tag == number << 3 | _DELIMITED:
            new = rewrite(payload)
            pieces += [_varint(tag), _varint(len(new)), new]
        else:
            pieces.append(data[whole.start : whole.stop])
    return b"".join(pieces)


def read_model(file: IO[bytes]) -> tuple[ModelProto, list[Span | None]]:
    """The model, and for each initializer of its main graph, where its data lies in the file if it was cut out."""
    spans: list[Span | None] = []

    def raw_data(payload: Span) -> bytes:
        spans[-1] = payload if payload.stop - payload.start >= _LEAST_CUT else None
        return b"" if spans[-1] else data[payload.start : payload.stop]

    def tensor(payload: Span) -> bytes:
        spans.append(None)
        return _rewritten(data, payload, TensorProto.RAW_DATA_FIELD_NUMBER, raw_data)

    def graph(payload: Span) -> bytes:
        return _rewritten(data, payload, GraphProto.INITIALIZER_FIELD_NUMBER, tensor)

    if not file.read(1):
        raise DecodeError("it is empty")
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return ModelProto.FromString(_rewritten(data, Span(0, len(data)), ModelProto.GRAPH_FIELD_NUMBER, graph)), spans
