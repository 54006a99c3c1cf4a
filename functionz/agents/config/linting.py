"""Lint: what is wrong or unwise in a config, ours or another framework's. It never runs or opens anything."""

from __future__ import annotations

from collections.abc import Callable

from functionz.agents.config import foreign
from functionz.agents.config.document import Document, Source, parse, read_document
from functionz.agents.config.findings import Finding, Report, Severity
from functionz.agents.config.schema import ReactSection, ToolsSection
from functionz.agents.config.validation import PlacedAgent, validate
from functionz.core.errors import FunctionzError


def lint(*sources: Source) -> list[Finding]:
    """The findings for these files or mappings. A file that cannot be read is a finding too, S000."""
    return [
        finding
        for source in sources
        for finding in _lint(str(source), lambda: read_document(source))  # noqa: B023 - called at once
    ]


def lint_text(text: str, file: str = "<config>") -> list[Finding]:
    """The findings for a config that is already in memory. `file` names it in them."""
    return _lint(file, lambda: parse(text, file))


def _lint(file: str, read: Callable[[], Document]) -> list[Finding]:
    try:
        document = read()
    except FunctionzError as error:
        cause, line = error.context.get("cause", error.message), error.context.get("line", 1)
        return [
            Finding("S000", Severity.ERROR, cause, file, line, error.hint or "Check the file and its path.")
        ]
    report = Report(document.file)
    if framework := foreign.recognise(document):
        fix = "Only the lint rules that fit it are applied."
        report.add("L000", 1, f"The framework is {framework.name}.", fix)
        for oddity in document.oddities:
            report.add("S000", oddity.line, oddity.message, oddity.fix, Severity.WARN)
        framework.check(document, report)
    else:
        report.add("L000", 1, "The framework is functionz.", "The schema and lint rules are applied.")
        for scope in validate(document, report):
            for check in (_model, _react, _branches, _kernel, _wrappers):
                check(scope)
    return report.findings()


def _model(scope: PlacedAgent) -> None:
    agent = scope.agent
    if scope.lacks_prompt and agent.model_fields_set:
        key = "prompt" if agent.given("prompt") else "systemPrompt"
        scope.say("L001", (key,), "The prompt is empty, so the agent has no job.", "Say what it is to do.")
    if not scope.has_model and scope.has_type and agent.kind in ("simple", "react", "kernel"):
        message = "No model is named, so the library's default answers."
        line = scope.document.line(("model",))  # once for the file, however many agents lack one
        scope.report.add("L002", line, message, "Set model.name to choose one.", Severity.WARN)
    if agent.model and agent.model.temperature is not None:
        scope.report.temperature(agent.model.temperature, scope.line("model", "temperature"))


def _react(scope: PlacedAgent) -> None:
    if scope.agent.type != "react":
        return
    react, tools, say = scope.agent.react or ReactSection(), scope.agent.mcp or ToolsSection(), scope.say
    bound, listed = ("react", "maxSteps"), ("mcp", "localTools")
    bounded = react.given("max_steps") or (*scope.place, *bound) in scope.refused
    scope.report.step_bound("react.maxSteps", react.max_steps, scope.line(*bound))
    if not bounded:
        message = f"react.maxSteps is not set, so it is {react.max_steps}."
        say("L017", bound, message, "Set it to suit the task.")
    named = {*tools.local_tools} - {"terminate"} or tools.online_tool
    can_act = (named or tools.library.search or tools.library.build) and tools.policy.mode != "disable"
    if "terminate" in tools.local_tools:
        if not bounded:
            message = "Only the default bound stops a model that never calls terminate."
            say("L022", listed, message, "Set react.maxSteps.")
    elif bounded or (scope.place and not can_act):  # such a step or route ends at its first reply
        message = "There is no terminate tool: the agent ends on a plain reply, or fails at maxSteps."
        say("L004b", listed, message, "Add terminate to mcp.localTools.")
    else:
        message = "The loop states no way to end: it has neither terminate nor maxSteps."
        say("L004a", listed, message, "Add terminate to mcp.localTools, and set react.maxSteps.")
    if not can_act:
        say("L011", listed, "The agent has no tool to act with.", "Give it one, or use `type: simple`.")
    for server in tools.online_tool:
        scope.report.remote(f"the MCP server {server}", scope.line("mcp", "onlineTool", server))


def _branches(scope: PlacedAgent) -> None:
    agent, say = scope.agent, scope.say
    if agent.type == "router":
        routes = agent.router.routes if agent.router else {}
        if not routes:
            say("L005", ("router", "routes"), "The router has nowhere to send its input.", "Add a route.")
        for label, route in routes.items():
            if not route.model_fields_set:
                fix = "Give it an agent, or a record's name."
                say("L023", ("router", "routes", label), f"The route {label!r} leads nowhere.", fix)
        if not (agent.router and agent.router.default):
            message = "An input that fits no label is an error."
            say("L013", ("router", "default"), message, "Add router.default.")
    elif agent.type == "chain":
        steps = agent.chain.steps if agent.chain else []
        if not steps:
            say("L006", ("chain", "steps"), "The chain does nothing.", "Add a step.")
        first: dict[str, int] = {}
        for at, step in enumerate(steps):
            if (name := step.name or step.agent_id or step.use) and first.setdefault(name, at) != at:
                message = f"The step {name} is already on line {scope.line('chain', 'steps', first[name])}."
                say("L024", ("chain", "steps", at, "name"), message, "Rename one, or remove it.")


def _kernel(scope: PlacedAgent) -> None:
    kernel = scope.agent.kernel
    if scope.agent.type != "kernel" or not kernel or not kernel.nodes:
        return
    scope.report.step_bound("kernel.maxSteps", kernel.max_steps, scope.line("kernel", "maxSteps"))
    reached: set[str] = set()
    waiting, can_end = [kernel.entry or next(iter(kernel.nodes))], False
    while waiting:
        if (name := waiting.pop()) not in kernel.nodes:
            return  # a broken edge has its own finding
        if name not in reached:
            reached.add(name)
            node = kernel.nodes[name]
            waiting += filter(None, node.edges.values())
            can_end |= not node.edges.get("done" if (node.kind or name) == "verify" else "ok")
    if not can_end:
        message = "Every node leads to another, so each run fails at maxSteps."
        scope.say("L021", ("kernel", "nodes"), message, "Leave out the ok or done edge of the last node.")
    for name in kernel.nodes:
        if name not in reached:
            fix = "Add an edge to it, or remove it."
            scope.say("S013", ("kernel", "nodes", name), f"No edge leads to the node {name}.", fix)


def _wrappers(scope: PlacedAgent) -> None:
    memory, guard, rag, say = scope.agent.memory, scope.agent.guard, scope.agent.rag, scope.say
    if memory and memory.enabled:
        message = f"Memory is on: {memory.strategy}, size {memory.size}, ttl {memory.ttl:g} s."
        say("L015", ("memory",), message, "Give each user a conversation of their own.")
        if memory.ttl == 0:
            say("L008", ("memory", "ttl"), "With ttl 0 nothing is ever forgotten.", "Set it in seconds.")
        if memory.size == 0:
            say("L009", ("memory", "size"), "With size 0 nothing is remembered.", "Set it to 1 or more.")
        if memory.strategy == "redis":
            scope.report.remote("a Redis server", scope.line("memory", "strategy"))
    if guard:
        scope.report.retries("guard.retry", guard.retry, scope.line("guard", "retry"))
        if guard.validator and not guard.retry:
            message = "A result that fails the validator gets no second try."
            say("L025", ("guard", "retry"), message, "Set guard.retry to 1 or 2.")
    if rag and rag.enabled:
        message = f"RAG is on: {rag.backend}, the best {rag.top_k} passages."
        say("L016", ("rag",), message, "Keep out of rag.source whatever the model may not see.")
