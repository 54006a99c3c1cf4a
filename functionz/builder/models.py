"""Which model does which job, and how far it is trusted."""

from __future__ import annotations

import re

from functionz.builder.question import Effort, Question
from functionz.core.context import Context
from functionz.core.messages import Sampling
from functionz.core.ports import Model
from functionz.core.settings import Settings
from functionz.model.choice import is_embedded

_CAPABLE_FROM = 12e9  # parameters. Below that, few models hold a conversation with tools together
_SIZE = re.compile(r"(?<![a-z\d.])e?(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])")
# Ollama's tag `latest` hides the size. For these it is a large one.
_LARGE_UNLESS_TAGGED = re.compile(
    r"llama3\.3|llama4|gpt-oss|qwq|qwen3-coder|mixtral|mistral-(?:small|large)|devstral|magistral|codestral"
    r"|command-[ar](?:-plus)?|deepseek-v3|phi4(?!-mini)|nemotron(?!-mini)|[:-]cloud$"
)


def maker(ctx: Context) -> Model:
    """The model that writes code. The library's own chooses among stored functions, if it is another."""
    return ctx.model(ctx.host.settings.get("FUNCTIONZ_BUILD_MODEL"))


def is_small(model: Model, settings: Settings) -> bool:
    """Whether it gets the short pipeline, and has its judgement checked by rules, rather than the agent."""
    return builder_for(model, settings)[0] == "pipeline"


def builder_for(model: Model, settings: Settings) -> tuple[str, str]:
    """`agent` or `pipeline`, and why."""
    builder = settings.choice("FUNCTIONZ_BUILDER", ("auto", "agent", "pipeline"), "auto")
    if builder != "auto":
        return builder, "FUNCTIONZ_BUILDER says so"
    name, bound = model.name.lower(), f"{_CAPABLE_FROM / 1e9:g} billion parameters"
    if size := _SIZE.search(name):
        experts, count, unit = size.groups()
        if int(experts or 1) * float(count) * {"b": 1e9, "m": 1e6}[unit] < _CAPABLE_FROM:
            return "pipeline", f"by its name the model has fewer than {bound}"
        return "agent", f"by its name the model has at least {bound}"
    if not name.startswith(("local/", "ollama/", "lmstudio/")):
        return "agent", "the model's name gives no size, and a hosted one is taken to be large"
    if _LARGE_UNLESS_TAGGED.search(name):
        return "agent", "the model is of a family that is known to be large"
    return "pipeline", "the model's name gives no size, and a local one is taken to be small"


def maker_is_small(ctx: Context) -> bool:
    return is_small(maker(ctx), ctx.host.settings)


def effort_for(ctx: Context, question: Question) -> Effort:
    usual = Effort.QUICK if maker_is_small(ctx) else Effort.CAREFUL
    return question.effort or Effort(ctx.host.settings.choice("FUNCTIONZ_EFFORT", tuple(Effort), usual))


def sampling(model: Model, tokens: int, temperature: float = 0, seed: int | None = None) -> Sampling:
    """`tokens` caps only the embedded model: any other may spend far more on reasoning first."""
    return Sampling(
        temperature, tokens if is_embedded(model) else None, seed=seed if is_embedded(model) else None
    )
