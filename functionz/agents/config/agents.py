"""Using a config: as a term to run, as a description, or as a record to store."""

from __future__ import annotations

import hashlib
import os
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from functionz.agents.config import TEXT_KEY, foreign
from functionz.agents.config.compiler import Compiler, Overrides
from functionz.agents.config.document import Document, Source, read_document
from functionz.agents.config.findings import Finding, Report, SchemaError, Severity
from functionz.agents.config.outline import outline
from functionz.agents.config.schema import AgentConfig
from functionz.agents.config.validation import validate
from functionz.core.context import Context
from functionz.core.errors import ConfigError, did_you_mean
from functionz.core.gate import Confirm
from functionz.core.ports import ModelLike
from functionz.core.records import Draft, Provenance
from functionz.core.term import Term

if TYPE_CHECKING:
    from functionz.registry.ports import OpenLibrary
    from functionz.registry.registry import Registry


class ConfigWarning(UserWarning):
    """Part of a config, or an override, has no effect."""


def from_config(
    source: Source,
    *,
    model: ModelLike = None,
    temperature: float | None = None,
    max_steps: int | None = None,
    tools: Mapping[str, Callable[..., Any]] | None = None,
    memory_store: dict[str, Any] | None = None,
    conversation: str = "default",
    library: OpenLibrary | None = None,
    _confirm_callback: Confirm | None = None,
    _audit_log_path: str | os.PathLike[str] | None = None,
    **unknown: Any,
) -> Term:
    """Compile a YAML or JSON file, or a mapping, to an agent: `from_config("agent.yml")("a task")`.

    A config that breaks a schema rule raises `SchemaError`, and a part that has no effect is warned of.

    Args:
        model: In place of `model.name`. Another provider's model, or an object, replaces the provider too.
        temperature: In place of `model.temperature`.
        max_steps: In place of `maxSteps`, in every react and kernel agent.
        tools: Functions or terms for tool names in the config, ahead of records and MCP servers.
        memory_store: Facts that the agent is shown. It is read at each call.
        conversation: Whose memory it uses when the context names no conversation.
        library: Where tool names are looked up and the agent runs. By default, the default library.
        _confirm_callback: Asked before a risky or named call, with the `ToolCall` and the `Decision`.
        _audit_log_path: In place of `guard.auditLog`.
    """
    for name in unknown:
        known = [name for name in from_config.__annotations__ if name not in ("source", "unknown", "return")]
        hint = did_you_mean(name, known) or f"The overrides are: {', '.join(known)}."
        raise ConfigError(f"from_config has no override {name!r}.", hint=hint)
    audit_log = str(Path(_audit_log_path).expanduser().absolute()) if _audit_log_path else ""
    overrides = Overrides(
        model, temperature, max_steps, tools or {}, memory_store, conversation, _confirm_callback, audit_log
    )
    _check_overrides(overrides)
    document = read_document(source)
    config, findings = _checked(document)

    def registry() -> Registry:  # the default library is not opened for a config that names no record
        return (library or cast("OpenLibrary", Context().library)).host.registry

    compiler = Compiler(document, _identity(config, document), overrides, _near_records(cache(registry)))
    term = compiler.compile(config)
    idle = _idle_parts(findings)
    if unused := [name for name in overrides.tools if name not in compiler.injected]:
        idle.append(f"{document.file} offers no tool {', '.join(unused)}. List it in mcp.localTools.")
    for message in idle:
        warnings.warn(message, ConfigWarning, stacklevel=2)
    return term.bound_to(library) if library else term


def build_agent(config: Source, overrides: Mapping[str, Any] | None = None) -> Term:
    """`from_config`, with the overrides as one mapping."""
    return from_config(config, **(overrides or {}))


def validate_schema(config: Source) -> list[Finding]:
    """Apply the schema rules alone: raise `SchemaError` for any error, or else give the warnings."""
    return _checked(read_document(config))[1]


def describe_config(source: Source, **overrides: Any) -> str:
    """What a config compiles to, as an indented term. Its tools need not exist."""
    document = read_document(source)
    config, _ = _checked(document)
    scopes = validate(document, Report(document.file))
    servers = (scope.agent.mcp.online_tool for scope in scopes if scope.agent.mcp)
    online = {name: str for tools in servers for names in tools.values() for name in names}
    known = {name: value for name, value in overrides.items() if name in Overrides.__dataclass_fields__}
    given = Overrides(**known)
    _check_overrides(given := replace(given, tools={**online, **(given.tools or {})}))
    return outline(Compiler(document, "", given, lambda name: None).compile(config))


def config_drafts(
    registry: Registry, source: Source, name: str | None = None
) -> tuple[list[Draft], list[str]]:
    """What to save for a config, and what to warn of. By default it is named by its agentId, name or file."""
    from functionz.registry.term_drafts import refuse_cycles, term_drafts

    document = read_document(source)
    config, findings = _checked(document)
    if secrets := [finding for finding in findings if finding.rule == "S014"]:
        raise SchemaError(secrets)  # a record is kept for good, shown, and exported
    title = config.agent_id or config.name or (document.path.stem if document.path else "agent")
    name = name or re.sub(r"[^\w-]+", "_", title).strip("_-")
    term = Compiler(document, name, Overrides(), _near_records(lambda: registry)).compile(config)
    drafts = term_drafts(
        registry,
        name,
        term,
        description=config.description or None,
        metadata={TEXT_KEY: document.text},
        provenance=Provenance(author=document.path.name if document.path else ""),
    )
    refuse_cycles(registry, drafts)
    return drafts, _idle_parts(findings)


def _checked(document: Document) -> tuple[AgentConfig, list[Finding]]:
    if framework := foreign.recognise(document):
        raise ConfigError(
            f"{document.file} is a {framework.name} file, not a functionz agent.",
            hint="`functionz lint` can check it. To run it here, give it a type and a systemPrompt.",
        )
    report = Report(document.file)
    scopes = validate(document, report)
    findings = report.findings()
    if errors := [finding for finding in findings if finding.level is Severity.ERROR]:
        raise SchemaError(errors)
    return scopes[0].agent, findings


def _idle_parts(findings: list[Finding]) -> list[str]:
    return [str(finding) for finding in findings if finding.rule in ("S009", "S011", "S013")]


def _check_overrides(given: Overrides) -> None:
    steps, temperature = given.max_steps, given.temperature
    if steps is not None and not (type(steps) is int and steps > 0):
        raise ConfigError(f"max_steps must be a whole number above 0, not {steps!r:.80}.")
    if temperature is not None and not (isinstance(temperature, (int, float)) and 0 <= temperature <= 2):
        raise ConfigError(f"temperature must be a number from 0 to 2, not {temperature!r:.80}.")
    if not isinstance(given.tools, Mapping):
        raise ConfigError("tools must map names to functions.", hint='For example: tools={"add": add}.')


def _identity(config: AgentConfig, document: Document) -> str:
    """Two files that both lack an agentId must not share their memories."""
    origin = str(document.path.resolve()) if document.path else document.text
    return config.agent_id or f"agent-{hashlib.sha256(ascii(origin).encode()).hexdigest()[:12]}"


def _near_records(registry: Callable[[], Registry]) -> Callable[[str], list[str] | None]:
    return lambda name: None if registry().find(name) else [record.name for record in registry().all()]
