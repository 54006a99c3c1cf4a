"""Which model does which job, and how far it is trusted."""

from __future__ import annotations

from functionz.builder.question import Effort, Question
from functionz.core.context import Context
from functionz.core.messages import Sampling
from functionz.core.ports import Model
from functionz.model.choice import is_embedded


def maker(ctx: Context) -> Model:
    """The model that plans and writes code. The library's own chooses among stored functions."""
    return ctx.model(ctx.host.settings.get("FUNCTIONZ_BUILD_MODEL"))


def effort_for(ctx: Context, question: Question) -> Effort:
    usual = Effort.QUICK if is_embedded(maker(ctx)) else Effort.CAREFUL
    return question.effort or Effort(ctx.host.settings.choice("FUNCTIONZ_EFFORT", tuple(Effort), usual))


def is_small(model: Model) -> bool:
    """Whether it runs on the user's own machine, and so is likely to be weak at judging."""
    return model.name.startswith(("local/", "ollama/"))


def is_wary(ctx: Context) -> bool:
    """Whether the model is shown only what the request names. A small one calls whatever it sees."""
    usual = "wary" if is_small(ctx.model()) else "trusting"
    return ctx.host.settings.choice("FUNCTIONZ_MATCHING", ("wary", "trusting"), usual) == "wary"


def sampling(model: Model, tokens: int, temperature: float = 0, seed: int | None = None) -> Sampling:
    """`tokens` caps only the embedded model: a hosted one may spend far more on reasoning first."""
    return Sampling(
        temperature, tokens if is_embedded(model) else None, seed=seed if is_embedded(model) else None
    )
