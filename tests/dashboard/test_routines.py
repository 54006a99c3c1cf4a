"""Routines on the pages. The browser tests have the usual way through."""

import io
import re
from html import unescape

import pytest

from functionz.core.errors import InputError
from functionz.library.file_calls import StandingCall
from functionz.library.retention import Pruning, Retention
from functionz.routines.editing import Routines
from tests.builder.replies import block as reply

DATES = b"day,n\n01/02/2026,1\n03/04/2026,2\n"


def upload(content, name):
    return (io.BytesIO(content), name)


@pytest.fixture
def make(fz, client):
    """Runs this function on these fields, and sends the form that makes a routine of that run."""

    def send(code, run, **form):
        fz.add_function("chore", code=code)
        ran = client.post("/api/execute/chore", data=run, content_type="multipart/form-data")
        address = f"/dashboard/routines/new?run={ran.headers['X-Run-Id']}"
        assert client.get(address).status_code == 200
        return client.post(address, data={"name": "monthly", **form})

    return send


@pytest.fixture
def act(client, until):
    """Posts to the routine's page, and gives that page once its work is over."""

    def send(verb, **form):
        sent = client.post("/dashboard/routine/monthly", data={"do": verb, **form})
        assert sent.status_code == 303, sent.text
        return unescape(until(lambda: "data-poll" not in (page := client.get(sent.location).text) and page))

    return send


def test_one_with_no_file_runs_on_a_schedule_and_now_though_it_is_paused(fz, make, act, client):
    run = {"arguments": '{"n": 4}'}
    made = make(
        "def chore(n: int):\n    return [{'n': n}]", run, when="monthly", at="06:30", zone="asia/tokyo"
    )
    routine = Routines(fz.host).store.get("monthly")
    assert (routine.cron, routine.zone, routine.watch) == ("30 6 1 * *", "Asia/Tokyo", None)
    assert "At 06:30 on the first day of every month (Asia/Tokyo)" in client.get(made.location).text
    assert "Resume" in act("pause") and "Latest result" in act("run")
    with client.get("/dashboard/routine/monthly/results/1/0") as saved:
        assert saved.text == "\ufeffn\r\n4\r\n"
    for wrong in ("monthly/results/1/1", f"monthly/results/{10**30}/0", "other/results/1/0"):
        assert client.get(f"/dashboard/routine/{wrong}").status_code == 404
    fz.update_function("chore", "def chore(n: int):\n    return n + 1")
    assert "Use v2" in act("resume") and "Use v2" not in act("move")


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"name": "../up"}, "cannot name a routine"),
        ({"when": "daily", "at": "25:00"}, "not a time of day"),
        ({"zone": "Europe/Berln"}, "Did you mean Europe/Berlin"),
        ({"watch": "nowhere"}, "not a folder that can be watched"),
        ({"watch": ".", "out": "."}, "Choose another folder for the results"),
    ],
)
def test_a_form_that_cannot_work_is_refused_and_makes_nothing(fz, make, home, form, cause):
    refused = make("def chore(path):\n    return 1", {"path": upload(b"a\n1\n", "a.csv")}, **form)
    assert refused.status_code == 400 and cause in refused.text and "--" not in refused.text
    assert Routines(fz.host).store.all() == [] and not (home / "routines").exists()


def test_a_doubt_is_settled_for_every_later_file_and_a_file_that_stays_is_not_pruned(fz, make, act, home):
    code = "def chore(rates, path):\n    return read_table(path)[0]['day'] + read_text(rates)"
    files = {"rates": upload(b"!", "rates.txt"), "path": upload(b"day,n\n2026-01-05,1\n", "jan.csv")}
    make(code, files, into="path")
    Pruning(Retention(days=0), home).apply(fz.host.database)
    assert [file.name for file in home.glob("uploads/*/*")] == ["rates.txt"]
    asking = act("drop", file=upload(DATES, "orders.csv"))
    assert "A question about orders.csv" in asking and "::dayfirst" not in asking
    assert "2026-02-01!" in act("read", option="dayfirst=true")
    assert "2026-06-05!" in act("drop", file=upload(DATES.replace(b"01/02", b"05/06"), "orders.csv"))
    assert sorted(file.name for file in home.glob("routines/monthly/inbox/*")) == [
        "orders-2.csv",
        "orders.csv",
    ]
    assert "No file is new" in act("run")
    assert "Undo: Day first" not in act("unread", option="dayfirst=true")


def test_files_that_belong_together_go_into_one_run_and_none_is_left_from_last_month(make, act, client, home):
    code = (
        "def chore(branches: list[str], rates, title):\n"
        "    names = [path.rpartition('/')[2] for path in branches]\n"
        "    total = sum(map(int, map(read_text, branches))) * int(read_text(rates))\n"
        "    return f'{read_text(title)} {names} {total}'"
    )
    first = {
        "branches": [upload(b"1", "a.txt"), upload(b"2", "b.txt")],
        "rates": upload(b"1", "rates.txt"),
        "title": upload(b"Sum", "title.txt"),
    }
    make(code, first, into=["branches", "rates"])

    def month(*amounts):
        names = ("Leeds (1).txt", "Mu\u0308ller & Co.txt", "York.txt")
        return {"_file.branches": list(map(upload, amounts, names))}

    alone = client.post("/dashboard/routine/monthly", data={"do": "drop", **month(b"3")})
    assert alone.status_code == 400 and "A file is missing" in alone.text and "Leeds (1).txt" in alone.text
    page = act("drop", **month(b"3", b"4", b"5"), **{"_file.rates": upload(b"10", "rates.txt")})
    assert "Sum ['Leeds (1).txt', 'Müller & Co.txt', 'York.txt'] 120" in page
    page = act("drop", **month(b"6"), **{"_file.rates": upload(b"100", "rates.txt")})
    assert "Sum ['Leeds (1).txt'] 600" in page and len(list(home.glob("routines/monthly/results/*"))) == 2


def test_a_choice_about_one_file_of_a_set_decides_nothing_for_the_other(make, act, client, home):
    code = "def chore(ours, theirs):\n    return ' '.join(read_table(x)[0]['day'] for x in (ours, theirs))"
    plain = b"day,n\n2026-01-05,1\n"
    make(code, {"ours": upload(plain, "a.csv"), "theirs": upload(plain, "b.csv")}, into=["ours", "theirs"])
    ours, theirs = upload(b"day,n\n01/02/2026,1\n", "de.csv"), upload(b"day,n\n02/03/2026,1\n", "us.csv")
    page = act("drop", **{"_file.ours": ours, "_file.theirs": theirs})
    for name, option in (("de.csv", "dayfirst=true"), ("us.csv", "dayfirst=false")):
        asked = dict(re.findall(r'name="(_file|_source)" value="(.*?)"', page))
        assert asked["_source"].startswith(name)
        page = act("read", option=option, **asked)
    assert "2026-02-01 2026-02-03" in page
    page = act("unread", option="dayfirst=true", _parameter="ours")
    assert "Undo: Day first" not in page and "Undo: Month first" in page
    assert str(home)[:12] not in client.get("/dashboard/runs").text


@pytest.mark.parametrize(
    ("name", "content"),
    [("one.txt", "1"), ("a.set", "[]"), ("a.set", '{"paths": []}'), ("a.set", '{"paths": ["../x/own.txt"]}')],
)
def test_what_is_no_whole_set_of_its_own_folder_is_not_run(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="together"):
        StandingCall({"paths": ["a", "b"]}, together=["paths"]).on(str(tmp_path / name))


def test_its_values_are_set_as_it_is_made_and_changed_later(make, act, client):
    code = "def chore(year: int, unit: str = 'kg'):\n    return f'{year + 1} {unit}'"
    make(code, {"arguments": '{"year": 2025}'}, when="monthly", _values="", **{"arg.year": "2026"})
    assert "2027 kg" in (page := act("run")) and 'value="2026"' in page
    wrong = client.post("/dashboard/routine/monthly", data={"do": "values", "_values": "", "arg.year": "1.5"})
    assert wrong.status_code == 400 and 'value="1.5"' in wrong.text
    act("values", _values="", **{"arg.year": "2030", "arg.unit": "t"})
    assert "2031 t" in act("run")


def test_a_file_that_the_function_refuses_is_shown_by_its_name_and_can_be_adapted_to(
    fz, client, act, model, home, until, monkeypatch
):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    code = "def total(path: str):\n    text = read_text(path)\n{}    return int(text.split()[-1])"
    check = "    if 'Total' not in text:\n        raise ValueError(f'{path} has no total')\n"
    model.add(reply(code.format(check), "total('a.txt')"), reply(code.format(""), "total('b.txt')"))
    asked = client.post("/dashboard/ask", data={"text": "The total", "file": upload(b"Total 5", "a.txt")})
    first = until(lambda: "data-events" not in (page := client.get(asked.location).text) and page)
    run_id = asked.location.rpartition("/")[2]
    client.post(f"/dashboard/routines/new?run={run_id}", data={"name": "monthly"})
    failed = act("drop", file=upload(b"Payable 7", "b.txt"))
    assert "ValueError: b.txt has no total" in failed and "Try again" in failed
    act("drop", file=upload(b"A shopping list", "wrong.txt"))
    rest = act("aside", _file=str(home / "routines/monthly/inbox/wrong.txt"))
    assert "Failed: wrong.txt" not in rest and "Failed: b.txt" in rest
    run = client.get(f"/dashboard/runs/{run_id}").text
    for page in (first, run, client.get("/dashboard/function/total").text):
        assert "a.txt" in page and "kept:" not in page and str(home / "uploads") not in page
    client.post(re.search(r'action="([^"]*/adapt)"', failed)[1])
    until(lambda: fz.get_function("total")["version"] == 2)
    assert "<output>7</output>" in re.sub(r"<output[^>]*>", "<output>", act("move"))
