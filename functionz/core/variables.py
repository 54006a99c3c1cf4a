"""`${VAR}` in a stored term: filled in when it runs, and kept out of that run's log."""

import re

from functionz.core.context import Context

_REFERENCE = re.compile(r"\$\{\w+\}")


def expand(ctx: Context, text: str) -> str:
    """`text` with each `${NAME}` replaced by that setting, whose value is masked from here on."""
    settings = ctx.host.settings
    ctx.run.mask.add(map(settings.expand, _REFERENCE.findall(text)))
    return settings.expand(text)
