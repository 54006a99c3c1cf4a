"""What each release stored opens whole in this one."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import functionz
from functionz import Functionz, NotAdmitted, NotFound, Ref, SkillRegistry, ToolCall
from functionz.routines.editing import Routines
from functionz.sessions import Instructions, LanguageModelSession, Profile
from functionz.storage.tables import REVISION
from tests.release.make_sample import KEY, SAMPLES

STORED = sorted(
    file.relative_to(SAMPLES).as_posix()
    for name in ("library.db", "postgres.sql", "export")
    for file in SAMPLES.glob(f"*/{name}")
)
DATABASES = [name for name in STORED if not name.endswith("export")]
SINCE_CHORES = [name for name in DATABASES if not name.startswith("0.1.")]


@pytest.fixture
def sample(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_SECRET_KEY", KEY)
    return shutil.copytree((SAMPLES / stored).parent, tmp_path / "sample")


@pytest.fixture
def url(request, stored, sample, new_database):
    if stored.endswith(".db"):
        return sample / "library.db"
    url, dump = new_database("postgres"), (sample / "postgres.sql").read_text("utf-8")
    request.getfixturevalue("postgres").sql(dump, url.rpartition("/")[2])
    return url


@pytest.fixture
def opened(url, model):
    with Functionz(url, model) as library:
        yield library


@pytest.fixture
def library(request, stored, sample):
    if stored in DATABASES:
        return request.getfixturevalue("opened")
    assert request.getfixturevalue("cli")("add", sample / "export", "--approve").code == 0
    return request.getfixturevalue("fz")


def test_todays_tables_have_a_sample():
    def revision(file):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]

    assert REVISION in map(revision, SAMPLES.glob("*/library.db"))


@pytest.mark.parametrize("stored", STORED)
def test_versions_and_what_is_beside_them(library):
    assert [item["is_active"] for item in library.get_function_versions("area")] == [False, True, False]
    assert (library.volume(10), library.execute_function("area@1", 10)) == (628, 300)
    assert library.get_logs("echo")[-1]["output"] == 628
    assert library.host.registry.get("echo").description == "回声\0"
    assert library.search("area", tags=["geometry"])[0].name == "area"
    assert set(library.host.registry.get("key_size").granted) == {
        "host:weather.example",
        "secret:weather_key",
    }
    with pytest.raises(NotAdmitted, match=r"3\.14"):
        library.add_function("area", code="def area(radius): return 0")
    with pytest.raises(NotFound, match="archived"):
        library.execute_function("old")


@pytest.mark.parametrize("stored", STORED)
def test_a_hash_has_not_moved(library):
    for name in ("area", "volume", "celsius_to_fahrenheit"):
        before = library.host.registry.get(name)
        assert library.add_function(name, code=before.definition.body).version == before.version
    assert library.save_term("grow", library.load_term("grow")).version == 1


@pytest.mark.parametrize("stored", STORED)
def test_a_solved_wording_still_costs_no_model_call(library):
    answer = library.ask("Convert 100 degrees Celsius to Fahrenheit")
    assert (answer.value, answer.evidence, answer.model_calls) == (212, "confirmed", 0)


@pytest.mark.parametrize("stored", STORED)
def test_terms_agents_and_skills_run(library, model):
    assert library.execute_function("grow", 10) == (40, 314)
    model.add(ToolCall("area", {"radius": 10}), lambda request: request.messages[-1]["content"])
    assert library.execute_function("calculator", "A circle of 10?") == "314.0"
    model.add("Did it.", "Yes.")
    assert library.execute_function("worker", "Work.") == "Did it."
    model.add("Far too long.", "Short.")
    assert SkillRegistry(library).search("shorten", tags=["text"])[0]("A text") == "Short."


@pytest.mark.parametrize("stored", DATABASES)
def test_the_secret_the_log_and_the_conversation(opened):
    assert opened.key_size() == len("sunny-1234")
    assert [call["output"] for call in opened.get_logs("volume")] == [628]
    session = LanguageModelSession(Profile(Instructions("Be kind."))).within(opened).load("greeting")
    assert (session.state.city, session.history[-1]["content"]) == ("Oslo", "Hello, Ada.")


@pytest.mark.parametrize("source", ["journal", "checkpoint"])
@pytest.mark.parametrize("stored", DATABASES)
def test_a_run_that_stopped_halfway_goes_on(opened, sample, model, source):
    model.add(lambda request: request.messages[-1]["content"].upper())
    if source == "journal":
        result = opened.resume(functionz.Checkpoint.load(sample / "checkpoint.json").run_id)
    else:
        result = Ref("write")("Tides", functionz.load_context(sample / "checkpoint.json", library=opened))
    assert (result, len(model.requests)) == ("A DRAFT.", 1)


@pytest.mark.parametrize("stored", SINCE_CHORES)
def test_expectations_kept_files_judgements_large_values_and_routines(opened):
    with pytest.raises(
        NotAdmitted, match=r"(gave|returned) 5"
    ):  # from a file that only the library still has
        opened.add_function(
            "total_weight", code="def total_weight(path): return read_table(path)[0]['weight']"
        )
    Path("feb.csv").write_text("item,weight\nflour,5000 g\nsalt,1000 g\n")
    answer = opened.ask("total weight", files="feb.csv")
    assert answer.model_calls == 0 and "weight" in answer.warnings[0]
    assert opened.ask_each("Which team?", ["Charged twice"], ["billing", "bug"]) == ["billing"]
    assert opened.get_logs("echo")[-1]["output"] == "long " * 2000
    routine = Routines(opened.host).store.get("daily")
    assert (routine.function, routine.version, routine.zone) == ("area", 1, "Asia/Tokyo")


@pytest.mark.parametrize("stored", SINCE_CHORES)
def test_a_token_still_runs_what_it_was_made_for(opened, sample):
    client = functionz.create_app(library=opened, token="t" * 32).test_client()
    headers = {"Authorization": f"Bearer {(sample / 'token').read_text()}"}
    assert client.post("/api/execute/area", json={"radius": 10}, headers=headers).json == 314
    assert client.post("/api/execute/volume", json={"radius": 10}, headers=headers).status_code == 403


@pytest.mark.parametrize("stored", [name for name in STORED if name.endswith(".sql")])
def test_a_run_that_was_queued_is_worked(opened, url):
    subprocess.run([sys.executable, "-m", "functionz", "worker", "--until-empty", "--db", url], check=True)
    assert opened.get_logs("volume")[-1]["output"] == pytest.approx(56.52)
