import pytest

from functionz import Context


@pytest.fixture
def ctx(fz):
    return Context(fz)
