"""ONNX models, written in ONNX's own text format."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

import numfuse as nf


def parse(text, opset=21, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(w), name) for name, w in weights.items())
    return model


def load(text, opset=21, **weights):
    return nf.onnx.load(parse(text, opset, **weights))


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)
