"""What the user's code gets for NumPy's classes."""

import abc
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from .. import _core
from .._attributes import Flat
from .._host import map_nested, view_for_numpy
from .calls import adopting

_IS_BASE_TYPE = 1 << 10


class StandIn(abc.ABCMeta):
    """The type of a class that passes for each of its `_kinds`. Its subclasses derive from the last, NumPy's."""

    _kinds: tuple[type, ...]

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any], **options: Any) -> Any:
        if "_kinds" in members and not any(isinstance(base, StandIn) for base in bases):
            return super().__new__(cls, name, bases, members)
        bases = tuple(base._kinds[-1] if isinstance(base, StandIn) else base for base in bases)
        return type(name, bases, members, **options)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls._kinds)

    def __subclasscheck__(cls, kind: type) -> bool:
        return kind is cls or issubclass(kind, cls._kinds)

    def __eq__(cls, other: object) -> bool:
        return other is cls or any(other is kind for kind in cls._kinds)

    def __hash__(cls) -> int:
        return hash(cls._kinds[-1])

    def __repr__(cls) -> str:
        return repr(cls._kinds[-1])


def stand_in(*kinds: type, **members: Any) -> type:
    """Derives from NumPy's class where that is allowed, and otherwise only offers its attributes."""
    numpys = kinds[-1]
    can_derive = numpys.__flags__ & _IS_BASE_TYPE
    inherited = {} if can_derive else {name: value for name, value in vars(numpys).items() if name[0] != "_"}
    members = {**inherited, **members, "_kinds": kinds, "__doc__": numpys.__doc__}
    return cast(type, StandIn(numpys.__name__, (numpys,) if can_derive else (), members))


def _ndarray() -> type:
    """It has instances of its own only through `x.view(np.ndarray)`, and they act as plain arrays."""

    def new(cls: type, *args: Any, **kwargs: Any) -> Any:
        return np.ndarray.__new__(np.ndarray if cls is made else cls, *args, **kwargs)

    def as_plain(method: Callable[..., Any]) -> Callable[..., Any]:
        # Subclasses come here too, by calling `np.ndarray.__repr__(self)`.
        return lambda self, *args: method(np.asarray(self) if type(self) is made else self, *args)

    plain = {name: as_plain(getattr(np.ndarray, name)) for name in ("__array_wrap__", "__reduce__", "__repr__")}
    made = stand_in(_core.ndarray, np.ndarray, __new__=adopting(new), **plain)
    return made


def _nditer(_: type, op: Any, *args: Any, **kwargs: Any) -> Any:
    return np.nditer(map_nested(view_for_numpy, op), *args, **kwargs)


class _Indexer:
    """`mgrid`, `r_` and their kin."""

    def __init__(self, numpys: Any) -> None:
        self.__doc__ = numpys.__doc__
        self._numpys = numpys

    __getitem__ = adopting(lambda self, key: self._numpys[map_nested(view_for_numpy, key)])


class _Archive(np.lib.npyio.NpzFile):
    __getitem__ = adopting(np.lib.npyio.NpzFile.__getitem__)


def _load(*args: Any, **kwargs: Any) -> Any:
    loaded = np.load(*args, **kwargs)
    if type(loaded) is np.lib.npyio.NpzFile:
        loaded.__class__ = _Archive
    return loaded


def replacements() -> dict[str, Any]:
    """By their names in `numpy`."""
    _load.__name__, _load.__doc__ = "load", np.load.__doc__
    return {
        "flatiter": stand_in(Flat, np.flatiter),
        "load": adopting(_load),
        "ndarray": _ndarray(),
        "nditer": stand_in(np.nditer, __new__=_nditer),
        "ufunc": stand_in(_core.ufunc, np.ufunc),
        "vectorize": stand_in(np.vectorize, __call__=adopting(np.vectorize.__call__)),
        **{name: _Indexer(getattr(np, name)) for name in ("c_", "mgrid", "ogrid", "r_")},
    }


def _generator(numpys: type) -> type:
    """A real generator, so that libraries accept it, which gives the user's code our arrays."""
    methods = {name: value for name, value in vars(numpys).items() if name[0] != "_" and callable(value)}
    return stand_in(numpys, **{name: adopting(method) for name, method in methods.items()})


def random_replacements() -> dict[str, Any]:
    """By their names in `numpy.random`."""
    generator = _generator(np.random.Generator)

    def default_rng(seed: Any = None) -> Any:
        numpys = np.random.default_rng(view_for_numpy(seed))
        return numpys if numpys is seed else generator(numpys.bit_generator)

    default_rng.__doc__ = np.random.default_rng.__doc__
    return {"Generator": generator, "RandomState": _generator(np.random.RandomState), "default_rng": default_rng}
