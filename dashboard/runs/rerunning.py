"""A logged run as something to start again: as it was, with a file read another way, or with a grant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from functionz.builder.ask import Ask
from functionz.builder.correct.feedback import Correct, Fix
from functionz.builder.correct.past import check_unmasked, with_paths_in_full
from functionz.builder.question import Case, Effort, Question
from functionz.core.errors import InputError
from functionz.core.events import Event
from functionz.core.grants import Grants
from functionz.core.term import Args, Term
from functionz.core.text import texts
from functionz.dashboard.inputs.uploads import Upload
from functionz.dashboard.results.parts import logged, span_at
from functionz.dashboard.site import Site
from functionz.files.options import with_options

CALLS = ("code", "native", "term")
"""The ops of a run that is one call of a record."""


@dataclass(frozen=True)
class Rerun:
    term: Term
    x: Any
    files: Sequence[str] = ()
    """For a call of a record, those to lend. A request brings its own."""

    @classmethod
    def of(cls, run_id: str, *, as_corrected: bool = False) -> Rerun:
        """A call of a record is of the same version, or `as_corrected` of the active one."""
        events = logged(run_id)
        root = span_at(events)
        if root.get("op") == "ask":
            return cls(Ask(), question_of(events))
        if root.get("op") == "correct":
            how, grants = root.get("how"), Grants.of(root.get("grants"))
            correction = Fix(grants) if how == "words" else Correct(grants, typed=how == "typed")
            return cls(correction, (earlier_of(events), root["input"][1]))
        if not is_a_call(root):
            raise InputError("That sort of run cannot be started again from here.")
        name = root["record"] if as_corrected else version_called(root)
        term, (arguments, files) = Site.current().host.resolve(name), call_of(events)
        return cls(term, term.accept(Args(kwargs=arguments)), files)

    def reading(self, option: str, source: str) -> Rerun:
        """With `option` on the file that `source` names or, if it names none, on all."""
        if isinstance(self.term, Correct):
            return Rerun.of(self.x[0], as_corrected=True).reading(option, source)
        files = list(map(str, self.x.files)) if isinstance(self.x, Question) else self.files
        names = [Upload(file).path.name for file in files]
        meant = max((name for name in names if source.startswith(name)), key=len, default=None)
        new = {
            file: with_options(file, [option]) if meant in (None, name) else file
            for file, name in zip(files, names, strict=True)
        }
        if isinstance(self.x, Question):
            return replace(self, x=replace(self.x, files=[new[file] for file in files]))
        return replace(self, x=_replaced(self.x, new), files=list(new.values()))

    def allowing(self, grants: Grants) -> Rerun:
        """For the function that a request or a correction is to make."""
        if isinstance(self.term, Correct):
            return replace(self, term=replace(self.term, grants=self.term.grants | grants))
        if isinstance(self.x, Question):
            return replace(self, x=replace(self.x, grants=self.x.grants | grants))
        raise InputError("A stored function is granted things on its own page.")


def is_a_call(root: Event) -> bool:
    """Of a stored record, and not of a config or some code that a program ran without storing it."""
    return root.get("op") in CALLS and "record" in root


def version_called(root: Event) -> str:
    return f"{root['record']}@{root['version']}"


def earlier_of(events: Sequence[Event]) -> str | None:
    """The run that this one corrects, or follows up."""
    named = next((event["of"] for event in events if event.kind == "sequel" and not event.path), None)
    first = next(iter(events), None)
    earlier: str | None = named or (first["input"][0] if first and first.get("op") == "correct" else None)
    return earlier


def question_of(events: Sequence[Event]) -> Question:
    root = span_at(events)
    settings = root.get("settings", {})
    return Question(
        root["input"],
        Site.current().host.as_sent(root.run_id, root.get("files", ())),
        [Case(**case) for case in settings.get("cases", ())],
        Effort(settings["effort"]) if "effort" in settings else None,
        settings.get("review", False),
        Grants.of(settings.get("grants")),
        follows=earlier_of(events) or False,
        strict=settings.get("strict", False),
    )


def call_of(events: Sequence[Event]) -> tuple[dict[str, Any], list[str]]:
    """The arguments of a record's run, and those of them that may be lent to another.

    Naming a path lends nothing. These were uploaded, or the host saw that this run could read them.
    """
    root, host = span_at(events), Site.current().host
    given = root.get("input")
    check_unmasked(given)
    read: Any = next((event["files"] for event in events if event.kind == "changed" and not event.path), {})
    given, read = host.as_sent(root.run_id, (given, read))
    arguments = with_paths_in_full(given, read) if isinstance(given, Mapping) else {"input": given}
    return arguments, [text for text in texts(arguments) if text in texts(read) or Upload(text).is_kept]


def _replaced(value: Any, new: Mapping[str, str]) -> Any:
    if isinstance(value, Args):
        return Args(tuple(_replaced(list(value.args), new)), _replaced(dict(value.kwargs), new))
    if isinstance(value, dict):
        return {key: _replaced(item, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, new) for item in value]
    return new.get(str(value), value) if isinstance(value, (str, Path)) else value
