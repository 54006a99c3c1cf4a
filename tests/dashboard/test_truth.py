"""Overview and Runs say what the log says."""

import json

import pytest

from functionz import ToolCall
from functionz.core.errors import ModelError
from functionz.storage.log_pages import LogPages
from tests.dashboard.tabs import opener

NAMES = "//a[contains(@class, 'whole-row')]"


@pytest.fixture
def tab(app):
    return opener(app)


@pytest.mark.databases("sqlite", "postgres")
def test_tokens_count_whatever_spent_them_and_corrections_read_as_sentences(fz, tab, model, will_build, cli):
    will_build("def double(n: int) -> int:\n    return n * 3")
    asked = fz.ask("Double 21", effort="quick")
    will_build()
    tab(f"ask/{asked.run_id}").press("Send", how="typed", value="42").settled()
    fz.mark_right()
    model.add("Please double the number 5 for me")
    fz.self_build("A teacher", 1)
    model.default = "Hello."
    tab("chat").press("Send", text="Hi").settled()
    fz.gpt_call("Tell a joke")
    spent = sum(run.tokens for run in fz.host.runs.recent(None))
    overview = tab("overview")
    assert f"Tokens spent{spent:,}{spent:,} in all" in overview.text
    assert json.loads(cli("stats", "--json").out)["tokens"] == spent
    labels, figures = (
        overview.texts(f"//*[contains(@class, 'spenders')]//span[@class='{kind}']")
        for kind in ("line", "figure")
    )
    assert set(labels) == {"Requests", "Corrections", "Personas", "Chats", "Functions and agents"}
    assert sum(int(figure.replace(",", "")) for figure in figures) == spent
    listed = tab("runs").text
    assert "Correct the answer to “Double 21”: 42" in listed and "answer to “Double 21” right" in listed


def test_a_persona_whose_requests_all_failed_has_failed(fz, tab, model):
    model.add("Please double the number 21 for me")
    model.default = ModelError("The model is away.")
    page = tab("persona").press("Build", text="A teacher", n="1").settled()
    assert "Every request failed" in page.alert and "Please double the number 21" in page.text
    assert tab("runs?status=failed").texts(NAMES) == ["self_build"]
    assert tab("persona").texts("//a[@class='row']/span[1]") == ["Failed"]


@pytest.mark.databases("sqlite", "postgres")
def test_runs_finds_a_functions_calls_and_failures_inside_ask_and_chat(fz, tab, model, will_build):
    will_build(
        "def share(n: int) -> float:\n    if not n:\n        raise ValueError('No one')\n    return 12 / n",
        "share(4)",
    )
    fz.ask("Share among 4", effort="quick")
    with pytest.raises(ValueError, match="No one"):
        fz.ask("Share among 0")
    model.add(ToolCall("share", {"n": 0}), ToolCall("share", {"n": 2}), "Six each.", "Hello.")
    tab("chat?function=share").press("Send", text="Share it").settled()
    tab("chat").press("Send", text="Hi").settled()
    fz.share(3)
    failed = tab("runs?name=share&status=failed")
    assert failed.texts(NAMES) == ["chat", "ask"]
    assert (
        failed.texts("//*[contains(@class, 'alarm')]") == ["Inside it: share raised ValueError: No one"] * 2
    )
    assert tab("runs?name=share").texts(NAMES) == ["share", "chat", "ask", "ask"]
    assert tab("runs?name=share&status=ok").texts(NAMES) == ["share", "chat", "ask"]
    log, paged = LogPages(fz.host.database), []
    while page := log.runs(1, name="share", calling="share", before=paged[-1].id if paged else None):
        paged += page
    assert [run.name for run in paged] == ["share", "chat", "ask", "ask"]
