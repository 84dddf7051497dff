"""ONNX's operators as array functions, and whole models."""

try:
    import onnx as _onnx  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "onnx":
        raise
    raise ModuleNotFoundError("numfuse.onnx needs the onnx package: pip install 'numfuse[onnx]'", name="onnx") from None

from . import _operators, backend  # noqa: F401
from ._call import op
from ._model import Model, load

__all__ = ["Model", "backend", "load", "op"]
