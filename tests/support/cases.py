"""Tables of calls, written as text, on inputs that are known by name."""

import ast

import numpy as np
import pytest

from .arrays import sample


def _with_specials(array, values):
    array.flat[1 : 7 * len(values) : 7] = values
    return array


INPUTS = {
    "few": sample(5, "float64"),
    "v": sample(600, "float64") - 3,
    "w": sample(600, "float64", seed=1),
    "long": sample(6000, "float64") - 3,
    "single": sample(6000, "float32", seed=1),
    "half": sample(600, "float16"),
    "m": sample((36, 17), "float64") - 3,
    "image": sample((300, 400), "float32"),
    "square": sample((25, 25), "float32"),
    "cube": sample((8, 9, 10), "float32"),
    "points": sample((200, 3), "float64"),
    "i": sample(600, "int64"),
    "j": sample(90, "int16", seed=1) + 5,
    "ints": sample((36, 17), "int32") - 4,
    "many": sample(6000, "uint8"),
    "mask": sample(600, "bool", seed=2),
    "z": sample(600, "complex128") - 4,
    "zs": sample((6, 17), "complex64"),
    "odd": _with_specials(sample(600, "float64") - 3, [np.nan, np.inf, -np.inf, -0.0, np.nan, 0.0]),
    "holes": _with_specials(sample((36, 17), "float32"), [np.nan] * 20),
    "none": sample((0, 3), "float64"),
}


def case(text):
    """A body for `agree` or `refuse`, and its inputs. The text's last statement is the result."""
    *statements, result = text.split("; ")
    mentioned = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    names = [name for name in INPUTS if name in mentioned]

    def body(xp, *inputs):
        scope = {"xp": xp, "np": np, **dict(zip(names, inputs, strict=True))}
        exec("\n".join(statements), scope)
        return eval(result, scope)

    return body, *(INPUTS[name] for name in names)


def for_cases(table):
    """Runs a test with each line of the table as its `text`."""
    return pytest.mark.parametrize("text", [line.strip() for line in table.strip().splitlines() if line.strip()])
