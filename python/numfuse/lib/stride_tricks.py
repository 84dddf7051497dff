"""Views whose elements overlap."""

from .. import _namespace
from .._routines.strides import as_strided as as_strided, sliding_window_view as sliding_window_view

__getattr__, __dir__ = _namespace.rest_of_numpy(globals())
