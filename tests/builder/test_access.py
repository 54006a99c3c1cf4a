"""Only the user gives a request files and grants, and they reach only the code that needs them."""

import pytest

from functionz import Context, Denied, InputError
from functionz.builder.ask import Ask
from functionz.core.term import Args
from functionz.terms import Identity
from tests.builder.replies import block

FETCHING = """
def fetch(url: str):
    return http_get(url)

def size(text: str):
    return len(text)

def page_size(url: str):
    return size(fetch(url))
"""


BY_URLLIB = "import urllib.request\n" + FETCHING.replace(
    "http_get(url)", "urllib.request.urlopen(url).read()"
)


@pytest.mark.parametrize("code", [FETCHING, BY_URLLIB], ids=["http_get", "urllib"])
@pytest.mark.parametrize("asked", [False, True])
def test_code_with_a_grant_can_be_reused_and_a_plain_helper_holds_none(fz, model, site, asked, code):
    model.add(block(code, f"page_size('http://{site}/ab')"))
    allowed = {"confirm": lambda *_: True} if asked else {"grants": f"host:{site}"}
    assert fz.ask(f"Size of http://{site}/ab", **allowed).value == 3
    assert fz.ask(f"Size of http://{site}/abcd").value == 5
    assert not fz.host.registry.get("size").granted


def test_a_library_that_is_refused_the_requests_own_host_is_the_users_to_allow(fz, model, site):
    model.add(block(BY_URLLIB, f"page_size('http://{site}/ab')"))
    with pytest.raises(Denied, match=f"--grant host:{site}"):
        fz.ask(f"Size of http://{site}/ab")


@pytest.fixture(params=["files", "grants"])
def as_data(request, tmp_path):
    (path := tmp_path / "private.csv").write_text("a\n1\n")
    wanted = {"files": [str(path)], "grants": {"items": [f"read:{path}"]}}
    return {
        "text": "Show it",
        "cases": [],
        "effort": None,
        "grants": {},
        request.param: wanted[request.param],
    }


def test_data_that_flows_through_a_term_brings_no_files_or_grants(fz, model, as_data):
    with pytest.raises(Denied, match="cannot bring"):
        (Identity() >> Ask())(as_data, Context(fz))
    assert model.requests == []


def test_nor_do_the_arguments_of_a_tool_call(fz, model, as_data):
    with pytest.raises(InputError, match="must be text"):
        Ask()(Ask().accept(Args(kwargs=as_data)), Context(fz))
    assert model.requests == []


def test_a_review_comes_before_a_grant_is_asked_for_or_used(fz, model, site):
    asked = []
    model.add(block(FETCHING, f"page_size('http://{site}/ab')"))
    answer = fz.ask(
        f"Size of http://{site}/ab",
        review=True,
        effort="careful",
        confirm=lambda _, decision: not asked.append(*decision.details),
    )
    assert (asked, answer.evidence, answer.caveat) == (["review", "grant"], "confirmed", "")


def test_a_function_that_needs_a_grant_can_be_corrected(cli, fz, model):
    fz.host.vault.set("api_key", "0123456789")
    code = "def signed(n: int):\n    return n {} len(api_key)"
    model.add(block(code.format("+")))
    model.default = block(code.format("*"))
    fz.ask("Sign 7", grants="secret:api_key")
    calls = len(model.requests)
    assert "--grant secret:api_key" in cli("fix", "multiply").err
    assert len(model.requests) == calls
    assert "--grant secret:api_key" in cli("wrong", "70").err
    assert cli("wrong", "70", "--grant", "secret:api_key").out == "70\n"


def test_a_correction_asks_for_a_grant_once_and_before_the_model(fz, model):
    fz.host.vault.set("api_key", "0123456789")
    model.add(*(block(f"def signed(n: int):\n    return n {sign} len(api_key)") for sign in "+*"))
    run_id, asked = fz.ask("Sign 7", grants="secret:api_key").run_id, []
    calls = len(model.requests)
    answer = fz.correct_in_words(run_id, "multiply", confirm=lambda *_: not asked.append(len(model.requests)))
    assert (answer.value, asked, fz.ask("Sign 8").value) == (70, [calls], 80)
