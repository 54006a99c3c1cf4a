"""The constructs, as functions over the names of stored functions.

Each is named as its class is, which leaves words such as `loop` and `route` free for users' own functions.
"""

from dataclasses import dataclass
from typing import Any

import functionz
from functionz.core.context import Context
from functionz.core.errors import InputError
from functionz.core.term import Args, Term
from functionz.registry.natives import native

# A construct only arranges calls, each of which is journalled on its own.
_construct = native(repeatable=True)


@dataclass(frozen=True)
class _Named(Term):
    """A record that the caller named, which is therefore called through the gate."""

    name: str

    async def apply(self, x: Any, ctx: Context) -> Any:
        term = ctx.resolve(self.name)
        return await ctx.invoke(term, Args.of(x, term.signature().parameters))


def _one(name: str | None) -> Term | None:
    return None if name is None else _Named(name)


def _all(names: list[str]) -> list[Term]:
    return [_Named(str(name)) for name in names]


@_construct
async def Lam(ctx: Context, input: Any, prompt: str) -> Any:
    """Lambda abstraction: a prompt as a function, which the model applies to the input."""
    return await ctx.call(functionz.Lam("Lam", prompt), input)


@_construct
async def Dataset(ctx: Context, input: Any, examples: list[Any], description: str = "") -> Any:
    """A few-shot function, which the model learns from (input, output) pairs and applies to the input."""
    return await ctx.call(functionz.Dataset(examples, description).to_lam(), input)


@_construct
async def Tool(ctx: Context, input: Any, name: str) -> Any:
    """Application of a primitive: call the stored function of this name on the input."""
    return await ctx.call(_Named(name), input)


@_construct
async def Identity(ctx: Context, input: Any) -> Any:
    """The identity function: return the input as it is."""
    return input


@_construct
async def Compose(ctx: Context, input: Any, steps: list[str]) -> Any:
    """Function composition, f >> g: chain stored functions into a pipeline, each fed the last result."""
    return await ctx.call(functionz.Compose(*_all(steps)), input)


@_construct
async def If(ctx: Context, input: Any, cond: str, then: str, otherwise: str | None = None) -> Any:
    """A conditional: run one of two stored functions, as a third is true or false of the input."""
    return await ctx.call(functionz.If(_Named(cond), _Named(then), _one(otherwise)), input)


@_construct
async def Route(
    ctx: Context, input: Any, classifier: str, routes: dict[str, str], default: str | None = None
) -> Any:
    """Case dispatch: a classifier labels the input, and the stored function routed to that label runs."""
    cases = {label: _Named(name) for label, name in routes.items()}
    return await ctx.call(functionz.Route(_Named(classifier), cases, _one(default)), input)


@_construct
async def Handoff(
    ctx: Context, input: Any, selector: str, agents: list[str], fallback: str | None = None
) -> Any:
    """Delegation: hand the input off to whichever of several stored agents a selector names."""
    registry = {agent.label: agent for agent in _all(agents)}
    return await ctx.call(functionz.Handoff(_Named(selector), registry, _one(fallback)), input)


@_construct
async def Loop(ctx: Context, input: Any, body: str, condition: str | None = None, max_steps: int = 10) -> Any:
    """A bounded Y combinator: repeat a stored function on its own result until a condition holds."""
    return await ctx.call(functionz.Loop(_Named(body), _one(condition), max_steps), input)


@_construct
async def Pair(ctx: Context, input: Any, first: str, second: str) -> Any:
    """A Church pair: apply two stored functions to one input, and return both results."""
    return await ctx.call(functionz.Pair(_Named(first), _Named(second)), input)


@_construct
async def Fst(ctx: Context, pair: Any) -> Any:
    """The first projection of a Church pair."""
    return await ctx.call(functionz.Fst(), pair)


@_construct
async def Snd(ctx: Context, pair: Any) -> Any:
    """The second projection of a Church pair."""
    return await ctx.call(functionz.Snd(), pair)


@_construct
async def Par(ctx: Context, input: Any, branches: list[str]) -> Any:
    """Fan-out, f | g: run stored functions in parallel on one input, and return their results in order."""
    return await ctx.call(functionz.Par(*_all(branches)), input)


@_construct
async def AsyncPar(
    ctx: Context, input: Any, agents: list[str], max_workers: int = 64, timeout: float | None = None
) -> Any:
    """Fan-out with limits: run stored agents concurrently on one input, with a cap and a timeout."""
    return await ctx.call(functionz.AsyncPar(*_all(agents), max_workers=max_workers, timeout=timeout), input)


@_construct
async def Map(ctx: Context, input: Any, body: str) -> Any:
    """Fan-out over items: run one stored function on each of them in parallel."""
    return await ctx.call(functionz.Map(_Named(body)), input)


@_construct
async def Guard(ctx: Context, input: Any, agent: str, validator: str, retry: int = 0) -> Any:
    """An output constraint: validate a stored agent's result, and retry with the objection."""
    return await ctx.call(functionz.Guard(_Named(agent), _Named(validator), retry), input)


@_construct
async def Memory(ctx: Context, input: Any, agent: str, store: dict[str, Any]) -> Any:
    """Environment extension: run a stored agent whose models are shown remembered facts."""
    return await ctx.call(functionz.Memory(_Named(agent), store), input)


@_construct
async def SharedMemory(ctx: Context, input: Any, agents: list[str]) -> dict[str, Any]:
    """A shared environment: stored agents answer in turn, each seeing what the earlier ones wrote."""
    shared = functionz.SharedMemory()
    for agent in _all(agents):
        await ctx.call(shared.wrap(agent, key=agent.label), input)
    return dict(shared)


@_construct
async def Channel(ctx: Context, input: Any, senders: list[str], handler: str) -> Any:
    """Message passing: stored agents Send their results on a queue, and a handler gets each to Receive."""
    channel = functionz.Channel()
    sends = [functionz.Send(sender, channel) for sender in _all(senders)]
    receives = [functionz.Receive(channel, _Named(handler))] * len(sends)
    return (await ctx.call(functionz.Par(*sends, *receives), input))[len(sends) :]


@_construct
async def GroupChat(
    ctx: Context, input: Any, agents: list[str], max_rounds: int = 10, termination: str = "DONE"
) -> Any:
    """A multi-agent discussion: stored agents speak in turn until one says the stop word."""
    return await ctx.call(functionz.GroupChat(_all(agents), max_rounds, termination=termination), input)


@_construct
async def SkillAgent(ctx: Context, input: Any) -> Any:
    """Skill discovery: let the model choose the stored skill that fits the input, and run it."""
    return await ctx.call(functionz.SkillAgent(), input)


@_construct
async def Kernel(ctx: Context, input: Any, nodes: list[dict[str, Any]], max_steps: int = 20) -> Any:
    """A graph of nodes that collect, reason, act and verify, walked from the first one."""
    try:
        graph = [functionz.Node(**{**node, "kind": functionz.Kind[node["kind"].upper()]}) for node in nodes]
        entry = graph[0].id
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            f"The nodes cannot be read: {error!r}.",
            hint='Write each as {"id": "a", "kind": "act", "prompt": "...", "tools": [], "edges": {}}.',
        ) from error
    return await ctx.call(functionz.Kernel(graph, entry, max_steps=max_steps), input)
