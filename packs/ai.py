"""BabyAGI's AI functions, on the library's model and its search. No prompt grows with the library."""

from __future__ import annotations

from typing import Any

from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import InputError, UnusableReply
from functionz.core.messages import Message, Request, Sampling, user
from functionz.core.prompts import prompt
from functionz.core.records import BodyKind
from functionz.core.term import Ref, resolved
from functionz.core.text import shorten
from functionz.model.calls import ask_model
from functionz.model.structured import ask_json
from functionz.registry import shapes
from functionz.registry.natives import native
from functionz.registry.ports import library_of
from functionz.runtime.turn.growth import find_functions
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile

_CANDIDATES = 8
_CODE_CHARS = 6000
_DESCRIPTION_CHARS = 300
_OBSERVATION_CHARS = 8000
_ROLES = ("user", "assistant", "system")


@native(repeatable=True)
async def gpt_call(ctx: Context, prompt: str) -> str:
    """Ask the library's model, and give its reply as text."""
    return (await ask_model(ctx, Request([user(prompt)]))).text


@native(repeatable=True)
async def description_writer(ctx: Context, function_code: str) -> str:
    """Have the model say in a sentence what some Python code does."""
    return await _describe(ctx, function_code)


@native(repeatable=True)
async def generate_missing_descriptions(ctx: Context) -> list[str]:
    """Have the model describe each stored function that has no description. Gives their names."""
    registry = library_of(ctx).host.registry
    described = []
    for record in await in_thread(registry.all, builtin=False):
        if record.kind is BodyKind.CODE and not record.description.strip():
            async with ctx.span(record.name, op="describe", input=record.name) as step:
                description = await _describe(step, ctx.host.masker(record.ref)(record.definition.body))
            await in_thread(registry.describe, f"{record.name}@{record.version}", description)
            described.append(record.name)
    return described


@native(repeatable=True)
def embed_input(ctx: Context, input_text: str) -> list[float]:
    """The embedding of a text, from the model that search uses."""
    return library_of(ctx).host.index.embed(ctx.run.mask(input_text), ctx.emit)


@native(guarded=False, repeatable=True)
async def find_similar_function(ctx: Context, description: str, top_n: int = 3) -> list[str]:
    """The names of the stored functions that best match a description, best first."""
    return await find_functions(ctx, description, top_n)


@native(repeatable=True)
async def choose_function(ctx: Context, prompt: str) -> dict[str, Any]:
    """Have the model pick the stored function that suits a request.

    Gives the `functions` that it was shown, and its `choice`: a name, or None.
    """
    names = await find_functions(ctx, prompt, _CANDIDATES)
    functions = [await in_thread(shapes.function_named, library_of(ctx).host, name) for name in names]
    functions = [shape and shapes.masked(library_of(ctx).host, shape) for shape in functions]
    return {"functions": ctx.run.mask(functions), "choice": await _choose(ctx, prompt, names)}


@native(repeatable=True)
async def chat_with_functions(ctx: Context, chat_history: Any, available_function_names: Any) -> Any:
    """Give the model's next reply in a chat, letting it call some stored functions.

    Args:
        chat_history: Objects with a role and a message.
        available_function_names: A list of names, or text with commas between them.
    """
    names = available_function_names or []
    if isinstance(names, str):
        names = [name.strip() for name in names.split(",") if name.strip()]
    if not isinstance(names, (list, tuple)) or not all(isinstance(name, str) for name in names):
        raise InputError("available_function_names must be a list of names.")
    if not isinstance(chat_history, (list, tuple)) or not chat_history:
        raise InputError("chat_history must be a list of at least one message.")
    tools = [resolved(Ref(name), ctx) for name in dict.fromkeys(names)]
    profile = TurnProfile(tools=tools, observation_chars=_OBSERVATION_CHARS)
    return (await take_turn(ctx, list(map(_message, chat_history)), profile)).answer()


async def _describe(ctx: Context, code: str) -> str:
    asked = user(prompt("describe_code", code=shorten(code, _CODE_CHARS)))
    reply = await ask_model(ctx, Request([asked], sampling=Sampling(temperature=0)))
    if not (description := " ".join(reply.text.split())):
        raise UnusableReply("The model wrote no description.", hint="Try again, or use a stronger model.")
    return shorten(description, _DESCRIPTION_CHARS)


async def _choose(ctx: Context, request: str, names: list[str]) -> str | None:
    if not names:
        return None
    descriptions = (" ".join(ctx.resolve(name).signature().description.split()) for name in names)
    listing = "\n".join(
        f"- {name}: {shorten(text, _DESCRIPTION_CHARS)}"
        for name, text in zip(names, descriptions, strict=True)
    )
    schema = {"type": "object", "properties": {"choice": {"enum": [*names, None]}}, "required": ["choice"]}
    asked = user(prompt("choose_function", functions=listing, request=request))
    choice: str | None = (await ask_json(ctx, [asked], schema, sampling=Sampling(temperature=0)))["choice"]
    return choice


def _message(item: Any) -> Message:
    fields = item if isinstance(item, dict) else {}
    role, text = fields.get("role"), fields.get("message", fields.get("content"))
    if role not in _ROLES or not isinstance(text, str):
        raise InputError(
            f"{shorten(repr(item), 80)} is not a chat message.",
            hint='Write {"role": "user", "message": "Hello"}. The other roles are assistant and system.',
        )
    return {"role": role, "content": text}
