"""A failure as a page tells it: its cause, and in place of a command to type, a way on from here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from flask import url_for

from functionz.core.advice import Advice, advice_in
from functionz.core.errors import explain
from functionz.core.events import Event
from functionz.dashboard.site import PAGES
from functionz.files.remarks import Offer

Facts = Mapping[str, Any]


@dataclass(frozen=True)
class WayOn:
    words: str
    label: str = ""
    address: str = ""
    """Of the page where it is done, which shows what the user is agreeing to."""


@dataclass(frozen=True)
class Trouble:
    cause: str
    ways: tuple[WayOn, ...] = ()

    @classmethod
    def of(cls, failure: BaseException | Event | str) -> Trouble:
        """From an error, or from a span that ended with one."""
        if isinstance(failure, Event):
            if offer := Offer.read(failure.get("details", {}).get("offer")):
                return cls(offer.finding, (WayOn("Attach the file again, and choose in its preview."),))
            return cls._advised(failure.get("error") or failure.get("failure", ""), failure.get("advice", ()))
        if isinstance(failure, str):
            return cls(failure)
        return cls._advised(explain(failure), advice_in(failure))

    @classmethod
    def _advised(cls, said: str, advice: Iterable[Facts]) -> Trouble:
        ways = []
        for facts in advice:
            if facts["advice"] in list(Advice):  # a later release may have written the log
                said = re.sub(rf" {re.escape(facts['hint'])}\.?", "", said) if facts["hint"] else said
                ways.append(_way(Advice(facts["advice"]), facts))
        return cls(said, tuple(reversed(ways)))  # what lies behind it comes first


def _way(advice: Advice, facts: Facts) -> WayOn:
    name, grant = facts.get("function", ""), facts.get("grant", "")
    match advice:
        case Advice.ACCEPT_OR_ADAPT:
            words = "Accept the change, or have the function adapted to it."
            return _to(words, "See the change", "runs.one", run_id=facts["run_id"])
        case Advice.ACTIVATE:
            words = f"You can make version {facts['version']} the one that runs."
            return _to(words, "See its versions", "function.versions", name=name, new=facts["version"])
        case Advice.ARCHIVE_CALLERS:
            return _to("", "Choose what to archive", "archiving.archive", name=name)
        case Advice.ASK_AGAIN:
            return _to("Ask again, with an example of the right answer.", "Go to Ask", "ask.show")
        case Advice.ASK_WITH_GRANT:
            return WayOn(f"Nothing was stored. Ask again, with {grant} under “What the function may reach”.")
        case Advice.ATTACH:
            return WayOn("Attach the file yourself, and it is lent for that run.")
        case Advice.EDIT:
            return _to("Edit it yourself, or ask for another.", f"Edit {name}", "editing.edit", name=name)
        case Advice.GRANT:
            return _to("", "Review this grant", "function.show", name=name, grant=grant, _anchor="grants")
        case Advice.MOVE_RESULTS:
            return WayOn("Choose another folder for the results.")
        case Advice.RAISE_LIMIT:
            return _to("", "Change its limits", "function.show", name=name, limits="open", _anchor="limits")
        case Advice.REMAKE_ROUTINE:
            return WayOn("Run the function once as it is now, and make a routine of that run.")
        case Advice.RENAME_ROUTINE:
            return WayOn("Choose another name.")
        case Advice.RESTORE:
            return _to("", f"Restore {name}", "archiving.restore", name=name)
        case Advice.RESUME:
            return WayOn("Check what it has done already, and then start it again.")
        case Advice.REWORD:
            return WayOn("Nothing was stored. Reword the request, give an example, or use a stronger model.")
        case Advice.SAVE_ANYWAY:
            return WayOn("Mend the code, or save it anyway.")
        case Advice.SAY_WHAT_IS_WRONG:
            words = f"{name} is still used, with a warning. Say in words what is wrong, or edit it."
            return _to(words, f"Edit {name}", "editing.edit", name=name)
        case Advice.SEE_ROUTINES:
            return _to("", "See the routines", "routines.listed")
        case Advice.SEE_RUNS:
            return _to("", "See recent runs", "runs.listed")
        case Advice.SHARE_KEY:
            return WayOn("Whoever runs this server has to set FUNCTIONZ_SECRET_KEY to the team's key.")
        case Advice.STORE_SECRET:
            return _to("", f"Store the secret {facts['secret']}", "secrets.show", name=facts["secret"])


def _to(words: str, label: str, endpoint: str, **values: Any) -> WayOn:
    return WayOn(words, label, url_for(f"{PAGES}.{endpoint}", **values))
