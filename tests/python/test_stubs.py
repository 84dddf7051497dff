"""Type checkers are told of the names that are only made at run time."""

import ast
from pathlib import Path

import pytest

import numfuse as nf
from numfuse import _core, _ufuncs


def stub(name):
    return ast.parse(Path(nf.__file__).with_name(name).read_text()).body


def declared(statements):
    functions = {node.name for node in statements if isinstance(node, ast.FunctionDef)}
    annotated = {node.target.id for node in statements if isinstance(node, ast.AnnAssign)}
    return functions | annotated | {node.targets[0].id for node in statements if isinstance(node, ast.Assign)}


def test_every_ufunc_is_declared():
    assert declared(stub("_ufunc_names.pyi")) == set(_ufuncs.by_name())


@pytest.mark.parametrize("name", ["ndarray", "scalar", "ufunc"])
def test_every_public_attribute_is_declared(name):
    classes = {node.name: declared(node.body) for node in stub("_core.pyi") if isinstance(node, ast.ClassDef)}
    kind = getattr(_core, name)
    known = set().union(*(classes.get(base.__name__, ()) for base in kind.__mro__))
    assert {member for member in dir(kind) if not member.startswith("_")} - known == set()
