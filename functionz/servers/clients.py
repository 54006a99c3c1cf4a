"""What a remote client may do, and the context in which its requests run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from functionz.agents.config.memory import ConversationId
from functionz.agents.remote.addresses import sendable
from functionz.core.context import Caller, Context
from functionz.core.errors import ConfigError, FunctionzError, explain
from functionz.core.events import Sink
from functionz.core.gate import Confirm
from functionz.core.grants import Grants
from functionz.core.schemas import checked_arguments
from functionz.core.term import ONE_INPUT, Args, Term
from functionz.library import Functionz

REMEDY = "The library's owner can allow it by starting the server with --grant {grant}"


@dataclass(frozen=True)
class Clients:
    """The clients of one server. Where nobody is there to ask, whatever is not granted is refused.

    Args:
        grants: What the owner lends to every request, and so also to any code that a client sends.
    """

    library: Functionz
    name: str
    grants: Grants = Grants()

    def __post_init__(self) -> None:
        if secrets := self.grants.targets("secret"):
            raise ConfigError(
                f"A server cannot lend the secret {secrets[0]}, since a client's code could then read it.",
                hint=f"Grant it to one function of yours: functionz grant NAME secret:{secrets[0]}",
            )

    def context(
        self,
        conversation: str,
        published: Iterable[str] = (),
        sinks: Iterable[Sink] = (),
        confirm: Confirm | None = None,
    ) -> Context:
        """For one request. To publish a record is to allow calling it."""
        caller = Caller(self.name, Grants.of({"call": published}), REMEDY, kind="remote")
        memory = [ConversationId(f"{self.name}:{conversation}")]
        return Context(
            self.library,
            caller=caller,
            grants=self.grants,
            confirm=confirm,
            sinks=sinks,
            environment=memory,
            trace=False,
        )

    def shown(self, value: Any) -> Any:
        """`value` as JSON data, without the library's secrets."""
        return sendable(self.library.host.masker()(value))

    def failure(self, error: Exception) -> str:
        """Why a request failed. Where stored code raised, a client can mend it only with the traceback."""
        traceback = error.context.get("traceback") if isinstance(error, FunctionzError) else ""
        return str(self.shown(f"{explain(error)}\n\n{traceback or ''}".strip()))


def checked_call(term: Term, arguments: Mapping[str, Any]) -> Args:
    """A client's arguments as a call of `term`, or `InvalidArguments`."""
    signature = term.signature()
    if signature.parameters == ONE_INPUT and set(arguments) == {"input"}:  # which need not be text
        return Args(kwargs=arguments)
    return Args(kwargs=checked_arguments(arguments, signature))
