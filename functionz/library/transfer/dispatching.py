"""Running the tool calls of a model that the user's own program talks to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from functionz.core.context import Context
from functionz.core.errors import InputError
from functionz.core.messages import Message, ToolCall
from functionz.core.term import Term
from functionz.library import Functionz, default_library
from functionz.library.transfer.frameworks import tool_definition
from functionz.model.markup_calls import call_with
from functionz.runtime.terms.fields import assign
from functionz.runtime.turn.profile import TurnProfile
from functionz.runtime.turn.toolbox import Toolbox


@dataclass(frozen=True, init=False)
class ToolDispatcher(Term):
    """Offers these records to a Chat Completions model, and runs no others.

    Send `tools` with the request. Call the dispatcher with the reply's message, the SDK's or a dict, and it
    gives a `tool` message for each call. A wrong name, wrong arguments or a failure is that message's text.
    """

    names: tuple[str, ...]

    def __init__(self, names: str | Iterable[str], library: Functionz | None = None) -> None:
        assign(self, names=(names,) if isinstance(names, str) else tuple(names))
        self.bound_to(library or default_library())
        self._profile()  # an unknown name is the program's mistake, so it is raised, and now

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The request's `tools`, from the versions that are active now."""
        return list(map(tool_definition, Toolbox(Context(self.own_library)).offer(self._profile())))

    def span_data(self, x: Any) -> dict[str, Any]:
        return super().span_data(_as_data(x))

    async def apply(self, x: Any, ctx: Context) -> list[Message]:
        calls, toolbox = _calls(_as_data(x)), Toolbox(ctx)
        toolbox.offer(self._profile())
        return [
            {"role": "tool", "tool_call_id": call.id, "content": (await toolbox.use(call, str(at))).text}
            for at, call in enumerate(calls)
        ]

    def _profile(self) -> TurnProfile:
        host = cast("Functionz", self.own_library).host
        return TurnProfile(tools=[host.resolve(name) for name in self.names])


def _as_data(message: Any) -> Any:
    return message.model_dump(exclude_none=True) if hasattr(message, "model_dump") else message


def _calls(message: Any) -> list[ToolCall]:
    """A call that is not of a function, such as a custom tool's, has no name that was offered."""
    is_message = isinstance(message, Mapping) and ("tool_calls" in message or "role" in message)
    calls = message.get("tool_calls") or [] if is_message else None
    if not (isinstance(calls, list) and all(isinstance(call, Mapping) and "id" in call for call in calls)):
        raise InputError(
            "A dispatcher takes the model's message, in which each of the tool_calls has an id.",
            hint="Give it response.choices[0].message.",
        )
    functions = [call.get("function") or {} for call in calls]
    return [
        call_with(str(function.get("name", "")), function.get("arguments"), call["id"])
        for call, function in zip(calls, functions, strict=True)
    ]
