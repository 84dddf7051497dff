"""The names that a piece of code can look things up by."""

import dis
import functools
import itertools
from types import CodeType
from typing import NamedTuple

_GLOBALS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS", "STORE_GLOBAL", "DELETE_GLOBAL"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR", "DELETE_ATTR", "IMPORT_FROM"}
_LOADS = {"LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"}


class Names(NamedTuple):
    globals: frozenset[str]
    attributes: frozenset[str]
    imports: frozenset[str]
    read: frozenset[str]  # Those, and the closure's, that are used for more than `name.append(...)`.


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Of the code, and of the functions that it defines."""
    found = Names(*[set() for _ in Names._fields])._asdict()  # type: ignore[arg-type]
    instructions = [one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG"]
    for one, after in itertools.pairwise(instructions):
        if one.opname in _GLOBALS:
            found["globals"].add(one.argval)
        elif one.opname in _ATTRIBUTES:
            found["attributes"].add(one.argval)
        elif one.opname == "IMPORT_NAME":
            found["imports"].add(one.argval)
        elif one.opname == "MATCH_CLASS":
            found["attributes"].add("__dict__")
        compares = after.opname == "CONTAINS_OP" or (after.opname == "COMPARE_OP" and after.argval in ("==", "!="))
        if compares and one.opname != "LOAD_CONST":
            found["attributes"].add("__eq__")
        appends = one.opname in _LOADS and after.opname in _ATTRIBUTES and after.argval == "append"
        if one.opname in _GLOBALS | _ATTRIBUTES | {"LOAD_DEREF", "LOAD_FROM_DICT_OR_DEREF"} and not appends:
            found["read"].add(one.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            for field, names in names_in(constant)._asdict().items():
                found[field] |= names
    return Names(**{field: frozenset(names) for field, names in found.items()})
