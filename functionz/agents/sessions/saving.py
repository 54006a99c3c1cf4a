"""A session's history and state, into the library and back."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from functionz.core import limits, values
from functionz.core.context import Context
from functionz.core.errors import InputError, NotFound, did_you_mean
from functionz.core.messages import Message, masked
from functionz.core.ports import Library

if TYPE_CHECKING:
    from functionz.storage.conversations import ConversationStore


def save(ctx: Context, name: str, history: list[Message], state: Any, based_on: int | None) -> int:
    """Returns the new revision. Secrets in the history are masked, as they were for the model."""
    data = _data_of(state)
    back = _data_of(_restored(values.loads(values.dumps(data)), state))
    if changed := [key for key in data if back[key] != data[key]]:
        raise InputError(
            f"The state's {changed[0]} would not come back as it is, so nothing was saved.",
            hint="Make the state a dataclass that gives this field's type, or keep only plain data in it.",
        )
    _, messages = masked(history, ctx.mask)
    with _store(ctx, writing=True) as store:
        return store.save(_checked(name), messages, data, based_on)


def load(ctx: Context, name: str, like: Any, *, missing_ok: bool) -> tuple[list[Message], Any, int] | None:
    """The history, the state in the type of `like`, and the revision."""
    with _store(ctx) as store:
        if (saved := store.get(_checked(name))) is not None:
            return saved.history, _restored(saved.state, like), saved.revision
        if missing_ok:
            return None
        hint = did_you_mean(name, store.names()) or "To start it if it is new, pass missing_ok=True."
    raise NotFound(f"There is no saved conversation {name!r}.", hint=hint)


def saved_conversations(library: Library | None = None) -> list[str]:
    """Their names, the most recently saved first."""
    with _store(Context(library)) as store:
        return store.names()


def delete_conversation(name: str, library: Library | None = None) -> bool:
    """Whether there was one. The runs that it made stay in the log."""
    with _store(Context(library), writing=True) as store:
        return store.delete(_checked(name))


@contextmanager
def _store(ctx: Context, *, writing: bool = False) -> Iterator[ConversationStore]:
    from functionz.registry.ports import library_of
    from functionz.storage.conversations import ConversationStore

    database = library_of(ctx).host.database
    with database.write() if writing else database.read() as connection:
        yield ConversationStore(connection)


def _checked(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A conversation needs a name, not {name!r:.80}.")
    limits.check("The conversation's name", len(name), limits.NAME_CHARS, "characters")
    return name


def _data_of(state: Any) -> dict[str, Any]:
    if is_dataclass(state):
        return {field.name: getattr(state, field.name) for field in fields(state)}
    if isinstance(state, Mapping):
        return dict(state)
    if hasattr(state, "__dict__"):
        return dict(vars(state))
    raise InputError(f"A state of type {type(state).__name__} cannot be saved.", hint="Use a dataclass.")


def _restored(data: dict[str, Any], like: Any) -> Any:
    """Fields that `data` lacks keep their value in `like`, so a state can gain fields over time."""
    kind, merged = type(like), {**_data_of(like), **data}
    if isinstance(like, Mapping):
        return merged
    if not is_dataclass(like) and not hasattr(like, "__pydantic_fields__"):
        state = copy.copy(like)
        vars(state).update(data)
        return state
    from pydantic import PydanticUserError, TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_python(merged, by_name=True)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(f"The conversation's state does not fit {kind.__name__}: {problem}.") from error
    except PydanticUserError as error:
        raise InputError(
            f"{kind.__name__} has a field whose type cannot be rebuilt from data.",
            hint="Keep connections and the like in the environment, not the state.",
        ) from error
