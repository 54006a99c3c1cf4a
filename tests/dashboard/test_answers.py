"""The loop around an answer. The browser tests have the usual way through."""

import io
import re
import signal
import sys
from pathlib import Path

import pytest

import functionz
from tests.builder.replies import block
from tests.dashboard.tabs import opener

DOUBLE = "def double(n: int) -> int:\n    return n * 2"
DATES = b"day,n\n01/02/2026,1\n03/04/2026,2\n"
KILLED = """
import os, signal, functionz

def die(request):
    os.kill(os.getpid(), signal.SIGKILL)

functionz.Functionz(model=functionz.ScriptedModel("a plan", die)).execute_function("agent", "x")
"""


@pytest.fixture
def tab(app, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    return opener(app)


def test_a_request_that_failed_keeps_all_its_settings(tab, model, fz):
    typed = {"examples": "3, 'a b' => 6.5\n[1, 2] => 'x'", "grants": "host:example.com", "effort": "careful"}
    failed = tab("ask").press("Ask", typed, text="Double 21", review="on").settled()
    form = failed.follow("Change it and try again")
    assert {name: form.value(name) for name in [*typed, "review"]} == {**typed, "review": "on"}
    failed.press("Try again as it is").settled()
    first, second = (fz.host.runs.events(run.id)[0] for run in fz.host.runs.recent())
    assert first["settings"] == second["settings"] and first["settings"]["review"]


def test_a_follow_up_that_failed_still_follows_when_it_is_changed(tab, model, fz):
    model.add(block(DOUBLE, "double(21)"))
    first = fz.ask("Double 21", effort="quick")
    failed = tab(f"ask/{first.run_id}").press("Send", value="And add 1").settled()
    model.add(block("def plus(n: int, more: int):\n    return double(n) + more", "plus(21, 2)"))
    answer = failed.follow("Change it and try again").press("Ask", text="And add 2").settled()
    assert answer.texts("//output") == ["44"] and "Follow-up of “Double 21”" in answer.text
    assert tab(f"ask/{first.run_id}").texts("//a[@class='row']/span[@class='grow line']") == [
        "And add 1",
        "And add 2",
    ]


def test_an_answer_shows_a_correction_from_elsewhere_but_not_a_confirmation(tab, model, fz):
    model.add(block(DOUBLE, "double(21)"), block(DOUBLE + " + 1", "double(21)"))
    page = f"ask/{fz.ask('Double 21', effort='quick').run_id}"
    fz.correct(None, 42)
    assert "was corrected" not in tab(page).text and "corrected" not in tab("ask").text
    fz.correct_in_words(page.removeprefix("ask/"), "add one")
    assert "This was corrected just now: “add one”" in tab(page).text and "corrected" in tab("ask").text
    corrected = tab(page).follow("See the corrected answer").press("This is right")
    assert corrected.texts("//output") == ["43"] and "You marked this right" in corrected.text


def test_a_guess_about_a_file_is_offered_as_a_choice_and_never_as_a_new_name(fz, tab, model):
    code = "def first(path: str):\n    return read_table(path{})[0]['day']"
    model.add(*(block(code.format(how), "first('a.csv')") for how in ("", ", dayfirst=True")))
    answer = tab("ask").press("Ask", text="The first day", file=(io.BytesIO(DATES), "a.csv")).settled()
    assert "That will not do" in answer.text and "rests on a guess" in answer.text
    assert "::" not in answer.text
    assert "Assumption:" in tab(f"runs/{fz.host.runs.recent(1)[0].id}/result").text
    assert answer.press("Month first").settled().texts("//output") == ["2026-01-02"]


def test_a_choice_goes_to_the_file_that_it_is_about(fz, tab, client):
    fz.add_function("days", code="def days(a, b):\n    return [read_table(x)[0]['day'] for x in (a, b)]")
    files = {"a": (io.BytesIO(DATES), "a.csv"), "b": (io.BytesIO(DATES), "a.csv.csv")}
    run = client.post("/api/execute/days", data=files).headers["X-Run-Id"]
    done = tab(f"runs/{run}").press("Day first").settled().press("Month first").settled()
    assert done.texts("//*[@class='result']//td") == ["2026-02-01", "2026-01-02"]


def test_accepting_runs_a_stopped_call_again_on_the_file_that_it_was_lent(fz, tab, cli):
    code = "def paid(path):\n    return sum(r['n'] for r in read_table(path) if r['kind'] == 'paid')"
    fz.add_function("paid", code=code)
    for name, text in (("a.csv", "paid,1\nopen,2\n"), ("b.csv", "paid,5\nopen,2\nlost,3\n")):
        Path(name).write_text(f"kind,n\n{text}")
        cli("run", "paid", "--file", name, "--strict")
    stopped = tab(f"runs/{fz.host.runs.recent(1)[0].id}")
    assert "the new value 'lost'" in stopped.alert
    assert (
        not re.search("functionz (accept|adapt)", stopped.text) and "Adapt the function" not in stopped.text
    )
    fz.update_function("paid", "def paid(path):\n    return 0")  # it is the version that ran that runs again
    assert stopped.press("Accept and run it").settled().texts("//output") == ["5"]


def test_only_an_upload_is_served_and_as_an_attachment(fz, tab, model):
    Path("own.csv").write_text("n\n1\n")
    model.default = block("def count(path: str):\n    return len(read_text(path))", "count('own.csv')")
    own = tab(f"ask/{fz.ask('How long is it', files='own.csv').run_id}").follow("own.csv")
    assert own.texts("//td") == ["1"] and "Download" not in own.text
    assert own.client.get(own.url.replace("preview", "download")).status_code == 404
    sent = tab("ask").press("Ask", text="", file=(io.BytesIO(b"<script>1</script>"), "x.html"))
    with sent.client.get(sent.follow("Preview").url.replace("preview", "download")) as got:
        assert (
            got.mimetype == "application/octet-stream" and "attachment" in got.headers["Content-Disposition"]
        )


def test_the_size_of_a_first_download_is_said_before_anything_starts_it(home, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(home / "hub"))
    with functionz.Functionz(model="local") as library:
        page = opener(functionz.create_app(library=library, token="the-token"))("ask")
    assert "6.2 GB" in page.text and not (home / "cache/models").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupted_run_goes_on_from_its_page(fz, tab, model, python):
    fz.save_term("agent", functionz.Lam("plan", "Plan.") >> functionz.Lam("act", "Act."))
    assert python("-c", KILLED).code == -signal.SIGKILL
    model.add("done")
    resumed = tab(f"runs/{fz.host.runs.recent(1)[0].id}").press("Go on from where it was").settled()
    assert resumed.texts("//output") == ["done"] and model.requests[0].messages[-1]["content"] == "a plan"
