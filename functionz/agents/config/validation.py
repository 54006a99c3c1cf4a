"""The schema rules, S001 and up: whether a document is an agent that can be compiled."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from functionz.agents.config import schema, tool_name
from functionz.agents.config.document import Document, Place
from functionz.agents.config.findings import Report, Severity
from functionz.agents.config.schema import AGENT_TYPES, AgentConfig, Section, ServerSection
from functionz.core import limits
from functionz.core.errors import FunctionzError, did_you_mean
from functionz.core.text import shorten
from functionz.model.providers import PROVIDERS

_WANTED = {
    "bool": "true or false",
    "dict": "a mapping of keys to values",
    "finite": "a number",
    "float": "a number, such as 0.5",
    "int": "a whole number",
    "list": "a list, with `- ` before each item",
    "model": "a mapping of keys to values",
    "string": "text, in quotes if it starts with { or [ or holds `: `",
}
_SECTIONS_OF = {
    "use": ("use",),
    "simple": ("system_prompt", "prompt"),
    "react": ("system_prompt", "prompt", "react", "mcp"),
    "chain": ("chain",),
    "router": ("router",),
    "parallel": ("parallel",),
    "kernel": ("system_prompt", "prompt", "kernel"),
}
_TYPED_SECTIONS = sorted({name for names in _SECTIONS_OF.values() for name in names})
_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|password", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(
    r"://[^/@]*:(?!\$\{)[^/@]+@|[?&](\w*key|\w*token|password)=(?!\$\{)", re.IGNORECASE
)
_ANY_TYPE = f"Write one of: {', '.join(AGENT_TYPES)}."


@dataclass(frozen=True)
class PlacedAgent:
    """One agent, where it stands in its file."""

    agent: AgentConfig
    document: Document
    report: Report
    place: Place = ()
    depth: int = 1
    has_model: bool = False
    servers: Mapping[str, ServerSection] = field(default_factory=dict)
    refused: frozenset[Place] = frozenset()
    """Values that were reported as wrong and left out. They are not reported again as missing."""

    def line(self, *keys: str | int) -> int:
        return self.document.line((*self.place, *keys))

    def say(self, rule: str, keys: Place, message: str, fix: str, level: Severity | None = None) -> None:
        place = (*self.place, *keys)
        if not any(place[:length] in self.refused for length in range(len(place) + 1)):
            self.report.add(rule, self.document.line(place), message, fix, level)

    @property
    def has_type(self) -> bool:
        """False when the type is missing or wrong, so that nothing which depends on it can be judged."""
        return bool(self.agent.type or (self.place and (*self.place, "type") not in self.refused))

    @property
    def lacks_prompt(self) -> bool:
        agent = self.agent
        is_classifier = self.place[-2:] == ("router", "classifier")
        needs_one = self.has_type and agent.kind in ("simple", "react") and not is_classifier
        return needs_one and not agent.instructions.strip() and (*self.place, "prompt") not in self.refused

    def walk(self) -> Iterator[PlacedAgent]:
        """This agent and all inside it, each knowing what it inherits."""
        agent = self.agent
        named = bool(agent.model and (agent.model.name or agent.model.provider or agent.model.base_url))
        here = replace(self, has_model=self.has_model or named, servers={**self.servers, **agent.servers})
        yield here
        for keys, inner in agent.inner():
            yield from replace(here, agent=inner, place=(*self.place, *keys), depth=self.depth + 1).walk()


def validate(document: Document, report: Report) -> list[PlacedAgent]:
    """Report what is wrong, and give every agent in the document, the outermost first."""
    for oddity in document.oddities:
        report.add("S000", oddity.line, oddity.message, oddity.fix)
    if not isinstance(document.data, dict):
        report.add("S000", document.data.line, "The file holds a list, not keys.", "Remove the leading `- `.")
        return []
    agent, refused = _read(document, report)
    _unknown_keys(agent, (), document, report)
    scopes = list(PlacedAgent(agent, document, report, refused=refused).walk())
    for scope in scopes:
        for check in (_type, _model, _tools, _kernel, _wrappers, _approvals, _output):
            check(scope)
    return scopes


def dotted(place: Place) -> str:
    steps = (f"[{key}]" if isinstance(key, int) else f".{shorten(key, 40)}" for key in place)
    return "".join(steps).lstrip(".")


def _read(document: Document, report: Report) -> tuple[AgentConfig, frozenset[Place]]:
    try:
        return AgentConfig.model_validate(document.data), frozenset()
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    refused = frozenset(_report_value(error, document, report) for error in errors)
    return AgentConfig.model_validate(_without(document.data, (), refused)), refused


def _report_value(error: ErrorDetails, document: Document, report: Report) -> Place:
    place, given = tuple(key for key in error["loc"] if key != "[key]"), error["input"]
    shown = "a mapping" if isinstance(given, dict) else "a list" if isinstance(given, list) else "empty"
    shown = repr(shorten(str(given), 60)) if isinstance(given, str) else shown
    wanted = _WANTED.get(error["type"].partition("_")[0]) or error["msg"].removeprefix("Input should be ")
    near = did_you_mean(shown.strip("'"), re.findall(r"'(\w+)'", wanted))
    rule = "S002" if place[-1:] == ("type",) and error["type"] == "literal_error" else "S010"
    report.add(
        rule, document.line(place), f"{dotted(place)} cannot be {shown}.", near or f"Make it {wanted}."
    )
    return place


def _without(value: Any, place: Place, refused: frozenset[Place]) -> Any:
    """`value` less what was refused. A list keeps its length, so that places keep their lines."""
    if isinstance(value, dict):
        kept = (key for key in value if (*place, key) not in refused)
        return {key: _without(value[key], (*place, key), refused) for key in kept}
    if isinstance(value, list):
        items = (((*place, at), item) for at, item in enumerate(value))
        return ["" if at in refused else _without(item, at, refused) for at, item in items]
    return value


def _unknown_keys(value: Any, place: Place, document: Document, report: Report) -> None:
    if isinstance(value, Section):
        keys = _keys(type(value))
        for key in value.model_extra or ():
            if not key.startswith(("x-", "$schema")):  # room for anchors, and for an editor's note
                message = f"The key {dotted((*place, key))} is unknown, and is ignored."
                report.add("S011", document.line((*place, key)), message, _nearest(key, keys.values()))
        parts: Iterable[tuple[Any, Any]] = ((keys[name], part) for name, part in vars(value).items() if part)
    else:
        parts = value.items() if isinstance(value, dict) else enumerate(value)
    for key, part in parts:
        if not isinstance(part, (str, int, float)) and part:
            _unknown_keys(part, (*place, key), document, report)


@cache
def _keys(section: type[Section]) -> dict[str, str]:
    """Each field's key in a file."""
    return {name: about.alias or name for name, about in section.model_fields.items()}


def _nearest(key: str, known: Iterable[str]) -> str:
    folded = {name.lower(): name for name in known}
    plain = re.sub(r"[\s_-]", "", key[:80]).lower()
    homes = [
        f"{name} belongs under `{home}`."
        for home, section in _HOMES.items()
        for name in _keys(section).values()
        if name.lower() == plain and plain not in folded
    ]
    near = difflib.get_close_matches(plain, folded, n=1, cutoff=0.8 if homes else 0.6)
    if near or homes:
        return f"Did you mean {folded[near[0]]}?" if near else homes[0]
    return f"The keys here are: {', '.join(folded.values())}."


_HOMES: dict[str, type[Section]] = {
    "model": schema.ModelSection,
    "react": schema.ReactSection,
    "chain": schema.ChainSection,
    "router": schema.RouterSection,
    "parallel": schema.ParallelSection,
    "mcp": schema.ToolsSection,
    "mcp.policy": schema.PolicySection,
    "memory": schema.MemorySection,
    "guard": schema.GuardSection,
    "rag": schema.RagSection,
}


def _type(scope: PlacedAgent) -> None:
    agent, say = scope.agent, scope.say
    if scope.depth == limits.AGENT_DEPTH + 1:
        message = f"Agents are nested more than {limits.AGENT_DEPTH} deep, which is the limit."
        say("S010", (), message, "Store an inner agent, and use it by name.")
    if not scope.has_type:
        return say("S001", ("type",), "The agent has no type.", _ANY_TYPE)
    if scope.lacks_prompt:
        key = "prompt" if scope.place[-3:-1] == ("chain", "steps") else "systemPrompt"
        say("S003", (key,), f"A {agent.kind} agent needs a {key}.", "Add one that says what it is to do.")
    for name in _TYPED_SECTIONS:
        if getattr(agent, name) and name not in _SECTIONS_OF[agent.kind]:
            key = _keys(AgentConfig)[name]
            users = [kind for kind in AGENT_TYPES if name in _SECTIONS_OF[kind]]
            fix = f"Remove it, or make the type {' or '.join(users)}." if users else "Remove it or the type."
            say("S013", (key,), f"{key} has no effect on this {agent.kind} agent.", fix)
    if agent.system_prompt and agent.prompt:
        say("S013", ("prompt",), "prompt has no effect beside systemPrompt.", "Keep one of them.")
    match agent.kind:
        case "use" if len(agent.use.split()) > 1:
            say("S010", ("use",), "Plain text here must be a record's name.", "Put a prompt under `prompt:`.")
        case "react" if agent.react and agent.react.max_steps <= 0:
            say("S004", ("react", "maxSteps"), "react.maxSteps must be above 0.", "Set it to 1 or more.")
        case "chain" if not (agent.chain and agent.chain.steps):
            say("S005", ("chain", "steps"), "chain.steps is empty.", "List at least one step, with a prompt.")
        case "router":
            if not (agent.router and agent.router.routes):
                say("S006", ("router", "routes"), "router.routes is empty.", "Give each label an agent.")
            if not (agent.router and agent.router.classifier and agent.router.classifier.model_fields_set):
                fix = "Add one, with a prompt that asks for a label."
                say("S007", ("router", "classifier"), "router.classifier is missing.", fix)
        case "parallel":
            parallel = agent.parallel or schema.ParallelSection()
            if len(parallel.agents) < 2:
                fix = "Add another, or use the one agent by itself."
                say("S008", ("parallel", "agents"), "parallel.agents has fewer than two agents.", fix)
            if parallel.merge_prompt and parallel.merge != "custom":
                message = f"mergePrompt has no effect with `merge: {parallel.merge}`."
                say("S013", ("parallel", "mergePrompt"), message, "Write `merge: custom`.")


def _model(scope: PlacedAgent) -> None:
    if not (model := scope.agent.model):
        return
    if model.temperature is not None and not 0 <= model.temperature <= 2:
        message = f"A temperature of {model.temperature:g} is outside 0 to 2."
        scope.say("S009", ("model", "temperature"), message, "Most providers refuse it: use 0 to 2.")
    provider = model.provider.lower()
    if provider and provider not in PROVIDERS and "${" not in provider and not model.base_url:
        fix = did_you_mean(provider[:80], PROVIDERS) or f"Give its baseUrl, or use: {', '.join(PROVIDERS)}."
        scope.say("S010", ("model", "provider"), f"The provider {shorten(provider, 60)!r} is unknown.", fix)
    _address(scope, ("model", "baseUrl"), model.base_url, ("http", "https"))
    if model.api_key and "${" not in model.api_key:
        _secret(scope, ("model", "apiKey"))


def _tools(scope: PlacedAgent) -> None:
    for name, server in scope.agent.servers.items():
        keys = ("app", "mcp", "custom", "nodes", name)
        if not server.url:
            scope.say("S012", (*keys, "url"), f"The MCP server {name} has no url.", "Add one.")
        _address(scope, (*keys, "url"), server.url, ("http", "https"))
        for header, value in server.headers.items():
            if _SECRET_HEADER.search(header) and "${" not in value:
                _secret(scope, (*keys, "headers", header))
    for name in scope.agent.mcp.online_tool if scope.agent.mcp else ():
        if name not in scope.servers:
            message = f"The MCP server {name} is not defined, so its tools have to be injected."
            fix = did_you_mean(name[:80], scope.servers) or f"Add app.mcp.custom.nodes.{name}.url."
            scope.say("S012", ("mcp", "onlineTool", name), message, fix, Severity.WARN)


def _kernel(scope: PlacedAgent) -> None:
    if scope.agent.type != "kernel":
        return
    kernel, say = scope.agent.kernel or schema.KernelSection(), scope.say
    if not kernel.nodes:
        say("S012", ("kernel", "nodes"), "kernel.nodes is empty.", "Give each node a kind and a prompt.")
    targets: dict[Place, str | None] = {("kernel", "entry"): kernel.entry}
    for name, node in kernel.nodes.items():
        keys = ("kernel", "nodes", name)
        targets |= {(*keys, "edges", outcome): target for outcome, target in node.edges.items()}
        if not node.kind and name not in ("collect", "reason", "act", "verify"):
            fix = "Use collect, reason, act or verify."
            say("S012", (*keys, "kind"), f"The node {name} has no kind.", fix)
        if not node.agent and not node.prompt.strip():
            say("S012", (*keys, "prompt"), f"The node {name} has no prompt.", "Add a prompt or an agent.")
        if node.agent and (node.prompt or node.tools or node.given("max_iter")):
            message = f"The node {name} runs an agent, so its prompt, tools and maxIter have no effect."
            say("S013", (*keys, "agent"), message, "Move them into the agent.")
        outcomes = ("done", "retry") if (node.kind or name) == "verify" else ("ok",)
        for outcome in node.edges.keys() - {*outcomes, "error"}:
            fix = f"Use {' or '.join(outcomes)}."
            say("S013", (*keys, "edges", outcome), f"The node {name} never ends in {outcome}.", fix)
    for place, target in targets.items():
        if target and target not in kernel.nodes:
            fix = did_you_mean(target[:80], kernel.nodes) or "Name one of kernel.nodes."
            say("S010", place, f"{dotted(place)} leads to {shorten(target, 60)!r}, which is not a node.", fix)


def _wrappers(scope: PlacedAgent) -> None:
    agent, say = scope.agent, scope.say
    for name, section in (("memory", agent.memory), ("rag", agent.rag)):
        if section and section.model_fields_set and not section.given("enabled"):
            say("S013", (name,), f"{name} is set up but not switched on.", "Add `enabled: true` under it.")
    if memory := agent.memory:
        for key, strategy in (("url", "redis"), ("path", "sqlite")):
            if getattr(memory, key) and memory.strategy != strategy:
                message = f"memory.{key} has no effect with `strategy: {memory.strategy}`."
                say("S013", ("memory", key), message, f"Write `strategy: {strategy}`.")
        _address(scope, ("memory", "url"), memory.url, ("redis", "rediss", "unix"))
    if agent.rag and agent.rag.enabled and not agent.rag.source:
        say("S012", ("rag", "source"), "rag.source is missing.", "Name a text file or a folder of them.")
    if agent.guard and agent.guard.validator:
        from functionz.sandbox.expressions import compile_expression

        try:
            compile_expression(agent.guard.validator)  # checked, never evaluated
        except FunctionzError as error:
            say("S010", ("guard", "validator"), error.message, error.hint or "Shorten it.")


def _approvals(scope: PlacedAgent) -> None:
    if not (scope.agent.guard and scope.agent.guard.require_approval):
        return
    listed = set(map(tool_name, scope.agent.tool_names()))
    for at, name in enumerate(scope.agent.guard.require_approval):
        if tool_name(name) not in listed:
            message = f"requireApproval names {shorten(name, 60)!r}, which is not one of this agent's tools."
            fix = did_you_mean(name[:80], listed) or "That is right only for a record that its tools call."
            scope.say("S015", ("guard", "requireApproval", at), message, fix)


def _output(scope: PlacedAgent) -> None:
    if not scope.agent.output_schema:
        return
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(scope.agent.output_schema)
    except SchemaError as error:
        keys = ("outputSchema", *error.absolute_path)
        message = f"{dotted(keys)} is not JSON Schema: {shorten(error.message, 120)}."
        fix = 'The types are object, array, string, number, integer, boolean and "null", in quotes.'
        scope.say("S010", keys, message, fix if "type" in keys else "Correct it, or leave it out.")
    else:
        if not scope.agent.output_schema.keys() & Draft202012Validator.VALIDATORS.keys():
            fix = "Write `type: object`, and put the fields under `properties`."
            scope.say("S010", ("outputSchema",), "outputSchema has no keyword of JSON Schema.", fix)


def _address(scope: PlacedAgent, keys: Place, url: str, schemes: tuple[str, ...]) -> None:
    if url and not url.startswith("${") and url.partition("://")[0].lower() not in schemes:
        scope.say("S010", keys, f"{dotted(keys)} is not a full URL.", f"Start it with {schemes[0]}://")
    if _PASSWORD_IN_URL.search(url):
        _secret(scope, keys)


def _secret(scope: PlacedAgent, keys: Place) -> None:
    fix = "Write ${NAME} there, and set NAME in the environment or in .env."
    scope.say("S014", keys, f"{dotted(keys)} holds a secret in the clear.", fix)
