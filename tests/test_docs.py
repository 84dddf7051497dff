"""The manual's Python samples run, and its links lead somewhere."""

import functools
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.anchors import anchors_plugin

from support.commands import output, python
from support.engine import ROOT, has_gpu

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
NEEDS_GPU = "# Needs a GPU.\n"  # As a sample's first line. Without a GPU, such a sample is only compiled.

# Headings get the anchors that GitHub gives them.
MARKDOWN = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=6)


@functools.cache
def nodes(page):
    return list(SyntaxTreeNode(MARKDOWN.parse(page.read_text())).walk())


def samples(page):
    return [node for node in nodes(page) if node.type == "fence" and node.info in ("python", "py")]


def program(samples):
    """Each keeps the line numbers that it has in its page, for tracebacks."""
    source = ""
    for sample in samples:
        source += "\n" * (sample.map[0] + 1 - source.count("\n")) + sample.content
    return source


def links(page):
    """The file and the anchor of each link or picture that stays within the project."""
    addresses = (node.attrs.get("href") or node.attrs["src"] for node in nodes(page) if node.type in ("link", "image"))
    local = (parts for parts in map(urlsplit, addresses) if not parts.scheme)
    return [((page.parent / unquote(parts.path)).resolve() if parts.path else page, parts.fragment) for parts in local]


def anchors(page):
    return {node.attrs["id"] for node in nodes(page) if node.type == "heading"}


def for_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@for_pages([page for page in PAGES if samples(page)])
def test_the_samples_run(page, tmp_path):
    """Those of a page run in order, as one script."""
    compile(program(samples(page)), page, "exec")
    runnable = [sample for sample in samples(page) if has_gpu() or not sample.content.startswith(NEEDS_GPU)]
    (tmp_path / "page.py").write_text(program(runnable))
    output(python("page.py", cwd=tmp_path))


@for_pages(PAGES)
def test_the_links_resolve(page):
    broken = [
        (file, anchor) for file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {README} - {file for file, _ in links(README)} == set()
