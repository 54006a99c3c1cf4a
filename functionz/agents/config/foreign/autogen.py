"""AutoGen: component files of 0.4 and later, Studio's exports, 0.2's workflows, and lists of models."""

from __future__ import annotations

from typing import Any

from functionz.agents.config.document import Document, KeyTable, tables
from functionz.agents.config.findings import Report, Severity
from functionz.agents.config.foreign.fields import (
    check_bound,
    check_temperatures,
    entries,
    is_on,
    text,
    title,
)

_OWN_KEYS = frozenset(
    """code_execution_config component_type config_list groupchat_config human_input_mode is_termination_msg
    llm_config max_consecutive_auto_reply max_round model_capabilities model_client speaker_selection_method
    system_message termination_condition topic_type""".split()  # noqa: SIM905
)
_CLIENTS = ("autogen", "ChatCompletionClient")
_ROUNDS = ("max_round", "max_rounds", "max_turns")
_STOPS = ("is_termination_msg", "termination_condition", "max_consecutive_auto_reply", *_ROUNDS)
_ENDS_BY_ITSELF = ("MagenticOneGroupChat", "GraphFlow")


def recognises(document: Document) -> bool:
    models = entries(document.data)
    if models and all("model" in entry for entry in models):  # an OAI_CONFIG_LIST
        return True
    return any(
        not _OWN_KEYS.isdisjoint(table) or any(word in text(table, "provider") for word in _CLIENTS)
        for _, table in tables(document.data)
    )


def check(document: Document, report: Report) -> None:
    can_stop = any(table.get(key) for _, table in tables(document.data) for key in _STOPS)
    for key, table in tables(document.data):
        kind, settings = _component(table)
        if text(table, "component_type") == "team" or kind.endswith(("GroupChat", "Swarm")):
            _check_team(kind, settings, table.line, report)
        elif key.replace("_", "").startswith("groupchat") or text(table, "type") == "groupchat":
            _check_group_chat(table, can_stop, report)
        elif kind == "AssistantAgent" and "component_type" in table and not settings.get("model_client"):
            message = f"The agent {title(settings, 'name')} has no model_client."
            report.add("L002", settings.line, message, "Give it one.")
        elif kind == "TextMentionTermination":
            _ends_on_text(table.line, report)
        elif kind == "MaxMessageTermination":
            check_bound(settings, "max_messages", report)
        elif kind.startswith(("Mcp", "Http")) or kind.endswith("McpToolAdapter"):
            report.remote(f"a service, through {kind}", table.line)
        if is_on(table, "is_termination_msg"):
            _ends_on_text(table.lines["is_termination_msg"], report)
        if is_on(table, "max_consecutive_auto_reply"):  # 0 is how a proxy is told to stay silent
            check_bound(table, "max_consecutive_auto_reply", report)
            _ends_itself("max_consecutive_auto_reply", table, report)
        if is_on(table, "memory"):
            report.add("L015", table.lines["memory"], "The agent has memory.", "Check where it is stored.")
        if is_on(table, "retrieve_config"):
            fix = "Keep out of them whatever the model may not see."
            report.add("L016", table.lines["retrieve_config"], "The agent retrieves documents.", fix)
    check_temperatures(document, report)


def _component(table: KeyTable) -> tuple[str, KeyTable]:
    """A component's class and its settings, which early releases of 0.4 do not keep under `config`."""
    names = (text(table, key) for key in ("provider", "team_type", "agent_type", "termination_type"))
    settings = table.get("config")
    kind = next(filter(None, names), "").rpartition(".")[2]
    return kind, settings if isinstance(settings, KeyTable) else table


def _check_team(kind: str, team: KeyTable, line: int, report: Report) -> None:
    members = entries(team, "participants")
    if team.get("participants") == []:
        report.add("L006", team.lines["participants"], "The team has no participants.", "Add an agent.")
    if check_bound(team, "max_turns", report):
        _ends_itself("max_turns", team, report)
    elif team.get("termination_condition"):
        _ends_itself("termination_condition", team, report)
    elif members and kind not in _ENDS_BY_ITSELF:
        attended = any(_component(member)[0] == "UserProxyAgent" for member in members)
        message = "The team has neither a termination_condition nor max_turns, so it never stops by itself."
        report.add("L021", line, message, "Add one of them.", Severity.WARN if attended else None)
    names = {text(_component(member)[1], "name") for member in members}
    for _, agent in map(_component, members):
        handoffs: Any = agent.get("handoffs")
        for handoff in handoffs if isinstance(handoffs, list) else ():
            if (target := text(handoff) or text(handoff, "target")) not in {*names, "user"}:
                message = f"{title(agent, 'name')} hands off to {title(target)}, who is not in the team."
                report.add("L020", agent.lines["handoffs"], message, "Add that agent, or remove the handoff.")


def _check_group_chat(chat: KeyTable, can_stop: bool, report: Report) -> None:
    for key in _ROUNDS:
        if check_bound(chat, key, report):
            _ends_itself(key, chat, report)
    if entries(chat, "agents") and not can_stop:
        message = "The group chat states no way to end: it has neither max_round nor is_termination_msg."
        report.add("L021", chat.line, message, "Set max_round.")


def _ends_itself(key: str, table: KeyTable, report: Report) -> None:
    report.add("L004d", table.lines[key], f"AutoGen ends the loop by {key}.", "No terminate tool is needed.")


def _ends_on_text(line: int, report: Report) -> None:
    message = "The chat ends when a message matches some text."
    report.add("L019", line, message, "Keep a bound on rounds too: a model may never say it.")
