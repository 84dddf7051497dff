"""Adds new public names to public_names.txt: `python tests/compatibility/public_names.py`.

It never takes a line out. That is done by hand, and only where each call that worked still does, as when a function
gains an optional parameter. Annotations are left out, since they print differently in each version of NumPy.
"""

import argparse
import ast
import functools
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import onnx.parser

import numfuse as nf
from numfuse import _cli
from numfuse._namespace import COMPUTING_MODULES

LISTING = Path(__file__).with_name("public_names.txt")
ROOT = Path(__file__).parents[2]

# What Python gives a class in some of its versions, or has no use for outside the class.
NOT_OURS = {"__annotate_func__", "__buffer__", "__class__", "__new__", "__release_buffer__", "__replace__"}
READS_VARIABLE = re.compile(r'(?:variable|read_\w+|getenv|environ|environ\.get)[(\[]"(NUMFUSE_\w+)"')


def results():
    """Objects that users are given, though their types have no public name."""
    x = nf.array(np.ones(5000)) + 1
    model = nf.onnx.load(
        onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 17]> m (float x) => (float y) { y = Neg(x) }')
    )
    return {
        "config": nf.config,
        "explain()": nf.explain(x),
        "explain().kernels[]": nf.explain(x).kernels[0],
        "ndarray.flags": x.flags,
        "ndarray.flat": x.flat,
        "onnx.load()": model,
        "onnx.load().inputs[]": model.inputs[0],
    }


@functools.cache
def stubbed_signatures():
    """For the compiled functions that do not know their own."""
    body = ast.parse((ROOT / "python/numfuse/_core.pyi").read_text()).body
    scopes = {"": body} | {f"{node.name}.": node.body for node in body if isinstance(node, ast.ClassDef)}
    signatures = {}
    for prefix, statements in scopes.items():
        for function in (node for node in statements if isinstance(node, ast.FunctionDef)):
            for parameter in (node for node in ast.walk(function.args) if isinstance(node, ast.arg)):
                parameter.annotation = None
            signatures[prefix + function.name] = f"({ast.unparse(function.args)})"
    return signatures


def signature(value):
    if isinstance(value, nf.ufunc):
        return f": ufunc of {value.nin} to {value.nout}"
    if not callable(value) or isinstance(value, type):
        return ""
    if not (inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, type(nf.sum))):
        return stubbed_signatures().get(value.__qualname__, "")
    parameters = inspect.signature(value).parameters.values()
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))


def is_numpys(value):
    """Whether it is NumPy's own object, or only passes the call on to one."""
    inner = inspect.unwrap(getattr(value, "__func__", value))
    homes = type(inner).__module__, getattr(inner, "__module__", None) or ""
    return not any(home.startswith("numfuse") for home in homes)


def members(path, kind):
    for name, member in vars(kind).items():
        if name in ("__init__", "__call__"):
            yield f"{path}.{name}{signature(member)}"
        elif name.endswith("__"):
            yield from [f"{path}.{name}"] if callable(member) and name not in NOT_OURS else []
        elif not name.startswith("_") and not (inspect.isfunction(member) and is_numpys(member)):
            yield f"{path}.{name}{signature(getattr(kind, name))}"


def modules(module=nf):
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from modules(importlib.import_module(f"{module.__name__}.{child.name}"))


def python_names():
    yield from (f"numfuse.{name}" for name in vars(nf) if re.fullmatch("__(array_.*|version)__", name))
    for module in modules():
        yield module.__name__
        has_namesake = module is nf or module.__name__.replace("numfuse", "numpy", 1) in COMPUTING_MODULES
        for name in [name for name in vars(module) if not name.startswith("_")] if has_namesake else module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if not is_numpys(value):
                yield path + signature(value)
                yield from members(path, value) if isinstance(value, type) else []
    yield from members("numfuse.ndarray.sum()", type(nf.ones(1).sum()))
    for path, result in results().items():
        for name in (name for name in dir(result) if not name.startswith("_")):
            yield f"numfuse.{path}.{name}{signature(getattr(result, name))}"


def command_line():
    for command in _cli.commands():
        yield f"$ numfuse {command}"
        for action in importlib.import_module(f"numfuse._cli.{command}")._parser()._actions:
            if not isinstance(action, argparse._HelpAction):
                words = action.option_strings or action.choices or [f"<{action.dest}>"]
                value = " VALUE" if action.option_strings and action.nargs != 0 else ""
                yield from (f"$ numfuse {command} {word}{value}" for word in words)


def variables():
    sources = (path for folder in ("src", "python") for path in (ROOT / folder).rglob("*"))
    texts = (path.read_text() for path in sources if path.suffix in (".cpp", ".h", ".py"))
    return {name for text in texts for name in READS_VARIABLE.findall(text)}


def present():
    return {*python_names(), *command_line(), *variables()}


def listed():
    return set(LISTING.read_text().splitlines())


if __name__ == "__main__":
    LISTING.write_text("".join(f"{line}\n" for line in sorted(listed() | present())))
