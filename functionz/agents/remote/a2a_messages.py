"""Values, cards and tasks as A2A spells them, and back. Our client and our server share it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from a2a import types
from a2a.helpers.proto_helpers import new_data_part
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from google.protobuf.json_format import MessageToDict

from functionz.agents.remote.a2a_facts import A2ATask, Card, CardSkill
from functionz.agents.remote.addresses import sendable
from functionz.core.schemas import json_or

_JSON = "application/json"
_MODES = ["text/plain", _JSON]
_EXACT = 2**53


def text_part(text: str) -> types.Part:
    return types.Part(text=sendable(text))


def result_part(value: Any) -> types.Part:
    """A data part would make every number a float and shuffle keys, so a result travels as JSON text."""
    if isinstance(data := sendable(value), str):
        return types.Part(text=data)
    # 0.3 has no media type on a text part, but keeps its metadata.
    return types.Part(
        text=json.dumps(data, ensure_ascii=False), media_type=_JSON, metadata={"mediaType": _JSON}
    )


def input_part(value: Any) -> types.Part:
    """Arguments go as data, which other agents expect, unless that would round an integer."""
    if isinstance(data := sendable(value), dict):
        with suppress(OverflowError, ValueError):
            if _part_value(part := new_data_part(data)) == data:
                return part
    return result_part(data)


def value_of(parts: Iterable[types.Part]) -> Any:
    """Text is joined. Several parts of other kinds give a list."""
    found = list(map(_part_value, parts))
    if all(isinstance(item, str) for item in found):
        return "\n".join(found)
    return found[0] if len(found) == 1 else found


def _part_value(part: types.Part) -> Any:
    if part.HasField("data"):
        return _with_integers(MessageToDict(part.data))
    if not part.HasField("text"):
        return MessageToDict(part)  # a file: its URL is passed on, never fetched
    if _JSON in (part.media_type, MessageToDict(part.metadata).get("mediaType")):
        return json_or(part.text, part.text)
    return part.text


def _with_integers(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_integers(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_with_integers, data))
    return int(data) if isinstance(data, float) and data.is_integer() and abs(data) <= _EXACT else data


def task_of(task: types.Task) -> A2ATask:
    state = types.TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()
    said, parts = task.status.message.parts, [part for item in task.artifacts for part in _joined(item.parts)]
    result = value_of(parts or said) if parts or state == "completed" else None
    return A2ATask(
        task.id, state, result, "\n".join(part.text for part in said if part.text), task.context_id
    )


def advance(task: types.Task, update: types.StreamResponse) -> None:
    """Apply one event of a stream to `task`."""
    if update.HasField("task"):
        task.CopyFrom(update.task)
    elif update.HasField("message"):  # an agent may answer at once, without making a task
        task.status.CopyFrom(
            types.TaskStatus(state=types.TaskState.TASK_STATE_COMPLETED, message=update.message)
        )
        task.context_id = update.message.context_id
    elif update.HasField("status_update"):
        task.id, task.context_id = update.status_update.task_id, update.status_update.context_id
        task.status.CopyFrom(update.status_update.status)
    elif update.HasField("artifact_update"):
        _add_artifact(task, update.artifact_update)


def _add_artifact(task: types.Task, update: types.TaskArtifactUpdateEvent) -> None:
    new = update.artifact
    old = next((item for item in task.artifacts if item.artifact_id == new.artifact_id), None)
    if old is None:
        task.artifacts.append(new)
    elif not update.append:
        old.CopyFrom(new)
    else:
        old.parts.extend(new.parts)


def _joined(chunks: Iterable[types.Part]) -> Iterator[types.Part]:
    """An artifact's parts, with text that was streamed in pieces made whole."""
    for is_text, group in groupby(chunks, lambda part: part.HasField("text")):
        parts = list(group)
        yield from [text_part("".join(part.text for part in parts))] if is_text and parts[1:] else parts


def card_message(card: Card) -> types.AgentCard:
    bearer = types.SecurityScheme(http_auth_security_scheme=types.HTTPAuthSecurityScheme(scheme="bearer"))
    required = types.SecurityRequirement(schemes={"bearer": types.StringList()})
    return types.AgentCard(
        name=card.name,
        description=sendable(card.description or card.name),
        version=card.version,
        supported_interfaces=[
            types.AgentInterface(url=card.url, protocol_binding="JSONRPC", protocol_version=version)
            for version in ("1.0", "0.3")
        ],
        capabilities=types.AgentCapabilities(streaming=card.streaming),
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        security_schemes={"bearer": bearer} if card.needs_token else {},
        security_requirements=[required] if card.needs_token else [],
        skills=[
            types.AgentSkill(
                id=skill.id,
                name=skill.id,
                description=sendable(skill.description or skill.id),
                tags=skill.tags or [skill.id],  # the protocol requires both
                examples=sendable(skill.examples),
            )
            for skill in card.skills
        ],
    )


def card_json(card: Card) -> dict[str, Any]:
    return agent_card_to_dict(card_message(card))


def card_of(card: types.AgentCard) -> Card:
    return Card(
        card.name,
        card.description,
        next((interface.url for interface in card.supported_interfaces), ""),
        card.version,
        tuple(
            CardSkill(item.id, item.description, tuple(item.tags), tuple(item.examples))
            for item in card.skills
        ),
        card.capabilities.streaming,
        bool(card.security_requirements),
    )
