"""NumPy's `lib`."""

from .. import _namespace

__getattr__, __dir__ = _namespace.rest_of_numpy(globals())
