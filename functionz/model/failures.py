"""How a try at a request fails, whether another is worth it, and what the user is told."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal

from functionz.core.errors import ModelError, UnusableReply
from functionz.core.masking import Masker
from functionz.core.text import shorten
from functionz.model.endpoint import Address, shown
from functionz.model.error_bodies import ErrorBody

LONGEST_WAIT = 60

_TOO_LONG = (
    r"context.(length|size|window)|prompt is too long|range of input length|maximum number of tokens allowed"
)
_NO_MODEL = (
    r"(invalid|unknown|no such|not a valid) model|not allowed to access model|no models? loaded"
    r"|model\b[^.]*?\S* (was |is )?(not found|does not exist)"
)


class Cause(Enum):
    """Why a server refused."""

    KEY = auto()
    FILTER = auto()
    TOO_LONG = auto()
    CREDIT = auto()
    DAILY_QUOTA = auto()
    RATE = auto()
    NO_MODEL = auto()
    BOTCHED = auto()
    """The model wrote a call or JSON that the server could not read."""
    REQUEST = auto()
    """It found fault with what was asked."""
    SERVER = auto()


@dataclass(eq=False)
class Failure(Exception):
    """One failed try. It never leaves the client."""

    kind: Literal["unreachable", "silent", "slow", "cut", "garbled", "refused"]
    detail: str
    status: int = 0
    retry_after: float | None = None
    said: ErrorBody = field(default_factory=ErrorBody)

    @classmethod
    def refusal(cls, body: Any, status: int | None = None, retry_after: float | None = None) -> Failure:
        """Without a `status` of its own, as inside a stream, the body tells what it would have been."""
        said = ErrorBody.of(body)
        implied = 429 if said.has_code("rate_limit") else 400 if said.has_code("^invalid_") else 500
        wait = said.delay if retry_after is None else retry_after
        return cls("refused", said.text, status or said.status or implied, wait, said)

    @property
    def cause(self) -> Cause | None:
        """Codes and the status decide. Words count only where servers give nothing else to go by."""
        said, status = self.said, self.status
        if self.kind != "refused":
            return None
        if said.has_code("tool_use_failed|output_parse_failed|json_validate_failed|_call$"):
            return Cause.BOTCHED
        if said.has_code("content_filter|_policy|policyviolation|data_inspection") or said.says(
            "was flagged"
        ):
            return Cause.FILTER
        if status in (402, 429):
            return self._limit()
        if said.has_code("model_not_found|invalid_model|deploymentnotfound") or said.says(_NO_MODEL):
            return Cause.NO_MODEL
        if (
            status in (401, 403)
            or said.has_code("api_key")
            or (not said.fields and said.says("api.?key|authorization header"))
        ):
            return Cause.KEY
        if status == 413 or said.has_code("context_(length|size)") or said.says(_TOO_LONG):
            return Cause.TOO_LONG
        if said.says("insufficient.(quota|balance)|credit balance") or said.has_code("arrearage|billing"):
            return Cause.CREDIT
        if status in (400, 415, 422):
            return Cause.REQUEST
        # llama.cpp and Ollama object with a 500, and OpenRouter with a 404.
        if status in (404, 500, 501) and said.says(
            "support|requires --|schema|grammar|image|role|template|call id"
        ):
            return Cause.REQUEST
        return Cause.NO_MODEL if status == 404 or status < 400 else Cause.SERVER

    def _limit(self) -> Cause:
        """Gemini and DashScope word a limit per minute as OpenAI words an empty account."""
        said, waits = self.said, self.retry_after is not None
        if said.has_code("perday") or said.says(r"limit: 0\b") or (said.says("per.day") and not waits):
            return Cause.DAILY_QUOTA  # the delay that Gemini gives for it is that of the minute
        if said.says("request too large"):
            return Cause.TOO_LONG
        if self.is_per_minute or said.has_code("resource_exhausted"):
            return Cause.RATE
        if said.has_code("insufficient_quota|billing"):
            return Cause.CREDIT
        empty = self.status == 402 or said.says("insufficient.(quota|balance)|exceeded your current quota")
        return Cause.CREDIT if empty and not waits else Cause.RATE

    @property
    def is_per_minute(self) -> bool:
        return self.said.has_code("perminute") or self.said.says("per.min|#token-limit")

    def retries(self, allowed: int) -> int:
        """How many of the `allowed` retries a failure like this deserves."""
        if self.kind in ("unreachable", "silent", "garbled"):  # these seldom mend, and the user is waiting
            return min(allowed, 1)
        cause = self.cause
        passing = self.kind == "cut" or cause in (Cause.RATE, Cause.BOTCHED)
        passing |= cause in (Cause.SERVER, Cause.REQUEST) and (
            self.status in (408, 409, 498) or self.status >= 500
        )
        return allowed if passing and (self.retry_after or 0) <= LONGEST_WAIT else 0

    def explained(self, model: str, address: Address, tries: int) -> ModelError:
        message, hint = self._words(model, address)
        if self.cause in (Cause.KEY, Cause.NO_MODEL):
            hint = f"{hint} {address.advice}".strip()
        error = (UnusableReply if self.cause is Cause.BOTCHED else ModelError)(
            message, hint=hint, model=model, url=shown(address.url), status=self.status or None, tries=tries
        )
        Masker([address.key.value] if address.key else []).scrub(error)  # some servers repeat a wrong key
        return error

    def _words(self, model: str, address: Address) -> tuple[str, str]:
        server = f"the server of {model} at {shown(address.url)}"
        subject, detail = f"T{server[1:]}", shorten(self.detail, 400).rstrip(".")
        said = f"({self.status}: {detail})" if detail else f"({self.status})"
        check_url = "Check the URL (FUNCTIONZ_BASE_URL or base_url), which usually ends in /v1."
        match self.cause or self.kind:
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
            case Cause.KEY if address.key is None:
                return f"{subject} wants a key {said}.", f"Set {address.key_variable}."
            case Cause.KEY if address.key:
                return f"{subject} refused the key {said}.", f"Check {address.key.source}."
            case Cause.FILTER:
                return f"The content filter of {model} refused the request {said}.", "Reword it."
            case Cause.TOO_LONG:
                more = (
                    "raise FUNCTIONZ_CONTEXT" if model.startswith("local/") else "use a model that takes more"
                )
                return f"The request is too long for {model} {said}.", f"Shorten it, or {more}."
            case Cause.CREDIT:
                return (
                    f"The account behind {model} is out of credit {said}.",
                    "Add some, or use another model.",
                )
            case Cause.DAILY_QUOTA:
                return (
                    f"The account behind {model} has no quota left for today {said}.",
                    "Try again tomorrow, raise the plan, or use another model.",
                )
            case Cause.RATE:
                wait = f"in {self.retry_after:.0f} s" if self.retry_after else "later"
                return f"{subject} is limiting requests {said}.", f"Try again {wait}."
            case Cause.NO_MODEL:
                return f"{subject} has no such model or path {said}.", f"Check the model's name. {check_url}"
            case Cause.BOTCHED:
                return (
                    f"{model} wrote what its server could not read {said}.",
                    "Try again, or use a stronger model.",
                )
        if self.status >= 500:
            return f"{subject} failed {said}.", "Try again later."
        return f"{subject} refused the request {said}.", "Check the model's name and settings."
