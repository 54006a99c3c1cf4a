"""Finding and building functions, as functions. The builder's steps go by their names in BabyAGI."""

import sys
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from functionz.builder.ask import Ask, begin
from functionz.builder.imagining import imagine
from functionz.builder.personas import SelfBuild
from functionz.builder.question import Question
from functionz.builder.reuse import choosing
from functionz.builder.reuse.offering import search
from functionz.builder.reuse.wordings import recall
from functionz.builder.workshop import workshop
from functionz.builder.write import planning
from functionz.builder.write.building import write_helper
from functionz.core.context import Context
from functionz.core.errors import InputError
from functionz.core.records import BodyKind, Draft
from functionz.core.term import Args
from functionz.registry.admission import admit
from functionz.registry.natives import native


@native(guarded=False, repeatable=True)
def search_functions(ctx: Context, query: str, k: int = 5) -> list[dict[str, Any]]:
    """Find the stored functions, skills and agents that best match a description."""
    hits = workshop(ctx).index.search(
        query, k, where=lambda entry: entry.kind != BodyKind.NATIVE, emit=ctx.emit
    )
    return [{"name": hit.name, "description": hit.description, "score": hit.score} for hit in hits]


@native(repeatable=True)
async def build_function(ctx: Context, request: str) -> str:
    """Find or write, test and store a function for a request, and give its name."""
    name: str = (await ctx.call(Ask(), Question(request, for_function=True))).function
    return name


@native(repeatable=True)
async def process_user_input(ctx: Context, user_input: str) -> Any:
    """Answer a request with a stored function, building one if none fits."""
    return (await ctx.call(Ask(), user_input)).value


@native(repeatable=True)
async def self_build(ctx: Context, user_description: str, X: int = 3) -> list[dict[str, Any]]:
    """Imagine X requests from a kind of user, and build a function for each."""
    return [attempt.to_dict() for attempt in await ctx.call(SelfBuild(X), user_description)]


@native(repeatable=True)
async def generate_queries(
    ctx: Context, user_description: str, X: int = 3, max_retries: int = 3
) -> list[str]:
    """Imagine X distinct requests from a kind of user."""
    return await imagine(ctx, user_description, X, max_retries)


@native(repeatable=True)
async def check_existing_functions(ctx: Context, user_input: str) -> dict[str, Any]:
    """Say whether a stored function does exactly what a request asks."""
    ctx, job = await begin(ctx, Question(user_input))
    match = recall(workshop(ctx), job.reading) or await choosing.choose(
        ctx, job.reading, await search(ctx, job.reading.topic), need_values=False
    )
    return {"function_found": match is not None, "function_name": match and match.record.name}


@native(repeatable=True)
async def break_down_task(ctx: Context, user_input: str) -> list[dict[str, Any]]:
    """Plan the small functions that a request needs, the entry first."""
    ctx, job = await begin(ctx, Question(user_input))
    stored = [known.record for known in await search(ctx, job.reading.topic)]
    steps = reversed(await planning.plan(ctx, job.reading, stored))
    return [
        {"name": step.name, "description": step.purpose, "dependencies": list(step.uses)} for step in steps
    ]


@native(repeatable=True)
async def generate_function_code(
    ctx: Context, function: dict[str, Any], context: dict[str, Any]
) -> dict[str, Any]:
    """Write and check the code of one planned function, without storing it."""
    *helpers, made = await _write(ctx, function, context)
    inlined = {helper.name for helper in helpers}
    return {
        "function_name": made.name,
        "code": "\n\n".join(item.definition.body for item in (*helpers, made)),
        "metadata": {"description": made.description},
        "imports": sorted({module.name for item in (*helpers, made) for module in item.definition.imports}),
        "dependencies": [name for name in made.definition.dependencies if name not in inlined],
        "key_dependencies": list(made.definition.secrets),
    }


@native(repeatable=True)
async def decide_imports_and_apis(ctx: Context, context: dict[str, Any]) -> dict[str, Any]:
    """Say which modules a planned task needs, by writing its entry and reading the imports from the code."""
    entry = {"name": "entry", "description": context.get("user_input", "")}
    modules = sorted(
        {module.name for item in await _write(ctx, entry, context) for module in item.definition.imports}
    )
    standard = [name for name in modules if name.partition(".")[0] in sys.stdlib_module_names]
    return {
        "standard_imports": standard,
        "external_imports": sorted({*modules} - {*standard}),
        "external_apis": [],
    }


@native()
async def create_function(ctx: Context, function: dict[str, Any], context: dict[str, Any]) -> str:
    """Write, check and store one planned function, and give the name that it took."""
    return (await admit(ctx, workshop(ctx).executor, await _write(ctx, function, context)))[-1].name


@native()
async def generate_functions(
    ctx: Context, function_breakdown: list[dict[str, Any]], context: dict[str, Any]
) -> list[str]:
    """Write a plan's functions in dependency order, and store all of them or none."""
    shop, planned = workshop(ctx), {_step(item).name: item for item in function_breakdown}
    graph = {name: {*_step(item).uses} & planned.keys() - {name} for name, item in planned.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise InputError(f"These functions use each other in a circle: {', '.join(error.args[1])}.") from None
    drafts: tuple[Draft, ...] = ()
    for name in order:
        if (stored := shop.registry.find(name)) is None or stored.builtin:
            drafts = await _write(ctx, planned[name], context, drafts)
    return [record.name for record in await admit(ctx, shop.executor, drafts)]


@native(repeatable=True)
async def extract_function_parameters(ctx: Context, user_input: str, function_name: str) -> dict[str, Any]:
    """Read a stored function's arguments from a request."""
    ctx, job = await begin(ctx, Question(user_input))
    return await choosing.arguments_for(ctx, job.reading, workshop(ctx).registry.get(function_name))


@native(guarded=False)
async def run_final_function(ctx: Context, function_name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Run a stored function with these arguments."""
    return await ctx.invoke(function_name, Args(args, kwargs))


async def _write(
    ctx: Context, function: Mapping[str, Any], context: Mapping[str, Any], earlier: tuple[Draft, ...] = ()
) -> tuple[Draft, ...]:
    step = _step(function)
    ctx, job = await begin(ctx, Question(str(context.get("user_input") or step.purpose)))
    stored = [record for name in step.uses if (record := workshop(ctx).registry.find(name))]
    return await write_helper(ctx, job, step, stored, earlier)


def _step(function: Any) -> planning.Step:
    if not isinstance(function, Mapping) or not str(function.get("name", "")).isidentifier():
        raise InputError("A planned function needs a name.", hint="Use an item of break_down_task's result.")
    uses = tuple(map(str, function.get("dependencies") or ()))
    return planning.Step(function["name"], str(function.get("description", "")), uses)
