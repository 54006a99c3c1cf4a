"""CrewAI: agents.yaml, tasks.yaml, or one file with both."""

from __future__ import annotations

from functionz.agents.config.document import Document, KeyTable, tables
from functionz.agents.config.findings import Report
from functionz.agents.config.foreign.fields import check_bound, check_temperatures, is_on, number, text, title

_PERSONA = ("role", "goal", "backstory")


def recognises(document: Document) -> bool:
    return any(_is_agent(table) or _is_task(table) for _, table in tables(document.data))


def check(document: Document, report: Report) -> None:
    agents = [(key, table) for key, table in tables(document.data) if _is_agent(table)]
    for key, agent in agents:
        name = title(agent, "name") or (key not in ("", "agents") and key) or title(agent, "role") or "it"
        _check_agent(f"The agent {name}", agent, len(agents) > 1, report)
    if agents:
        message = "CrewAI ends an agent's loop itself, at its final answer."
        report.add("L004c", agents[0][1].line, message, "No terminate tool is needed.")
    for key, table in tables(document.data):
        if _is_task(table) and "description" in table and not table["description"]:
            message = f"The task {title(table, 'name') or key} has an empty description."
            report.add("L001", table.lines["description"], message, "Say what is to be done.")
        for limit in ("max_retry_limit", "guardrail_max_retries"):
            if retries := number(table, limit):
                report.retries(limit, retries, table.lines[limit])
    check_temperatures(document, report)


def _is_agent(table: KeyTable) -> bool:
    present = sum(key in table for key in _PERSONA)
    return present >= 2 or (present == 1 and ("allow_delegation" in table or "max_iter" in table))


def _is_task(table: KeyTable) -> bool:
    return "expected_output" in table or ("description" in table and bool(text(table, "agent")))


def _check_agent(name: str, agent: KeyTable, has_peers: bool, report: Report) -> None:
    if not any(text(agent, key) or isinstance(agent.get(key), (dict, list)) for key in _PERSONA):
        report.add("L001", agent.line, f"{name} has no role, goal or backstory.", "Fill in all three.")
    if not check_bound(agent, "max_iter", report):
        report.add("L017", agent.line, f"{name} leaves max_iter to CrewAI.", "Set it to suit the task.")
    if is_on(agent, "allow_delegation") and not has_peers:
        message = f"{name} may delegate, but the file has no other agent."
        report.add("L020", agent.lines["allow_delegation"], message, "Add one, or switch delegation off.")
    if is_on(agent, "memory"):
        report.add("L015", agent.lines["memory"], f"{name} has memory.", "Check where the crew stores it.")
    if is_on(agent, "knowledge_sources"):
        fix = "Keep out of them whatever the model may not see."
        report.add("L016", agent.lines["knowledge_sources"], f"{name} has knowledge sources.", fix)
    if is_on(agent, "mcps"):
        report.remote("MCP servers", agent.lines["mcps"])
