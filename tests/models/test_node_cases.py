"""ONNX's own tests of its operators. They take seconds to generate, so they are not listed when tests are collected."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import defs, numpy_helper

import numfuse as nf
from support.node_cases import all_cases, failure, in_numfuse, is_in_scope, is_known_failure

SHARES = 8
DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"


@pytest.mark.parametrize("share", range(SHARES))
def test_the_node_cases_pass(share, fallbacks):
    cases = [case for case in all_cases()[share::SHARES] if is_in_scope(case) and not is_known_failure(case)]
    assert len(cases) > 200
    assert {case.name: why for case in cases if (why := failure(case, in_numfuse))} == {}
    assert not fallbacks


def test_every_operator_is_there_in_every_opset_but_those_of_strings():
    lacking = set()
    for schema in defs.get_all_schemas_with_history():
        opset = max(schema.since_version, 7)
        if schema.domain == "" and defs.get_schema(schema.name, opset).since_version == schema.since_version:
            node = onnx.helper.make_node(schema.name, [], [])
            graph = onnx.helper.make_graph([node], "g", [], [onnx.helper.make_empty_tensor_value_info("y")])
            with pytest.raises((NotImplementedError, ValueError)) as refusal:
                nf.onnx.load(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)]))
            lacking |= {schema.name} if refusal.type is NotImplementedError else set()
    assert lacking == {"RegexFullMatch", "StringConcat", "StringNormalizer", "StringSplit"}


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet"])
def test_whole_architectures_of_opset_9(name):
    model = nf.onnx.load(DATA / "light" / f"light_{name}.onnx")
    (port,), size = model.inputs, 3 * 224 * 224
    (got,) = model.run({port.name: (np.arange(size) / size).astype("float32").reshape(port.shape)}).values()
    want = numpy_helper.to_array(onnx.load_tensor(DATA / "light" / f"light_{name}_output_0.pb"))
    np.testing.assert_allclose(got.get(), want, rtol=1e-3, strict=True)
