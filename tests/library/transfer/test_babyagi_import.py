import json
import sqlite3
from pathlib import Path

import pytest
from cryptography.fernet import Fernet

from functionz import InputError, NotAdmitted
from functionz.library.transfer.babyagi_import import import_babyagi

PATH = Path("funztionz.db")
WHEN = "2025-03-04 05:06:07.000008"


class OldLibrary:
    """Writes the tables as BabyAGI does."""

    def __init__(self):
        self.db = sqlite3.connect(PATH, isolation_level=None)
        self.db.executescript("""
            PRAGMA synchronous=OFF;
            CREATE TABLE functions (id INTEGER PRIMARY KEY, name UNIQUE);
            CREATE TABLE function_versions (id INTEGER PRIMARY KEY, function_id, version, code,
                function_metadata JSON, is_active, created_date, triggers JSON);
            CREATE TABLE function_dependency (function_version_id, dependency_id);
            CREATE TABLE imports (id INTEGER PRIMARY KEY, name UNIQUE, lib);
            CREATE TABLE function_version_imports (function_version_id, import_id);
            CREATE TABLE logs (id INTEGER PRIMARY KEY, function_name, message, timestamp, params JSON,
                output JSON, time_spent, log_type, parent_log_id, triggered_by_log_id);
            CREATE TABLE secret_keys (id INTEGER PRIMARY KEY, name, _encrypted_value);
        """)
        self.key = Fernet.generate_key()
        Path("encryption_key.json").write_text(json.dumps({"key": self.key.decode()}))

    def insert(self, table, *row):
        return self.db.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row).lastrowid

    def named(self, table, name, *rest):
        found = self.db.execute(f"SELECT id FROM {table} WHERE name = ?", [name]).fetchone()
        return found[0] if found else self.insert(table, None, name, *rest)

    def version(self, name, code, number=1, active=True, description="", calls=(), imports=(), triggers=()):
        metadata, owner = json.dumps({"description": description}), self.named("functions", name)
        row = self.insert(
            "function_versions", None, owner, number, code, metadata, active, WHEN, json.dumps(triggers)
        )
        for other in calls:
            self.insert("function_dependency", row, self.named("functions", other))
        for module, lib in imports:
            self.insert("function_version_imports", row, self.named("imports", module, lib))

    def secret(self, name, value):
        self.insert("secret_keys", None, name, Fernet(self.key).encrypt(value.encode()))

    def log(self, name, params, output, status="success", parent=None, trigger=None, message=""):
        row = (name, message, WHEN, json.dumps(params), json.dumps(output), 0.5, status, parent, trigger)
        return self.insert("logs", None, *row)


@pytest.fixture
def old():
    library = OldLibrary()
    yield library
    library.db.close()


def notes(report, name):
    return "\n".join(next(item.notes for item in report.functions if item.name == name))


def test_every_version_comes_over_and_what_was_lost_is_repaired(fz, old):
    old.secret("token", "very-secret")
    old.version("area", "def area(r): return 3 * r * r", 1, False, "Area.")
    old.version("area", "def area(r): return round(math.pi * r * r, 2)", 2, True)
    old.version("area", "def area(r): return 3 * r * r", 3, False)
    old.version("can", "def can(r): return area(r)", 1, False, calls=["area"], triggers=["area"])
    old.version("can", "def can(r): return area(r) + func.area(r) + len(token.strip())", 2)
    old.version("audit", "def audit(x): return x + babyagi.area(0)", triggers=["can"])
    before = PATH.read_bytes()
    report = import_babyagi(fz, PATH)

    assert PATH.read_bytes() == before and sorted(path.name for path in Path().iterdir()) == [
        "encryption_key.json",
        PATH.name,
    ]
    assert [(item["version"], item["is_active"]) for item in fz.get_function_versions("area")] == [
        (1, False),
        (2, True),
        (3, False),
    ]
    area = fz.get_function("area")
    assert (area["metadata"]["description"], area["created_date"]) == ("Area.", WHEN.replace(" ", "T"))
    assert fz.can(1) == fz.get_logs("audit")[0]["output"] == pytest.approx(17.28)
    assert "the import math" in notes(report, "area")
    assert "the dependency area, the secret token" in notes(report, "can")
    assert "add_trigger('can', 'area')" in notes(report, "can")


def test_importing_again_changes_nothing_not_even_later_work(fz, old):
    old.version("f", "def f(): return 1")
    old.log("f", {}, 1)
    import_babyagi(fz, PATH)
    fz.update_function("f", code="def f(): return 2")
    again = import_babyagi(fz, Path())
    assert ([item.outcome for item in again.functions], again.calls) == (["unchanged"], 0)
    assert (len(fz.get_logs()), fz.f()) == (1, 2)


def test_damage_that_babyagi_allowed_is_mended_and_reported(fz, old):
    old.version("raced", "def raced(): return 1", 1)
    old.version("raced", "def raced(): return 2", 1)
    old.version("hidden", "def hidden(): return 1", active=False)
    old.version("typo", "def typo(): return 1", 1, False)
    old.version("typo", "def typo(:", 2)
    old.version("hopeless", None)
    old.version("../bad name", "x")
    report = import_babyagi(fz, PATH)
    assert (fz.raced(), fz.hidden(), fz.typo(), fz.get_function("hopeless")) == (2, 1, 1, None)
    assert "renumbered" in notes(report, "raced") and "it had none active" in notes(report, "hidden")
    assert "version 2 cannot run" in notes(report, "typo") and "../bad name" in report.notes[0]
    assert fz.get_function_versions("typo")[1]["code"] == "def typo(:"
    with pytest.raises(NotAdmitted):
        fz.activate_function_version("typo", 2)


def test_babyagis_own_functions_give_way_to_ours_and_an_edited_one_is_archived(fz, model, old):
    old.version("embed_input", "def embed_input(text): return litellm.embed(text)")
    old.version("gpt_call", "def gpt_call(prompt): return 'theirs'", 1, False)
    old.version("gpt_call", "def gpt_call(prompt): return 'edited'", 2)
    old.version("poem", "def poem(): return gpt_call('x')", calls=["gpt_call"])
    assert import_babyagi(fz, PATH).replaced == ["embed_input"]
    model.add("ours")
    assert fz.poem() == "ours"
    fz.restore_function("gpt_call")
    assert fz.poem() == "edited"


def test_the_report_says_what_each_function_will_need(fz, old):
    code = (
        "def fetch(path):\n"
        "    open('out.txt', 'w').write(open(path).read() + os.environ['X'])\n"
        "    return requests.get('https://api.example.com/v1'), soup.parse(subprocess.run(['ls']))"
    )
    old.version("other", "def other(): pass", imports=[("soup", "fine-soup")])
    old.version("fetch", code, imports=[("requests", None)])
    said = notes(import_babyagi(fz, PATH), "fetch")
    assert (
        "(it names api.example.com): functionz grant fetch read:PATH write:out.txt --network --subprocess"
        in said
    )
    assert "pip install fine-soup" in said and "environment variables" in said
    assert not fz.host.registry.get("fetch").granted


def test_the_log_keeps_its_tree_and_times_and_loses_its_secrets(fz, old, home):
    old.secret("key", "very-secret")
    root = old.log("a", {"x": "very-secret"}, 212.0)
    old.log("b", {}, None, "error", root, message="Execution failed. Error: no")
    old.log("c", {}, "done", parent=root, trigger=root)
    old.log("add_key_wrapper", {"key_name": "key", "key_value": "older-secret"}, None)
    old.log("cut_off", {}, None, "started", parent=999)
    import_babyagi(fz, PATH)
    a, b, c, _, cut_off = fz.get_logs()
    assert (a["params"], a["output"], a["time_spent"]) == ({"x": "[secret]"}, 212, 0.5)
    assert a["timestamp"] == WHEN.replace(" ", "T")
    assert (b["parent_log_id"], b["triggered_by_log_id"], c["triggered_by_log_id"]) == (
        a["id"],
        None,
        a["id"],
    )
    assert (b["message"], cut_off["log_type"]) == ("Execution failed. Error: no", "started")
    assert not any(b"-secret" in path.read_bytes() for path in home.glob("library.db*"))


def test_without_its_key_all_but_the_secrets_comes_over_and_a_local_secret_is_kept(fz, old):
    old.secret("theirs", "their-value")
    old.secret("mine", "their-value")
    old.version("f", "def f(): return theirs, mine")
    fz.add_key("mine", "my-value")
    key = Path("encryption_key.json").rename("elsewhere.json")
    assert "--key" in import_babyagi(fz, PATH).notes[0]
    assert "another value" in import_babyagi(fz, PATH, key).notes[0]
    assert fz.f() == ("their-value", "my-value")


def test_what_is_not_a_babyagi_database_is_refused(fz, old, home):
    Path("text.db").write_text("hello")
    Path("cut.db").write_bytes(PATH.read_bytes()[:5000])
    for path in ("missing.db", "x" * 300, "text.db", "cut.db", home / "library.db", home):
        with pytest.raises(InputError, match=r"funztionz\.db"):
            import_babyagi(fz, Path(path))
