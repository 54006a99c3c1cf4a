"""LangChain: saved prompts, models, chains and agents, the `dumps` form, and langgraph.json."""

from __future__ import annotations

import re

from functionz.agents.config.document import Document, KeyTable, tables
from functionz.agents.config.findings import Report
from functionz.agents.config.foreign.fields import at, check_bound, check_temperatures, text

_OWN_KEYS = frozenset(
    "_type early_stopping_method handle_parsing_errors input_variables llm_chain".split()  # noqa: SIM905
)
_AGENT = re.compile(
    r"react|self.ask|openai.(multi.)?(functions|tools)|tool.calling|AgentExecutor", re.IGNORECASE
)


def recognises(document: Document) -> bool:
    if at(document.data, "graphs") and at(document.data, "dependencies"):
        return True
    return any(
        not _OWN_KEYS.isdisjoint(table)
        or ("lc" in table and "id" in table)
        or ("max_iterations" in table and ("llm" in table or "tools" in table))
        or _AGENT.search(text(table, "agent_type"))
        for _, table in tables(document.data)
    )


def check(document: Document, report: Report) -> None:
    agent, bounded = None, False
    for _, table in tables(document.data):
        kind, settings = _object(table)
        _check_parts(kind, settings, report)
        bounded |= check_bound(table, "max_iterations", report) or bool(table.get("max_execution_time"))
        if "max_iterations" in table and not table["max_iterations"] and not table.get("max_execution_time"):
            message = "With max_iterations null, only the model can end the loop."
            report.add("L018", table.lines["max_iterations"], message, "Set it to a number.")
        if agent is None and (_AGENT.search(kind) or "max_iterations" in table):
            agent = table
    if agent is not None:
        message = "LangChain ends an agent's loop itself, at its final answer."
        report.add("L004c", agent.line, message, "No terminate tool is needed.")
        if not bounded:
            report.add("L017", agent.line, "max_iterations is not set here.", "Set it on the executor.")
    check_temperatures(document, report)


def _object(table: KeyTable) -> tuple[str, KeyTable]:
    """An object's class and its settings, in either saved form."""
    path, settings = table.get("id"), table.get("kwargs")
    if "lc" in table and isinstance(path, list) and path and isinstance(settings, KeyTable):
        return text(path[-1]), settings
    return text(table, "_type") or text(table, "agent_type"), table


def _check_parts(kind: str, settings: KeyTable, report: Report) -> None:
    def line(key: str) -> int:
        return settings.lines.get(key, settings.line)

    # A part of a chat prompt, in the `dumps` form, may well be empty.
    if kind == "prompt" and not (text(settings, "template") or settings.get("template_path")):
        report.add("L001", line("template"), "The prompt has no template.", "Add template or template_path.")
    if kind in ("llm_chain", "LLMChain") and not (settings.get("llm") or settings.get("llm_path")):
        report.add("L002", line("llm"), "The chain has no llm.", "Add llm or llm_path.")
    if settings.get("chains") == []:
        report.add("L006", line("chains"), "The chain does nothing.", "Add a step.")
    if settings.get("destination_chains") == {}:
        report.add("L005", line("destination_chains"), "The router has no destinations.", "Add one.")
    if settings.get("destination_chains") and not settings.get("default_chain"):
        report.add("L013", line("destination_chains"), "The router has no default_chain.", "Add one.")
    if _AGENT.search(kind) and [] in (settings.get("tools"), settings.get("allowed_tools")):
        report.add("L011", line("tools"), "The agent has no tool to act with.", "Give it one.")
    if settings.get("memory"):
        report.add("L015", line("memory"), "The chain has memory.", "Check where it is stored.")
    if re.search(r"retriev|vector_db", kind, re.IGNORECASE) or settings.get("retriever"):
        fix = "Keep out of them whatever the model may not see."
        report.add("L016", line("retriever"), "The chain retrieves documents.", fix)
    if settings.get("requests_wrapper") or settings.get("api_docs"):
        report.remote("a web service", line("api_docs"))
