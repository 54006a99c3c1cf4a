"""`Lam`: a prompt as a function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from functionz.core.blocking import settle
from functionz.core.context import Context
from functionz.core.messages import Sampling, user
from functionz.core.ports import ModelLike
from functionz.core.term import Term
from functionz.runtime.turn.loop import take_turn
from functionz.runtime.turn.profile import TurnProfile
from functionz.runtime.turn.results import as_shown


@dataclass(frozen=True)
class Lam(Term):
    """A turn with no tools and no history: `prompt` is the system message, the input the user's.

    With no `model`, the library's default serves. Parameters left `None` are not sent.
    """

    name: str
    prompt: str = ""
    model: ModelLike = None
    temperature: float | None = None
    max_tokens: int | None = None
    output_parser: Term | Callable[[str], Any] | None = None
    _: KW_ONLY
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    description: str = ""

    async def apply(self, x: Any, ctx: Context) -> Any:
        sampling = Sampling(self.temperature, self.max_tokens, self.top_p, tuple(self.stop))
        profile = TurnProfile(self.prompt, model=self.model, sampling=sampling)
        asked = user(*await as_shown(x, ctx.host.settings))
        text = (await take_turn(ctx, [asked], profile)).answer()
        if isinstance(self.output_parser, Term):
            return await ctx.call(self.output_parser, text)
        return await settle(self.output_parser(text)) if self.output_parser else text
