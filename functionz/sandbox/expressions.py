"""One RestrictedPython expression, such as a validator or a condition, evaluated in this process.

It sees copies of plain data and a short list of functions. Each operation is weighed before or after it is
done, so none takes long, and the clock is read between them.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from functionz.core import limits, values
from functionz.core.context import Context
from functionz.core.errors import ConfigError, FunctionError, FunctionzError
from functionz.core.term import Term
from functionz.core.text import shorten
from functionz.sandbox.meter import FUNCTIONS, Meter


@dataclass(frozen=True)
class Expression(Term):
    """The value of a Python expression over the input `x`, such as `len(x) > 10 and "error" not in x`.

    Text that is not such an expression is a `ConfigError` here, before anything runs.
    """

    text: str

    def __post_init__(self) -> None:
        compile_expression(self.text)

    async def apply(self, x: Any, ctx: Context) -> Any:
        return compile_expression(self.text)(x=x)


def compile_expression(text: str, names: Iterable[str] = ("x",)) -> Callable[..., Any]:
    """Check `text` without running any of it, and return a function that takes `names` as keywords.

    Raises `ConfigError` for bad syntax or an unknown name. The function raises `FunctionError` when the
    expression does, and `SandboxViolation` when it is too costly.
    """
    if not isinstance(text, str):
        raise ConfigError(f"An expression is text, not {text!r:.80}.")
    limits.check("The expression", len(text), limits.EXPRESSION_CHARS, "characters")
    return _compiled(text.strip(), tuple(names))


@lru_cache(maxsize=256)
def _compiled(text: str, names: tuple[str, ...]) -> Callable[..., Any]:
    from functionz.sandbox.restricted import restrict_expression

    label = f"The expression `{shorten(' '.join(text.split()), 80)}`"
    warnings.filterwarnings("ignore", module="<expression>")
    try:
        tree = restrict_expression(ast.parse(text, "<expression>", "eval"), {*names, *FUNCTIONS})
        code = compile(tree, "<expression>", "eval", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "it is malformed or nested too deeply"
        hint = f"Write one Python expression over {', '.join(names) or 'constants'}."
        raise ConfigError(f"{label} cannot be used: {reason.rstrip('.')}.", hint=hint) from None

    def evaluate(**given: Any) -> Any:
        data = {name: values.decode(values.encode(value, lenient=True)) for name, value in given.items()}
        meter = Meter(label, data)
        try:
            return meter.finished(eval(code, {"__builtins__": {}, **FUNCTIONS, **data, **meter.guards()}))
        except FunctionzError:
            raise
        except Exception as error:
            raise FunctionError.raised(label, type(error).__name__, str(error)) from None

    return evaluate
