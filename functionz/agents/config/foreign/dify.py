"""Dify: an exported app, whether a workflow, a chat or an agent."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from functionz.agents.config.document import Document, KeyTable, tables
from functionz.agents.config.findings import Report, Severity
from functionz.agents.config.foreign.fields import (
    at,
    check_bound,
    check_temperatures,
    entries,
    is_on,
    number,
    text,
    title,
)

_ASK_A_MODEL = ("llm", "question-classifier", "parameter-extractor")
_KEEP_OUT = "Keep out of it whatever the model may not see."


def recognises(document: Document) -> bool:
    data = document.data
    exported = text(data, "kind") in ("app", "rag_pipeline") or text(data, "app", "mode")
    return bool(exported or at(data, "workflow", "graph"))


def check(document: Document, report: Report) -> None:
    if isinstance(graph := at(document.data, "workflow", "graph"), KeyTable):
        _check_graph(graph, report)
    if isinstance(settings := at(document.data, "model_config"), KeyTable):
        _check_app(settings, report)
    check_temperatures(document, report)


def _check_app(settings: KeyTable, report: Report) -> None:
    _check_model("The app", settings, None, report)
    if not text(settings, "pre_prompt") and text(settings, "prompt_type") != "advanced":
        line = settings.lines.get("pre_prompt", settings.line)
        report.add("L001", line, "The app has no prompt.", "Say what it is to do.", Severity.WARN)
    if is_on(settings, "agent_mode", "enabled"):
        agent = settings["agent_mode"]
        _ends_itself(agent.line, report)
        if not check_bound(agent, "max_iteration", report):
            report.add("L017", agent.line, "max_iteration is left to Dify.", "Set it to suit the task.")
        if not agent.get("tools"):
            report.add("L011", agent.line, "The agent has no tool to act with.", "Give it one.")
    if at(settings, "dataset_configs", "datasets", "datasets"):
        report.add("L016", settings.lines["dataset_configs"], "The app reads a knowledge base.", _KEEP_OUT)


def _check_graph(graph: KeyTable, report: Report) -> None:
    nodes, edges = {text(node, "id"): node for node in entries(graph, "nodes")}, entries(graph, "edges")
    if not nodes:
        report.add("L006", graph.line, "The workflow has no nodes.", "Add a start node and what follows it.")
    exits: dict[str, set[str]] = defaultdict(set)
    for edge in edges:
        exits[text(edge, "source")].add(text(edge, "sourceHandle"))
        # The editor leaves such edges behind when a node is deleted, and the runtime skips them.
        if text(edge, "target") not in nodes:
            message = f"An edge leads to {title(edge, 'target')!r}, which is not a node."
            report.add("L023", edge.line, message, "Remove the edge.", Severity.WARN)
    entered = {text(edge, "target") for edge in edges}
    for id, node in nodes.items():
        if isinstance(data := node.get("data"), KeyTable):
            _check_node(data, exits[id], None if id in entered else Severity.WARN, report)


def _check_node(node: KeyTable, exits: set[str], level: Severity | None, report: Report) -> None:
    """`level` softens the errors of a node that nothing leads to, since it never runs."""
    kind, line = text(node, "type"), node.lines.get("type", node.line)
    name = f"The node {title(node, 'title') or kind}"
    if kind in _ASK_A_MODEL:
        _check_model(name, node, level, report)
    if is_on(node, "memory", "window", "enabled"):
        message = f"{name} remembers {title(node, 'memory', 'window', 'size')} exchanges."
        report.add("L015", node.lines["memory"], message, "Check that the model's context holds them.")
    if is_on(node, "retry_config", "retry_enabled") and (
        retries := number(node, "retry_config", "max_retries")
    ):
        report.retries("max_retries", retries, node.lines["retry_config"])
    match kind:
        case "llm" if not _has_text(node.get("prompt_template")) and not node.get("memory"):
            report.add("L001", line, f"{name} has an empty prompt.", "Say what it is to do.", level)
        case "question-classifier":
            if not (classes := entries(node, "classes")):
                report.add("L005", line, f"{name} has no classes.", "Add one for each route.", level)
            for route in classes:
                if text(route, "id") not in exits:
                    message = f"The class {title(route, 'name')!r} leads nowhere."
                    report.add("L023", route.line, message, "Connect it to a node.", Severity.WARN)
        case "if-else" if "false" not in exits:
            report.add("L013", line, f"{name} has nothing after its ELSE.", "Connect it to a node.")
        case "agent":
            _ends_itself(line, report)
            if steps := number(node, "agent_parameters", "maximum_iterations", "value"):
                report.step_bound("maximum_iterations", steps, line)
        case "loop":
            check_bound(node, "loop_count", report)
        case "knowledge-retrieval":
            report.add("L016", line, f"{name} reads a knowledge base.", _KEEP_OUT)
        case "http-request":
            report.remote(f"a web service, at the node {title(node, 'title')}", line)
        case "tool":
            report.remote(f"the tool provider {title(node, 'provider_name')}", line)


def _check_model(name: str, owner: KeyTable, level: Severity | None, report: Report) -> None:
    if not text(owner, "model", "name"):
        # Shared templates leave the name blank on purpose, for whoever imports them to choose.
        line, level = owner.lines.get("model", owner.line), Severity.WARN if owner.get("model") else level
        report.add("L002", line, f"{name} names no model.", "Choose one.", level)


def _has_text(template: Any) -> bool:
    parts = (table for _, table in tables(template))
    return bool(text(template)) or any(text(part, "text") or text(part, "jinja2_text") for part in parts)


def _ends_itself(line: int, report: Report) -> None:
    report.add("L004c", line, "Dify ends an agent's loop itself.", "No terminate tool is needed.")
