import pytest

from tests.builder.replies import GOOD, REQUEST


@pytest.fixture(autouse=True)
def quick(home, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")


@pytest.fixture
def solved(fz, model):
    """The library after one request."""
    model.add("code", GOOD)
    return fz.ask(REQUEST)
