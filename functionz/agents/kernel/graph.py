"""The kernel: a term that walks a graph of nodes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from functionz.agents.kernel.deciders import Decider
from functionz.agents.kernel.nodes import Kind, Node, State
from functionz.agents.kernel.permission import Permission
from functionz.agents.kernel.visit import Visit
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import ConfigError, Denied, FunctionError, FunctionzError, ToolError, did_you_mean
from functionz.core.events import END, Event
from functionz.core.messages import Sampling
from functionz.core.ports import ModelLike
from functionz.core.term import Ref, Term
from functionz.runtime.terms.fields import assign, check_count
from functionz.runtime.terms.guard import Rejected
from functionz.runtime.terms.tool import TermLike, Tool, as_term

_REMEDIES = {
    "permission denied": "Give the kernel a wider Permission, or the node other tools.",
    "node_not_converged": "Raise the node's max_iter.",
    "not_verified": "Give the verifier a retry edge.",
    "max_steps_exceeded": "Raise max_steps.",
}


class KernelStopped(FunctionzError):
    """A kernel that ran as a term did not succeed. `context["data"]` is what it had found."""


@dataclass(frozen=True, init=False)
class Kernel(Term):
    """Walk a graph of nodes that collect, reason, act and verify, from `entry` until an edge leads nowhere.

    `run(task)` gives the whole `State`. As a term it gives the result of the last node that is not a
    verifier, or raises `KernelStopped`.

    Args:
        llm: A model, its name, or any object with `decide`. By default, the library's model.
        tools: Functions, terms or names of records, by the name that nodes use. A name that is not here is
            a record's.
        perm: A `Permission`, or any object with its `allow`.
        max_steps: Visits to nodes in one run.
        sampling: The temperature and other parameters of every model request.
    """

    nodes: Mapping[str, Node]
    entry: str
    llm: ModelLike | Decider = None
    tools: Mapping[str, Term] = field(default_factory=dict)
    perm: Permission = field(default_factory=Permission)
    max_steps: int = 20
    sampling: Sampling = Sampling()

    def __init__(
        self,
        nodes: Mapping[str, Node] | Iterable[Node],
        entry: str,
        llm: ModelLike | Decider = None,
        tools: Mapping[str, TermLike] | Iterable[TermLike] | None = None,
        perm: Permission | None = None,
        max_steps: int = 20,
        *,
        sampling: Sampling = Sampling(),
    ) -> None:
        assign(
            self, nodes=_checked(nodes, entry), entry=entry, llm=llm, max_steps=max_steps, sampling=sampling
        )
        check_count(self, "max_steps", 1)
        records = {name: Ref(name) for node in self.nodes.values() for name in node.tools}
        assign(self, tools=records | _named(tools or {}), perm=Permission() if perm is None else perm)
        if not callable(getattr(self.perm, "allow", None)):
            raise ConfigError(
                f"{perm!r:.80} is not a permission.", hint='Give one such as Permission("full").'
            )

    def run(self, task: str, ctx: Context | None = None) -> State:
        """Work on `task`. A run that does not succeed says why in the state's `error`."""
        state = State(task)

        async def walk() -> None:
            with contextlib.suppress(KernelStopped):
                async with (ctx or Context()).span(self.label, **self.span_data(task)) as inside:
                    inside.note(result=await self._walk(state, inside))

        block(walk())
        return state

    async def apply(self, x: Any, ctx: Context) -> Any:
        return await self._walk(State(x), ctx)

    async def _walk(self, state: State, ctx: Context) -> Any:
        def keep(event: Event) -> None:
            if event.kind == END and event.parent_path == ctx.path:
                state.trace.append(event)

        name: str | None = self.entry
        written = None
        for step in range(self.max_steps):
            node = self.nodes[name or ""]
            shown = _shown(node, state, written)
            about = {"op": "node", "node": node.id, "step": step, "input": shown}
            async with ctx.watched_by(keep).span(node.id, f"{step}:{node.id}", **about) as inside:
                out = await self._visit(node, shown, state, inside)
                inside.note(out=out, result=out.get("payload", out))
            outcome = _record(node, out, state)
            written = node.kind.writes if outcome == "ok" else written
            if (name := node.edges.get(outcome)) is None:
                break
        else:
            state.error = "max_steps_exceeded"
        if state.error:
            message = f"The kernel stopped at the node {node.id}: {state.error.rstrip('.')}."
            raise KernelStopped(message, hint=_REMEDIES.get(state.error, ""), node=node.id, data=state.data)
        return state.data[written or Kind.VERIFY.writes]

    async def _visit(self, node: Node, shown: dict[str, Any], state: State, ctx: Context) -> dict[str, Any]:
        visit = Visit(node, shown, self.llm, self.sampling, self.tools, self.perm)
        try:
            return await visit.run(ctx)
        except Denied as refusal:
            ctx.note(reason=refusal.explain())
            return {"error": "permission denied"}
        except (FunctionError, KernelStopped, Rejected, ToolError) as error:
            return {"error": error.explain()}
        finally:
            if visit.results:
                state.data.setdefault("_scratch", []).extend(visit.results)


def _shown(node: Node, state: State, latest: str | None) -> dict[str, Any]:
    """The task, what this kind of node reads (or else the latest result), and what went wrong last time."""
    reads = node.kind.reads if node.kind.reads is None or node.kind.reads in state.data else latest
    shown = {"task": state.task}
    shown |= {key: state.data[key] for key in (reads, "objection") if key in state.data and key}
    return shown | ({"error": state.error} if state.error and state.error != "not_verified" else {})


def _record(node: Node, out: Mapping[str, Any], state: State) -> str:
    """Write a visit's result to the state, and name the edge to follow."""
    state.error = str(out["error"]) if out.get("error") else None
    if state.error:
        return "error"
    state.data[node.kind.writes] = out["payload"]
    if node.kind is not Kind.VERIFY:
        return "ok"
    state.data.pop("objection", None)
    if out["ok"]:
        return "done"
    state.error = "not_verified"
    state.data["objection"] = (
        out.get("objection") or out.get("reason") or out["payload"] or "It was rejected."
    )
    return "retry"


def _checked(given: Mapping[str, Node] | Iterable[Node], entry: str) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for name, node in given.items() if isinstance(given, Mapping) else ((None, node) for node in given):
        if not isinstance(node, Node):
            raise ConfigError(f"{node!r:.80} is not a Node.")
        if nodes.setdefault(name or node.id, node) is not node:
            raise ConfigError(f"Two nodes have the id {node.id}.")
    targets = {"The entry": entry} | {
        f"The edge {outcome!r} of {name}": target
        for name, node in nodes.items()
        for outcome, target in node.edges.items()
        if target is not None
    }
    for source, target in targets.items():
        if target not in nodes:
            hint = did_you_mean(str(target), nodes) or f"The nodes are: {', '.join(nodes) or 'none'}."
            raise ConfigError(f"{source} leads to {target!r}, which is not a node.", hint=hint)
    return nodes


def _named(tools: Mapping[str, TermLike] | Iterable[TermLike]) -> dict[str, Term]:
    if not isinstance(tools, Mapping):
        return {tool.label: tool for tool in map(as_term, tools)}
    return {
        name: as_term(tool) if isinstance(tool, (Term, str)) else Tool(name, tool)
        for name, tool in tools.items()
    }
