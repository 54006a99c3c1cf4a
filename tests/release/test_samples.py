"""What each release stored opens whole in this one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import functionz
from functionz import Functionz, NotAdmitted, NotFound, Ref, SkillRegistry, ToolCall
from functionz.routines.editing import Routines
from functionz.sessions import Instructions, LanguageModelSession, Profile
from functionz.storage.tables import REVISION
from tests.release.make_sample import KEY, SAMPLES

RELEASES = sorted(folder.name for folder in SAMPLES.iterdir())


@pytest.fixture(params=RELEASES)
def sample(request, tmp_path, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_SECRET_KEY", KEY)
    return shutil.copytree(SAMPLES / request.param, tmp_path / "sample")


@pytest.fixture
def opened(sample, model):
    with Functionz(sample / "library.db", model) as library:
        yield library


@pytest.fixture(params=["database", "export"])
def library(request, sample):
    if request.param == "database":
        return request.getfixturevalue("opened")
    assert request.getfixturevalue("cli")("add", sample / "export", "--approve").code == 0
    return request.getfixturevalue("fz")


def test_todays_tables_have_a_sample():
    def revision(file):
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]

    assert REVISION in map(revision, SAMPLES.glob("*/library.db"))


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


def test_a_hash_has_not_moved(library):
    for name in ("area", "volume", "celsius_to_fahrenheit"):
        before = library.host.registry.get(name)
        assert library.add_function(name, code=before.definition.body).version == before.version
    assert library.save_term("grow", library.load_term("grow")).version == 1


def test_a_solved_wording_still_costs_no_model_call(library):
    answer = library.ask("Convert 100 degrees Celsius to Fahrenheit")
    assert (answer.value, answer.evidence, answer.model_calls) == (212, "confirmed", 0)


def test_terms_agents_and_skills_run(library, model):
    assert library.execute_function("grow", 10) == (40, 314)
    model.add(ToolCall("area", {"radius": 10}), lambda request: request.messages[-1]["content"])
    assert library.execute_function("calculator", "A circle of 10?") == "314.0"
    model.add("Did it.", "Yes.")
    assert library.execute_function("worker", "Work.") == "Did it."
    model.add("Far too long.", "Short.")
    assert SkillRegistry(library).search("shorten", tags=["text"])[0]("A text") == "Short."


def test_the_secret_the_log_and_the_conversation(opened):
    assert opened.key_size() == len("sunny-1234")
    assert [call["output"] for call in opened.get_logs("volume")] == [628]
    session = LanguageModelSession(Profile(Instructions("Be kind."))).within(opened).load("greeting")
    assert (session.state.city, session.history[-1]["content"]) == ("Oslo", "Hello, Ada.")


@pytest.mark.parametrize("source", ["journal", "checkpoint"])
def test_a_run_that_stopped_halfway_goes_on(opened, sample, model, source):
    model.add(lambda request: request.messages[-1]["content"].upper())
    if source == "journal":
        result = opened.resume(functionz.Checkpoint.load(sample / "checkpoint.json").run_id)
    else:
        result = Ref("write")("Tides", functionz.load_context(sample / "checkpoint.json", library=opened))
    assert (result, len(model.requests)) == ("A DRAFT.", 1)


@pytest.mark.parametrize("sample", RELEASES[1:], indirect=True)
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
