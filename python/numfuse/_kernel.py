"""Elementwise functions that users write in C++."""

from typing import Any

from . import _core
from ._core import ndarray


class kernel:
    """An elementwise function of one to three real arrays, which fuses with the work around it on any device.

    `parameters` are names, separated by commas. `code` is a C++ expression of them, or statements that `return`. The
    arguments are broadcast and promoted to one dtype, whose C++ type is `T`, and the result has it too.

        elu = nf.kernel("x, alpha", "x > 0 ? x : alpha * expm1(x)", name="elu")
    """

    __module__ = "numfuse"
    __slots__ = ("_definition", "_op")

    def __init__(self, parameters: str, code: str, *, name: str = "kernel") -> None:
        if not all(isinstance(text, str) for text in (parameters, code, name)):
            raise TypeError("a kernel's parameters, code and name are strings, as in kernel('x, y', 'x * y + 1')")
        names = [each.strip() for each in parameters.split(",")]
        if not all(each.isascii() and each.isidentifier() for each in names) or len({"T", *names}) <= len(names):
            raise ValueError(f"a kernel's parameters are distinct names, other than T, with commas; not {parameters!r}")
        self._definition = parameters, code, name
        self._op = _core.define_op(name, names, code)

    def __call__(self, *arguments: Any) -> ndarray:
        return self._op.apply(*arguments)

    def __repr__(self) -> str:
        return "kernel({!r}, {!r}, name={!r})".format(*self._definition)

    def __getstate__(self) -> tuple[str, str, str]:
        return self._definition

    def __setstate__(self, definition: tuple[str, str, str]) -> None:
        parameters, code, name = definition
        kernel.__init__(self, parameters, code, name=name)
