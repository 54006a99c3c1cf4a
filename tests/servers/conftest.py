import sys

import pytest

from functionz.core.blocking import block


@pytest.fixture(autouse=True)
def no_connection_is_left_open():
    yield
    if connections := sys.modules.get("functionz.agents.remote.mcp_connections"):
        block(connections.close())
