"""Random numbers that fuse, and are the same on every device. The functions here share one global generator."""

import typing as _typing

import numpy as _np
from numpy.random import SeedSequence as SeedSequence

from .. import _namespace
from ._generator import Generator as Generator, default_rng as default_rng
from ._legacy import GlobalGenerator as _GlobalGenerator

_global = _GlobalGenerator()
globals().update({name: getattr(_global, name) for name in _np.random.__all__ if hasattr(_global, name)})

__getattr__: _typing.Callable[[str], _typing.Any]
__getattr__, __dir__ = _namespace.rest_of_numpy(globals())
