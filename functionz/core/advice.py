"""What a hint advises, as data. A page has no command line, so it offers its own way to the same end.

An error whose hint names a command or a flag has `advice=` in its context, beside the facts that it needs.
"""

from __future__ import annotations

from enum import StrEnum
from typing import Any

from functionz.core.errors import FunctionzError, explain


class Advice(StrEnum):
    ACCEPT_OR_ADAPT = "accept_or_adapt"
    """The changed data that stopped `run_id`."""
    ACTIVATE = "activate"
    """`version` of `function`."""
    ARCHIVE_CALLERS = "archive_callers"
    """Those of `function`."""
    ASK_AGAIN = "ask_again"
    ASK_WITH_GRANT = "ask_with_grant"
    ATTACH = "attach"
    EDIT = "edit"
    """`function`."""
    GRANT = "grant"
    """`grant`, to `function`."""
    MOVE_RESULTS = "move_results"
    """Those of a routine."""
    RAISE_LIMIT = "raise_limit"
    """`limit`, of `function`."""
    REMAKE_ROUTINE = "remake_routine"
    RENAME_ROUTINE = "rename_routine"
    RESTORE = "restore"
    """`function`."""
    RESUME = "resume"
    REWORD = "reword"
    SAVE_ANYWAY = "save_anyway"
    SAY_WHAT_IS_WRONG = "say_what_is_wrong"
    """With `function`."""
    SEE_ROUTINES = "see_routines"
    SEE_RUNS = "see_runs"
    SHARE_KEY = "share_key"
    STORE_SECRET = "store_secret"
    """`secret`."""


def advice_in(error: BaseException) -> list[dict[str, Any]]:
    """The context and the `hint` of each error with advice that `error` is, or quotes as its cause."""
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and cause not in chain:
        chain.append(cause)
    return [
        {**link.context, "hint": link.hint}
        for link in chain
        if isinstance(link, FunctionzError) and "advice" in link.context and link.hint in explain(error)
    ]
