import pytest

from functionz.core.context import Caller, Context
from functionz.core.grants import Grants
from functionz.core.term import Args


@pytest.fixture
def holding(fz):
    """Calls as a client that holds just these grants: `holding("host:x")("http_get", url)`."""

    def client(*grants):
        def call(name, /, *args, **kwargs):
            ctx = Context(fz, caller=Caller("client", Grants.of(grants)))
            return fz.host.resolve(name)(Args(args, kwargs), ctx)

        return call

    return client
