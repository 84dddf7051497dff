import pytest

from numfuse import _composing


@pytest.fixture(params=["as_chosen", "composed"])
def route(request, monkeypatch):
    """Where the CPU would use NumPy's routine, also runs the composition that a GPU gets."""
    if request.param == "composed":
        monkeypatch.setattr(_composing, "_CPU", None)
