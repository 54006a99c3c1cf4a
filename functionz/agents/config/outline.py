"""A compiled agent as text: the constructs that it is made of, one a line."""

from __future__ import annotations

from collections.abc import Iterator

from functionz.agents.config.gateway import Gated, GatedTool
from functionz.agents.config.memory import ChatMemory
from functionz.agents.config.parts import Agent
from functionz.agents.config.react import React
from functionz.agents.config.structured import Structured
from functionz.agents.kernel import Kernel
from functionz.agents.rag import AgenticRAG, Documents, RAGTool
from functionz.core.messages import ModelConfig, Sampling
from functionz.core.ports import ModelLike
from functionz.core.term import Ref, Term
from functionz.core.text import printable, shorten
from functionz.runtime.terms import Compose, Guard, Memory, Par, Route
from functionz.runtime.terms.tree import children
from functionz.runtime.turn.lam import Lam
from functionz.runtime.turn.profile import Terminate
from functionz.sandbox.expressions import Expression

_Parts = list[tuple[str, Term | str]]


def outline(term: Term) -> str:
    description = getattr(term, "description", "")
    heading = [f"# {' '.join(description.split())}"] if description else []
    body = term.body if isinstance(term, Agent) else term
    return printable("\n".join([*heading, *_lines(f"{term.label} = ", body, 0)]))


def _lines(lead: str, term: Term | str, depth: int) -> Iterator[str]:
    if isinstance(term, Agent):
        lead, term = f"{lead}{term.name} = ", term.body
    head, parts = (term, []) if isinstance(term, str) else _construct(term)
    yield f"{'  ' * depth}{lead}{head}"
    for inner_lead, part in parts:
        yield from _lines(inner_lead, part, depth + 1)


def _construct(term: Term) -> tuple[str, _Parts]:
    inside: _Parts = [("", child) for child in children(term)]
    match term:
        case Lam():
            sampling = Sampling(term.temperature, term.max_tokens, term.top_p, term.stop)
            return _lam(term.name, term.prompt, term.model, sampling), []
        case React():
            think = _lam(term.name, term.prompt, term.model, term.sampling)
            gains = [verb for verb, on in (("search", term.can_search), ("build", term.can_build)) if on]
            parts: _Parts = [("think = ", think), *(("tool ", tool) for tool in term.tools)]
            parts += [("", f"may {' and '.join(gains)} functions")] if gains else []
            return f"Loop(think >> act >> observe, max_steps={term.max_steps}, mode={term.mode})", parts
        case Route():
            arms: _Parts = [(f"{label} → ", route) for label, route in term.routes.items()]
            return "Route", [
                ("by ", term.classifier),
                *arms,
                *([("_ → ", term.default)] if term.default else []),
            ]
        case Kernel():
            nodes: _Parts = []
            for name, node in term.nodes.items():
                edges = "".join(f", {outcome} → {target or 'end'}" for outcome, target in node.edges.items())
                tools = f" with {', '.join(node.tools)}" if node.tools else ""
                work = node.prompt if isinstance(node.prompt, Term) else _quoted(node.prompt) + tools
                nodes.append((f"{name} ({node.kind.name.lower()}{edges}): ", work))
            model = _model(term.llm, term.sampling)  # type: ignore[arg-type]
            return f"Kernel(entry={term.entry}, max_steps={term.max_steps}, {term.perm.mode}, {model})", nodes
        case Memory(conversation=ChatMemory() as kept):
            return f"Memory({kept.strategy}, size={kept.size}, ttl={kept.ttl:g})", inside
        case Guard():
            checks = [term.validator.text] if isinstance(term.validator, Expression) else []
            checks += [f"max_length={term.max_length}"] if term.max_length else []
            return f"Guard({', '.join(checks)}, retry={term.retry}, fallback={term.on_fail})", inside[:1]
        case Gated():
            asked = "".join(f", {name}=ask" for name in term.gateway.require_approval)
            return f"ToolGateway(critical=deny, high={term.gateway.on_high.value}{asked})", inside
        case GatedTool():
            return "GatedTool", inside
        case Structured():
            fields = ", ".join(term.schema.get("properties", ())) or term.schema.get("type", "")
            return f"Structured({fields})", inside or [
                ("", _lam(term.name, term.prompt, term.model, term.sampling))
            ]
        case AgenticRAG(rag=RAGTool(store=Documents() as documents) as rag):
            return f"AgenticRAG({documents.path}, {documents.backend}, top_k={rag.top_k})", inside[:1]
        case Compose() | Par() | Memory():
            return type(term).__name__, inside
        case Terminate():
            return "terminate = λx.x", []
        case Ref():
            return f"Ref({term.name})", []
    return f"Tool({term.label})" if hasattr(term, "name") else term.label, []


def _lam(name: str, prompt: str, model: ModelLike, sampling: Sampling) -> str:
    return f"Lam({name}, {_quoted(prompt)}, {_model(model, sampling)})"


def _model(model: ModelLike, sampling: Sampling) -> str:
    name = model if isinstance(model, str) or model is None else model.name
    where = " at its own URL" if isinstance(model, ModelConfig) and model.base_url else ""
    heat = "" if sampling.temperature is None else f", temperature={sampling.temperature:g}"
    return f"model={(name or 'default').rstrip('/')}{where}{heat}"


def _quoted(prompt: str) -> str:
    return f'"{shorten(" ".join(prompt.split()), 40)}"'
