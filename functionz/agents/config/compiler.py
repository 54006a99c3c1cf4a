"""From a checked config to terms. Nothing here runs, connects or reads a setting."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from functionz.agents.config import tool_name
from functionz.agents.config.document import Document, Place
from functionz.agents.config.gateway import GatedTool, ToolGateway
from functionz.agents.config.memory import ChatMemory
from functionz.agents.config.models import ModelChoice
from functionz.agents.config.parts import Agent, Join
from functionz.agents.config.react import React
from functionz.agents.config.schema import (
    AgentConfig,
    GuardSection,
    KernelSection,
    ParallelSection,
    ReactSection,
    RouterSection,
    ServerSection,
    ToolsSection,
)
from functionz.agents.config.structured import Structured
from functionz.agents.kernel import Kernel, Kind, Node, Permission
from functionz.agents.rag import AgenticRAG, Documents, RAGTool
from functionz.agents.remote import MCPServer
from functionz.core.errors import ConfigError, ErrorCode, did_you_mean
from functionz.core.gate import Confirm
from functionz.core.ports import ModelLike
from functionz.core.prompts import prompt
from functionz.core.term import Ref, Term
from functionz.runtime.terms import Compose, Guard, Memory, Par, Route, Tool
from functionz.runtime.turn.lam import Lam
from functionz.runtime.turn.profile import Terminate
from functionz.sandbox.expressions import Expression


@dataclass(frozen=True)
class Overrides:
    """What a caller changes of a config. `from_config` describes each."""

    model: ModelLike = None
    temperature: float | None = None
    max_steps: int | None = None
    tools: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    memory_store: dict[str, Any] | None = None
    conversation: str = "default"
    confirm: Confirm | None = None
    audit_log: str = ""


@dataclass(frozen=True)
class _Site:
    """Where an agent stands, and what it inherits there."""

    place: Place
    name: str
    model: ModelChoice
    servers: Mapping[str, ServerSection]
    approvals: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Compiler:
    document: Document
    identity: str
    """What its memory is kept under."""
    overrides: Overrides
    near_records: Callable[[str], list[str] | None]
    """None for the name of a record. For any other, the names that there are."""
    injected: set[str] = field(default_factory=set)
    """The injected tools that the config has used so far."""

    def compile(self, config: AgentConfig) -> Term:
        model = ModelChoice().under(config.model).overridden(self.overrides.model, self.overrides.temperature)
        return self._agent(
            config, _Site((), config.name or config.agent_id or "agent", model, config.servers)
        )

    def _inner(self, config: AgentConfig, outer: _Site, keys: Place, name: str) -> Term:
        site = _Site(
            (*outer.place, *keys),
            config.name or config.agent_id or name,
            outer.model.under(config.model),
            {**outer.servers, **config.servers},
            outer.approvals,
        )
        return self._agent(config, site)

    def _agent(self, config: AgentConfig, site: _Site) -> Term:
        site = replace(site, approvals=site.approvals | self._approvals(config, site))
        term = self._structured(config, site) if config.output_schema else self._body(config, site)
        if config.rag and config.rag.enabled:
            documents = Documents(self._path(config.rag.source), config.rag.chunk_size, config.rag.backend)
            term = AgenticRAG(term, RAGTool(documents, config.rag.top_k, config.rag.min_score))
        term = self._remembering(self._guarded(term, config.guard or GuardSection(), site), config, site)
        is_named = not site.place or config.name or config.agent_id or config.description
        return Agent(site.name, term, config.description) if is_named and term.label != site.name else term

    def _body(self, config: AgentConfig, site: _Site) -> Term:
        if config.kind == "use":
            tool = self._tool(config.use, (*site.place, "use"))
            if tool_name(config.use) in site.approvals:  # no model calls it, so nothing else would ask
                return GatedTool(tool, ToolGateway(block_high=False, require_approval=(config.use,)))
            return tool
        if config.kind == "react":
            return self._react(config, site)
        if config.kind == "chain":
            return Compose(*self._numbered(config, site, "step"))
        if config.kind == "router" and config.router:
            return self._router(config.router, site)
        if config.kind == "parallel" and config.parallel:
            return self._parallel(config.parallel, self._numbered(config, site, "agent"), site)
        if config.kind == "kernel" and config.kernel:
            return self._kernel(config.kernel, config.instructions, site)
        return _lam(site.name, config.instructions, site.model, config.description)

    def _structured(self, config: AgentConfig, site: _Site) -> Term:
        return Structured(
            site.name,
            config.output_schema,
            None if config.kind == "simple" else self._body(config, site),
            prompt=config.instructions if config.kind == "simple" else "",
            description=config.description,
            model=site.model.model,
            sampling=site.model.sampling,
        )

    def _approvals(self, config: AgentConfig, site: _Site) -> set[str]:
        """A misspelt name must fail here, or its tool would run unasked."""
        wanted, listed = (
            (config.guard or GuardSection()).require_approval,
            {*map(tool_name, config.tool_names())},
        )
        for at, name in enumerate(wanted):
            if tool_name(name) not in listed and self.near_records(name) is not None:
                hint = did_you_mean(name[:200], listed) or "Name one of the agent's tools, or a record."
                place = (*site.place, "guard", "requireApproval", at)
                raise self._unknown(f"There is no tool {name!r:.200} to approve.", hint, place)
        return set(map(tool_name, wanted))

    def _react(self, config: AgentConfig, site: _Site) -> Term:
        react, tools = config.react or ReactSection(), config.mcp or ToolsSection()
        instructions, fallback = config.instructions, (config.guard or GuardSection()).fallback
        if config.output_schema:
            shape = json.dumps(config.output_schema, ensure_ascii=False)
            instructions += "\n\n" + prompt("output_at_the_end", schema=shape)
            fallback = "error"  # half an answer in the right shape would pass for a whole one
        return React(
            site.name,
            instructions,
            self._tools(tools, site),
            description=config.description,
            model=site.model.model,
            sampling=site.model.sampling,
            mode=tools.policy.mode,
            max_steps=self.overrides.max_steps or react.max_steps,
            tool_timeout=react.tool_timeout,
            tool_retries=tools.policy.retry_on_fail,
            observe=react.observation_enabled,
            observation_chars=react.observation_chars,
            can_search=tools.library.search,
            can_build=tools.library.build,
            verbose=react.verbose,
            fallback=fallback,
        )

    def _router(self, router: RouterSection, site: _Site) -> Term:
        classifier = router.classifier or AgentConfig()
        asked = classifier.instructions or prompt("router_classify")
        if not all(
            re.search(rf"(?<![A-Za-z]){re.escape(label)}(?![A-Za-z])", asked) for label in router.routes
        ):
            asked += "\n\n" + prompt("router_labels", labels=", ".join(router.routes))
        classifier = classifier.model_copy(update={"system_prompt": asked})
        routes = router.routes.items()
        return Route(
            self._inner(classifier, site, ("router", "classifier"), "classifier"),
            {label: self._inner(route, site, ("router", "routes", label), label) for label, route in routes},
            self._inner(router.default, site, ("router", "default"), "default") if router.default else None,
        )

    def _numbered(self, config: AgentConfig, site: _Site, name: str) -> list[Term]:
        return [self._inner(agent, site, keys, f"{name}_{keys[-1]}") for keys, agent in config.inner()]

    def _parallel(self, parallel: ParallelSection, branches: list[Term], site: _Site) -> Term:
        if parallel.merge == "tuple":
            return Par(*branches)
        if parallel.merge == "concat":
            return Compose(Par(*branches), Join())
        merge = _lam("merge", parallel.merge_prompt or prompt("parallel_merge"), site.model)
        return Compose(Par(*branches), Join(tuple(branch.label for branch in branches)), merge)

    def _kernel(self, kernel: KernelSection, shared: str, site: _Site) -> Term:
        nodes, tools = [], {}
        for name, node in kernel.nodes.items():
            keys = ("kernel", "nodes", name)
            work: str | Term = "\n\n".join(filter(None, (shared, node.prompt)))
            if node.agent:
                work = self._inner(node.agent, site, (*keys, "agent"), name)
            for at, tool in enumerate(node.tools):
                tools[tool] = self._tool(tool, (*site.place, *keys, "tools", at))
            edges = {str(outcome): target or None for outcome, target in node.edges.items()}
            nodes.append(
                Node(name, Kind[(node.kind or name).upper()], work, node.tools, edges, node.max_iter)
            )
        permission = Permission(kernel.permission, self._path(kernel.workspace) or None)
        if kernel.readers is not None:
            permission = replace(permission, readers=tuple(kernel.readers))
        steps, model = self.overrides.max_steps or kernel.max_steps, site.model
        return Kernel(
            nodes, kernel.entry or nodes[0].id, model.model, tools, permission, steps, sampling=model.sampling
        )

    def _guarded(self, term: Term, guard: GuardSection, site: _Site) -> Term:
        given = Overrides() if site.place else self.overrides
        gateway = ToolGateway(
            guard.dangerous_command_block,
            guard.high_risk_confirmation,
            given.audit_log or self._path(guard.audit_log),
            given.confirm,
            guard.require_approval,
        )
        if any(vars(gateway).values()) or guard.max_output_length:
            term = gateway.wrap(term)
        if not (guard.validator or guard.max_output_length):
            return term
        validator = Expression(guard.validator) if guard.validator else None
        return Guard(term, validator, guard.retry, guard.fallback, guard.max_output_length or None)

    def _remembering(self, term: Term, config: AgentConfig, site: _Site) -> Term:
        store, memory = None if site.place else self.overrides.memory_store, config.memory
        if not (memory and memory.enabled):
            return term if store is None else Memory(term, store)
        conversation = ChatMemory(
            "/".join(map(str, (self.identity, *site.place))),
            memory.strategy,
            memory.size,
            memory.ttl,
            {"sqlite": self._path(memory.path), "redis": memory.url}.get(memory.strategy, ""),
            self.overrides.conversation,
        )
        return Memory(term, store, conversation.private())

    def _tools(self, section: ToolsSection, site: _Site) -> tuple[Term, ...]:
        tools = []
        for server, names in section.online_tool.items():
            for name in names:
                if name in self.overrides.tools:
                    tools.append(self._tool(name, ()))
                elif server in site.servers:
                    tools.append(_server(server, site.servers[server]).tool(name))
                else:
                    hint = did_you_mean(server, site.servers) or (
                        f"Add app.mcp.custom.nodes.{server}.url, or inject {name} with tools=."
                    )
                    place = (*site.place, "mcp", "onlineTool", server)
                    raise self._unknown(f"The MCP server {server} is not defined.", hint, place)
        for at, name in enumerate(section.local_tools):
            ends = name == "terminate"
            tools.append(Terminate() if ends else self._tool(name, (*site.place, "mcp", "localTools", at)))
        return tuple(tools)

    def _tool(self, name: str, place: Place) -> Term:
        if name in self.overrides.tools:
            self.injected.add(name)
            return Tool(name, self.overrides.tools[name])
        if (known := self.near_records(name)) is None:
            return Ref(name)
        hint = did_you_mean(name[:200], [*self.overrides.tools, "terminate", *known])
        hint = hint or "Store it with `functionz add`, or inject it with tools=."
        raise self._unknown(f"There is no tool or record {name!r:.200}.", hint, place)

    def _unknown(self, message: str, hint: str, place: Place) -> ConfigError:
        file, line = self.document.file, self.document.line(place)
        return ConfigError(f"{file}:{line}: {message}", hint=hint, code=ErrorCode.UNKNOWN_TOOL, line=line)

    def _path(self, path: str) -> str:
        """A path in a config starts from the config's folder, wherever the agent is run later."""
        if not path or path.startswith(("${", "~")):
            return path
        folder = self.document.path.parent if self.document.path else Path()
        return str((folder / path).absolute())


def _server(name: str, section: ServerSection) -> MCPServer:
    url = f"{section.url.rstrip('/')}/{section.endpoint.lstrip('/')}" if section.endpoint else section.url
    return MCPServer(url, name=name, headers=section.headers, timeout=section.timeout, retry=section.retry)


def _lam(name: str, instructions: str, choice: ModelChoice, description: str = "") -> Lam:
    asked = choice.sampling
    return Lam(
        name,
        instructions,
        choice.model,
        asked.temperature,
        asked.max_tokens,
        top_p=asked.top_p,
        stop=asked.stop,
        description=description,
    )
