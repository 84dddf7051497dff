"""The public C++ names and signatures are those of cpp_names.txt. To add one, run this file as a program."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
LISTING = Path(__file__).with_name("cpp_names.txt")
SCOPE = re.compile(r"(namespace|class|struct) ([\w:]+)( : [\w: ]+)?")
FIELD = re.compile(r"[\w:]+(<.*>)? \w+( = .*)?")


@dataclass
class Scope:
    name: str
    is_struct: bool
    is_public: bool
    fields: int = 0


def pieces(header):
    """Each declaration without its body, each label, each head of a scope with its brace, and each closing brace."""
    code = " ".join(re.sub(r"//.*|^#.*|\[\[nodiscard\]\]", "", header, flags=re.MULTILINE).split())
    start, depth, body = 0, 0, None
    for token in re.finditer(r"[(){};]|\b(?:public|private):|(?<=\)) : ", code):
        text, mark = code[start : token.start()].strip(), token.group()
        if depth == 0 and (mark in (";", "}", "public:", "private:") or (mark == "{" and SCOPE.fullmatch(text))):
            yield text + mark.strip(";")
            start = token.end()
        elif mark == " : " and depth == 0:  # A constructor's initialisers.
            body = token.start()
        elif mark in "({":
            if depth == 0 and mark == "{" and body is None and re.search(r"\)( const)?( noexcept)?$", text):
                body = None if re.search(r"requires ?\([^()]*\)$", text) else token.start()
            depth += 1
        elif mark in ")}":
            depth -= 1
            if depth == 0 and mark == "}" and body is not None and not code.startswith((",", " {"), token.end()):
                yield code[start:body].strip()
                start, body = token.end(), None


def declarations(header):
    """A line for each that is public. A struct's fields are numbered, since initialisers depend on their order."""
    scopes = []
    for piece in filter(None, pieces(header)):
        path = "::".join(scope.name for scope in scopes)
        is_seen = all(scope.is_public for scope in scopes) and "detail" not in path
        if piece == "}":
            scopes.pop()
        elif piece in ("public:", "private:"):
            scopes[-1].is_public = piece == "public:"
        elif head := SCOPE.fullmatch(piece.removesuffix("{")):
            if is_seen and piece.endswith("{") and head[1] != "namespace":
                yield f"{path}: {head[0]}"
            scopes += [Scope(head[2], head[1] == "struct", head[1] != "class")] * piece.endswith("{")
        elif is_seen:
            is_field = scopes[-1].is_struct and FIELD.fullmatch(piece) is not None
            scopes[-1].fields += is_field
            yield f"{path}: {f'{scopes[-1].fields}. ' * is_field}{piece}"


def public_api():
    with tempfile.TemporaryDirectory() as folder:
        ufuncs = Path(folder) / "ufuncs.h"
        variables = f"-Dop_table={ROOT / 'src/ops/table.inc'}", f"-Dufuncs_header={ufuncs}"
        subprocess.run(["cmake", *variables, "-P", ROOT / "cmake/ufuncs.cmake"], check=True)
        headers = [*sorted((ROOT / "include/numfuse").glob("*.h")), ufuncs]
        return [line for header in headers for line in declarations(header.read_text())]


def test_nothing_has_gone_or_changed():
    assert sorted(set(LISTING.read_text().splitlines()) - set(public_api())) == []


def test_all_that_is_public_is_listed():
    assert sorted(set(public_api()) - set(LISTING.read_text().splitlines())) == []


def test_the_listing_has_signatures_and_nothing_private():
    header = """
        namespace a {
        namespace detail { void hidden(); }
        class B : public C {
          public:
            B(int x = {}) : x_{x}, y_(x) {}  // A comment.
            int f() const { if (x_) { return 1; } return 0; }
          private:
            int x_;
        };
        struct D { int first = 1; int second; };
        }
    """
    assert list(declarations(header)) == [
        "a: class B : public C",
        "a::B: B(int x = {})",
        "a::B: int f() const",
        "a: struct D",
        "a::D: 1. int first = 1",
        "a::D: 2. int second",
    ]


if __name__ == "__main__":
    listed = LISTING.read_text().splitlines()
    LISTING.write_text("".join(f"{line}\n" for line in dict.fromkeys([*listed, *public_api()])))
