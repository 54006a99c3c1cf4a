import pytest

from functionz import Functionz


@pytest.fixture
def other(new_database):
    with Functionz(new_database("sqlite", holding="library")) as library:
        yield library
