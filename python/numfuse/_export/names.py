"""Turns users' names into ones that are safe in C++, in CMake and in paths. Nothing else of a name is ever written."""

import re
import unicodedata
from collections.abc import Iterable

_LONGEST = 48

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
    public register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq"""
# Identifiers are in lower case, as few macros are.
_MACROS = """complex errno h_errno i386 linux math_errhandling mips pixel sched_priority sparc stderr stdin stdout sun
    unix vector"""
_MACRO_FAMILIES = re.compile(r"(sa|si|sigev)_|st_[acm]time$")
_NAMESPACES = "kernels models numfuse op std"
_RESERVED = frozenset(f"{_KEYWORDS} {_MACROS} {_NAMESPACES}".split())

# What make, Ninja and CMake have in a build folder, where the program goes too.
_TAKEN_IN_BUILDS = """all clean cmake_check_build_system cmake_force cmakefiles default_target depend edit_cache
    gnumakefile help install makefile package preinstall rebuild_cache src test"""


def _words(name: str, pattern: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "_".join(re.findall(pattern, unaccented))[:_LONGEST].strip("_-")


def identifier(name: str, fallback: str) -> str:
    """`fallback` stands for a name with no letters, and goes in front of one that cannot stand alone."""
    word = _words(name, "[A-Za-z0-9]+").lower()
    if word[:1].isalpha() and word not in _RESERVED and not _MACRO_FAMILIES.match(word):
        return word
    return f"{fallback}_{word}" if word else fallback


def program_name(name: str) -> str:
    word = _words(name, "[A-Za-z0-9-]+") or "model"
    return f"model_{word}" if word.lower() in _TAKEN_IN_BUILDS.split() else word


def distinct(words: Iterable[str]) -> list[str]:
    """The first of equal words stays as it is, and the others get numbers."""
    words = list(words)
    taken, counts, result = set(words), dict.fromkeys(words, 0), []
    for word in words:
        counts[word] += 1
        while counts[word] > 1 and f"{word}_{counts[word]}" in taken:
            counts[word] += 1
        result.append(word if counts[word] == 1 else f"{word}_{counts[word]}")
        taken.add(result[-1])
    return result


def string_literal(text: str) -> str:
    """C++ for the text's UTF-8. All but plain characters are octal escapes, which end by themselves."""
    escaped = re.sub(rb"[^\w .:-]", lambda found: b"\\%03o" % found[0][0], text.encode(errors="backslashreplace"))
    return f'"{escaped.decode()}"'
