"""How a try at a request fails, whether another is worth it, and what the user is told."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from functionz.core.errors import ModelError
from functionz.core.masking import Masker
from functionz.core.text import shorten
from functionz.model.endpoint import Address, shown
from functionz.model.request_body import TOO_LONG

LONGEST_WAIT = 60
_NO_CREDIT = re.compile(
    r"insufficient.(quota|balance)|exceeded your current quota|credit balance", re.IGNORECASE
)


@dataclass(eq=False)
class Failure(Exception):
    """One failed try. It never leaves the client."""

    kind: Literal["unreachable", "silent", "slow", "cut", "garbled", "refused"]
    detail: str
    status: int = 0
    retry_after: float | None = None

    def objects(self) -> bool:
        """Whether the server found fault with what was asked. llama.cpp's says so with a 500."""
        if self.status in (500, 501):
            return bool(re.search(r"support|requires --|schema|grammar", self.detail, re.IGNORECASE))
        return self.status in (400, 422) or (self.status == 404 and "support" in self.detail)

    def retries(self, allowed: int) -> int:
        """How many of the `allowed` retries a failure like this deserves."""
        if self.kind in ("unreachable", "silent", "garbled"):  # these seldom mend, and the user is waiting
            return min(allowed, 1)
        passing = self.kind == "cut" or self.status in (408, 409, 429) or self.status >= 500
        hopeless = _NO_CREDIT.search(self.detail) or TOO_LONG.search(self.detail)
        return allowed if passing and not hopeless and (self.retry_after or 0) <= LONGEST_WAIT else 0

    def explained(self, model: str, address: Address, tries: int) -> ModelError:
        message, hint = self._words(model, address)
        error = ModelError(
            message, hint=hint, model=model, url=shown(address.url), status=self.status or None, tries=tries
        )
        Masker([address.key.value] if address.key else []).scrub(error)  # some servers repeat a wrong key
        return error

    def _words(self, model: str, address: Address) -> tuple[str, str]:
        server = f"the server of {model} at {shown(address.url)}"
        subject, detail = f"T{server[1:]}", shorten(self.detail, 300).rstrip(".")
        check_url = "Check the URL (FUNCTIONZ_BASE_URL or base_url), which usually ends in /v1."
        match self.kind:
            case "unreachable":
                return (
                    f"Cannot reach {server}: {detail}.",
                    "Check that it is running and that the URL is right.",
                )
            case "silent":
                return f"{subject} sent nothing for {detail} s.", "Try again, or raise FUNCTIONZ_TIMEOUT."
            case "slow":
                return f"{subject} was not done after {detail} s.", "Try again, or raise FUNCTIONZ_DEADLINE."
            case "cut":
                return f"{subject} broke off its reply: {detail}.", "Try again."
            case "garbled":
                return f"{subject} did not answer in the OpenAI protocol. It sent: {detail}.", check_url
        said = f"({self.status}: {detail})" if detail else f"({self.status})"
        if self.status in (401, 403) or re.search(r"api.?key", detail, re.IGNORECASE):
            if address.key is None:
                return f"{subject} wants a key {said}.", f"Set {address.key_variable}."
            return f"{subject} refused the key {said}.", f"Check {address.key.source}."
        if TOO_LONG.search(self.detail):
            more = (
                "raise FUNCTIONZ_CONTEXT" if model.startswith("local/") else "use a model with more context"
            )
            return f"The request is too long for {model} {said}.", f"Shorten it, or {more}."
        if self.status == 402 or _NO_CREDIT.search(self.detail):
            return f"The account behind {model} is out of credit {said}.", "Add some, or use another model."
        if self.status == 404 or self.status < 400:
            return f"{subject} has no such model or path {said}.", f"Check the model's name. {check_url}"
        if self.status == 429:
            wait = f"in {self.retry_after:.0f} s" if self.retry_after else "later"
            return f"{subject} is limiting requests {said}.", f"Try again {wait}."
        if self.status >= 500:
            return f"{subject} failed {said}.", "Try again later."
        return f"{subject} refused the request {said}.", "Check the model's name and settings."
