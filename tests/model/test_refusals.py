"""An error is read by its structure, in the shapes that servers give it."""

import json

import pytest

from functionz.core.errors import ModelError
from functionz.core.messages import Sampling, Signature
from tests.model_server import Status, Stream, chunk

QUOTA = "You exceeded your current quota, please check your plan and billing details."
EVERYTHING = {
    "tools": [Signature("stop", "", {"type": "object"})],
    "sampling": Sampling(0, 9, stop=("x",), seed=1),
}


def error(status, message, **more):
    return Status(status, {"error": {"message": message, **more}})


def google(quota, delay="36s"):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    body = [{"error": {"code": 429, "message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}}]
    return Status(429, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("answer", "words", "tries"),
    [
        (error(429, QUOTA, code="insufficient_quota"), "out of credit", 1),
        (error(402, "Insufficient Balance"), "out of credit", 1),
        (error(400, "Your credit balance is too low"), "out of credit", 1),
        (google("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "no quota left for today", 1),
        (google("GenerateRequestsPerMinutePerProjectPerModel"), "limiting requests.*in 36 s", 4),
        (
            error(429, f"{QUOTA} See error-code#token-limit", code="insufficient_quota"),
            "limiting requests",
            4,
        ),
        (error(429, "On tokens per day (TPD). Please try again in 2m3.5s."), "in 124 s", 1),
        (
            error(429, "Provider returned error", metadata={"raw": "Busy upstream."}),
            "limiting.*Busy upstream",
            4,
        ),
        (
            error(413, "Request too large on tokens per minute (TPM)", code="rate_limit_exceeded"),
            "too long",
            1,
        ),
        (error(400, "The response was filtered", code="content_filter", param="prompt"), "content filter", 1),
        (
            error(403, "Your input was flagged", metadata={"reasons": ["violence"]}),
            "content filter.*violence",
            1,
        ),
        (error(400, "API key not valid.", details=[{"reason": "API_KEY_INVALID"}]), "refused the key", 1),
        (error(400, "Failed to call a function.", code="tool_use_failed"), "could not read", 4),
        (error(400, 'litellm.BadRequestError: X - {"error": {"message": "No."}}'), r"Error: X: No\)", 1),
        (Stream([{"error": {"code": 402, "message": "Insufficient credits"}}]), "out of credit", 1),
        (Stream([{"choices": [{"delta": {}, "error": {"code": 502, "message": "Gone"}}]}]), "502: Gone", 4),
        (Stream([{"object": "error", "message": "Bad", "code": 400}]), "400: Bad", 1),
        (
            Stream([b'error: {"code": 400, "message": "exceeds the available context size"}\n\n']),
            "too long",
            1,
        ),
        (Stream([chunk("function_call_filter: MALFORMED_FUNCTION_CALL")]), "could not read", 4),
        (Stream([chunk(content="4"), chunk("error")]), "broke off", 1),
        (Stream([chunk(content="4"), chunk("insufficient_system_resource")]), "broke off", 1),
    ],
)
def test_each_cause_has_its_own_words_and_retries(server, ask, waits, answer, words, tries):
    server.default = answer
    with pytest.raises(ModelError, match=words):
        ask()
    assert len(server.requests) == tries


def test_a_limit_per_minute_with_no_delay_is_given_most_of_a_minute(server, ask, waits, monkeypatch):
    monkeypatch.setattr("functionz.model.client._FIRST_WAIT", 0.5)
    server.add(*[error(429, "Rate limit of 5 requests per minute reached")] * 3, "ok")
    assert ask().text == "ok" and 50 < sum(waits) <= 70


PROMPT = "The temperature is not supported by these tools, given the context length and my api key"


@pytest.mark.parametrize(
    "answer",
    [
        error(400, f"Unsupported value in {PROMPT}"),
        error(400, "Could not parse 'an unknown seed, or tools that stop'"),
        error(400, "Unsupported content: set temperature or use tools", param="messages[0].content"),
        error(400, "Unknown organisation 'seed-stream'"),
        error(400, "Unexpected value 'temperature'"),
        Status(422, {"detail": [{"loc": ["body", "user"], "msg": "Not permitted", "input": "seed tools"}]}),
    ],
)
def test_words_that_an_error_only_quotes_change_nothing(server, ask, answer):
    server.default = answer
    with pytest.raises(ModelError, match="refused the request"):
        ask(PROMPT, **EVERYTHING)
    assert len(server.requests) == 1


INVALID = {"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra inputs", "input": "temperature"}


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "Unlike temperature, this is not supported.", param="seed", code="unsupported_parameter"),
        Status(422, {"object": "error", "message": {"detail": [INVALID]}}),
        Status(400, {"object": "error", "message": repr([INVALID])}),
        error(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
        error(400, "Provider returned error", metadata={"raw": json.dumps({"detail": [INVALID]})}),
        Stream([{"error": {"type": "invalid_request_error", "message": "Unknown parameter: 'seed'."}}]),
    ],
)
def test_just_the_field_that_an_error_points_to_is_given_up(server, ask, answer):
    server.add(answer, "fine")
    assert ask(**EVERYTHING).text == "fine"
    assert server.requests[0].keys() - server.requests[1].keys() == {"seed"}


def test_a_model_that_cannot_think_is_not_asked_to(server, ask):
    server.add(error(400, '"smollm2:1.7b" does not support thinking'), "fine")
    assert ask(sampling=Sampling(reasoning="high")).text == "fine"
    assert "reasoning_effort" not in server.requests[1]


def test_a_tool_that_is_named_like_a_field_does_not_cost_that_field(server, ask):
    server.default = lambda body: (
        error(400, "Invalid schema for function 'stop': unknown") if "tools" in body else "ok"
    )
    assert ask(**EVERYTHING).text == "ok"
    assert server.requests[-1]["stop"] == ["x"]
