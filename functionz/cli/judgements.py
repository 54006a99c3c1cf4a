"""`functionz judgements`."""

from typing import Annotated

import typer

from functionz.cli import console
from functionz.core.errors import NotFound
from functionz.core.values import as_text
from functionz.storage.judgements import JudgementStore

_ID_CHARS = 8


def judgements(
    step: Annotated[str | None, typer.Argument(help="A step's id, as listed.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget that step's answers, or all.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """List the model steps whose answers are remembered, show one's answers, or forget them.

    functionz judgements 3fa85f64 --clear
    """
    store = JudgementStore(console.library().host.database)
    steps = [item for item in store.steps() if step is None or step in (item.id, item.id[:_ID_CHARS])]
    if step is not None and not steps:
        raise NotFound(f"There is no model step {step!r}.", hint="List them with: functionz judgements")
    if clear:
        store.forget(steps)
        count = sum(item.items for item in steps)
        console.outcome({"forgotten": count}, f"Forgot {console.counted(count, 'answer')}.", as_json)
    elif as_json:
        console.result_json(store.of(steps[0]) if step else steps)
    elif step:
        console.table(("ANSWER", "ITEM"), [(as_text(item.answer), item.item) for item in store.of(steps[0])])
    elif steps:
        rows = [(item.id[:_ID_CHARS], f"{item.items:,}", item.model, item.instruction) for item in steps]
        console.table(("STEP", "ITEMS", "MODEL", "INSTRUCTION"), rows)
    else:
        console.say("No function has asked a model about items yet.")
