"""What was typed into a form that was refused, kept so that it can be sent again.

The text travels in the page, and nothing is stored. A secret, or text that a page shows only masked, travels
sealed: encrypted under a key that never leaves this process.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from flask import request
from werkzeug.datastructures import ImmutableMultiDict, MultiDict
from werkzeug.exceptions import HTTPException

from functionz.core.errors import InputError
from functionz.core.masking import MASK
from functionz.dashboard.guards.access import BODY_BYTES
from functionz.dashboard.site import PAGES, Site

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

SECRET = "secret"
"""The name of a field whose text is never shown."""

_SEALED = "_sealed"
_MADE_ANEW = {"csrf", "once", "token", "_token", _SEALED}
_UNSEEN = {"file", "version"}
_SEALED_SECONDS = 3600
_LABELS = {"text": "Your text", "value": "Your correction", "triggers": "Runs after", "n": "Requests"}


@dataclass(frozen=True)
class Typed:
    name: str
    text: str

    @property
    def label(self) -> str:
        """Empty for a field that a person did not fill in: a blank one, or one whose name begins with `_`."""
        if (
            self.name.startswith("_")
            or self.name in _UNSEEN
            or not (self.text.strip() or self.name == SECRET)
        ):
            return ""
        return _LABELS.get(self.name) or self.name.partition(".")[2] or self.name.capitalize()


def came_from_a_page() -> bool:
    """Whether this is a form from one of our own pages, and can be read, whoever sent it.

    Another site's form must never be offered for sending again: that would get it past the CSRF check.
    """
    if request.method != "POST" or "Origin" not in request.headers or PAGES not in request.blueprints:
        return False
    request.max_content_length = request.max_content_length or BODY_BYTES
    request.max_form_memory_size = BODY_BYTES
    try:
        Site.current().door.check_place(request)
        return bool(request.form)
    except HTTPException:
        return False


def typed() -> list[Typed]:
    """The fields of the request's form, in order."""
    return [
        Typed(name, "" if name == SECRET else _lines(text))
        for name, text in request.form.items(multi=True)
        if name not in _MADE_ANEW
    ]


def seals(shown: Callable[[str], str]) -> list[str]:
    """What a form has to carry, if it is filled in with the request's text as `shown` gives it."""
    if request.method != "POST" or "form" not in vars(request):  # it may be one that cannot be read
        return []
    hidden = [
        (name, as_shown, text)
        for name, text in ((name, _lines(text)) for name, text in request.form.items())
        if name not in _MADE_ANEW and (as_shown := "" if name == SECRET else shown(text)) != text
    ]
    new = [_cipher().encrypt(json.dumps([request.path, hidden]).encode()).decode()] if hidden else []
    return [*new, *request.form.getlist(_SEALED)]


def unseal() -> None:
    """Runs before every page. Its view then finds the form as it was first typed."""
    if request.method != "POST" or PAGES not in request.blueprints or _SEALED not in request.form:
        return
    from cryptography.fernet import InvalidToken

    form, is_whole = MultiDict[str, str](request.form), True
    for seal in form.poplist(_SEALED):
        try:
            path, hidden = json.loads(_cipher().decrypt(seal.encode(), _SEALED_SECONDS))
        except InvalidToken:
            is_whole &= not any(MASK in text for text in form.values())
            continue
        for name, as_shown, text in hidden if path == request.path else ():
            if name in form:
                form[name] = unmasked(_lines(form[name]), as_shown, text)
                is_whole &= form[name].count(MASK) <= text.count(MASK)
    request.form = ImmutableMultiDict(form)
    vars(request).pop("values", None)  # which may have been made from the form as it came
    if not is_whole:
        raise InputError(
            f"The text has {MASK} where a secret's value was hidden, and that cannot be put back.",
            hint="Type the value again, or in code use the secret's name.",
        )


def unmasked(sent: str, as_shown: str, real: str) -> str:
    """`sent`, with whatever is still as it was shown put back as it really is, line by line."""
    if sent.strip() == as_shown.strip():
        return real
    shown_lines, real_lines = as_shown.split("\n"), real.split("\n")
    if len(shown_lines) != len(real_lines) or not as_shown:
        return sent
    stands_for: dict[str, set[str]] = {}
    for line, real_line in zip(shown_lines, real_lines, strict=True):
        stands_for.setdefault(line, set()).add(real_line)
    return "\n".join(
        min(stands_for[line]) if len(stands_for.get(line, ())) == 1 else line for line in sent.split("\n")
    )


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n")


@cache
def _cipher() -> Fernet:
    from cryptography.fernet import Fernet

    return Fernet(Fernet.generate_key())
