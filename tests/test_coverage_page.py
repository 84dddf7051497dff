"""docs/coverage.md says what is native today."""

import re
import runpy
import types

from support.engine import ROOT

script = types.SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "write_coverage.py")))


def test_the_page_is_up_to_date():
    """For the names that it lists, since those of NumPy change with its version."""
    page = script.PAGE.read_text()
    sections = (re.findall(r"`([\w.]+)`", text) for text in page.split("\n## ")[1:])
    names = {section: set(listed) for section, *listed in sections}
    assert page == script.render(names), "run `python docs/write_coverage.py`"
    for section, listed in names.items():
        assert [name for name in script.functions_of(section) - listed if script.is_native(section, name)] == []


def test_native_functions_are_told_from_borrowed_ones():
    assert [script.is_native("numpy", name) for name in ("add", "pad", "busday_count", "isdtype")] == [1, 1, 0, 0]
