"""Public names and signatures, the command line's flags and the variables stay as they are listed."""

import pytest

from compatibility import public_names
from support.engine import ROOT


@pytest.fixture(scope="module")
def present():
    return public_names.present()


def test_no_public_name_has_gone_or_changed(present):
    assert sorted(public_names.listed() - present) == []


def test_new_public_names_are_listed(present):
    assert sorted(present - public_names.listed()) == [], "run `python tests/compatibility/public_names.py`"


def test_every_variable_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in public_names.variables() if f"`{name}`" not in page] == []
