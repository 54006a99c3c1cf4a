"""What BabyAGI's users rely on, and each of its faults that is not about the dashboard."""

import asyncio
import datetime as dt
import json
from pathlib import Path

import pytest
import sqlalchemy as sa

import functionz
from functionz import FunctionzError, InputError, NotAdmitted, NotFound

README_STYLE = """
import functionz as babyagi

babyagi.add_key_wrapper("greeting_key", "open-sesame")
babyagi.load_functions("drafts/code_writing_functions")
babyagi.load_functions("drafts/self_build")

@babyagi.register_function(dependencies=["world"], metadata={"description": "Greets."})
def hello_world():
    return f"Hello {world()} {babyagi.area(1)}!"

@babyagi.register_function()
def world():
    return "world"

@babyagi.register_function(imports=["math"], key_dependencies=["greeting_key"])
def area(radius):
    return round(math.pi * radius**2, 2), len(globals()["greeting_key"])

from functionz.core.framework import func
assert func is babyagi.get_func_instance()
print(babyagi.hello_world())
"""


def test_a_readme_style_script_runs_and_running_it_again_adds_no_version(python, fz):
    Path("script.py").write_text(README_STYLE)
    for _ in range(2):
        done = python("script.py")
        assert (done.out, done.code) == ("Hello world (3.14, 11)!\n", 0), done.err
    assert [len(fz.get_function_versions(name)) for name in ("hello_world", "world", "area")] == [1, 1, 1]


def test_functions_versions_and_logs_have_babyagis_shapes(fz):
    code = "def order(item: str, *, qty=1):\n    return {'item': item, 'n': math.floor(qty)}"
    fz.add_function("order", {"description": "Orders."}, code, ["math"], ["stock"], ["restock"])
    shape = fz.get_function("order")
    created = shape.pop("created_date")
    assert abs(dt.datetime.fromisoformat(created + "Z") - dt.datetime.now(dt.UTC)) < dt.timedelta(minutes=5)
    assert shape == {
        "name": "order",
        "version": 1,
        "code": code,
        "metadata": {"description": "Orders."},
        "dependencies": ["stock"],
        "imports": ["math"],
        "input_parameters": [{"name": "item", "type": "str"}, {"name": "qty", "type": "Any"}],
        "output_parameters": [{"name": "item", "type": "Any"}, {"name": "n", "type": "Any"}],
        "triggers": ["restock"],
    }
    del shape["name"], shape["imports"]
    assert fz.get_function_versions("order") == [{**shape, "created_date": created, "is_active": True}]
    assert json.loads(json.dumps(fz.get_all_functions()))[0]["name"] == "order"
    assert code in fz.display()

    fz.order("tea", qty=2)
    (log,) = fz.get_logs("order")
    assert (log["params"], log["output"]) == ({"item": "tea", "qty": 2}, {"item": "tea", "n": 2})
    assert (log["log_type"], log["parent_log_id"], log["version"]) == ("success", None, 1)
    assert log["time_spent"] > 0 and {"id", "message", "timestamp", "triggered_by_log_id"} <= log.keys()


def test_what_does_not_exist_is_none_empty_or_no_attribute(fz):
    fz.add_function("area", code="def area(): pass")
    assert (fz.get_function("aera"), fz.get_function_versions("aera"), fz.get_logs("aera")) == (None, [], [])
    assert not hasattr(functionz, "aera")
    with pytest.raises(FunctionzError, match="Did you mean area"):
        fz.aera()
    with pytest.raises(NotFound):
        fz.update_function("aera", code="def aera(): pass")


def test_logs_are_filtered_by_date(fz):
    fz.add_function("f", code="def f(): pass")
    fz.f()
    yesterday, tomorrow = (dt.datetime.now() + dt.timedelta(days) for days in (-1, 1))
    assert len(fz.get_logs("f", yesterday, dt.date.today().isoformat())) == 1
    assert fz.get_logs("f", tomorrow.isoformat()) == fz.get_logs("f", None, yesterday) == []
    with pytest.raises(InputError, match="not a date"):
        fz.get_logs("f", "last week")


def test_a_forward_reference_is_kept_until_it_is_met(fz):
    fz.add_function("entry", code="def entry(n): return helper(n) + 1")
    with pytest.raises(NotFound, match="helper"):
        fz.entry(1)
    fz.add_function("helper", code="def helper(n): return n * 10")
    assert (fz.entry(1), fz.get_function("entry")["dependencies"]) == (11, ["helper"])


def test_saving_code_or_a_description_erases_nothing(fz):
    declared = {
        "imports": [{"name": "yaml", "lib": "pyyaml"}],
        "dependencies": ["later"],
        "triggers": ["start"],
    }
    fz.add_function("f", {"description": "Old.", "owner": "me"}, "def f(): return gone()", **declared)
    assert fz.update_function("f", metadata={"description": "New."}).version == 1
    record = fz.update_function("f", code='def f():\n    """From the docstring."""')
    shape = fz.get_function("f")
    assert (shape["version"], shape["metadata"]) == (2, {"description": "New.", "owner": "me"})
    assert (shape["dependencies"], shape["triggers"]) == (["later"], ["start"])
    assert record.definition.imports[0].lib == "pyyaml"
    fz.update_function("f", dependencies=[], triggers=[])
    assert [fz.get_function("f")[key] for key in ("dependencies", "triggers", "imports")] == [
        [],
        [],
        ["yaml"],
    ]


def test_the_decorator_returns_a_logged_call_and_keeps_helpers(fz):
    def halve(n):
        return n / 2

    @fz.register_function
    def first(n):
        """Halves."""
        return halve(n)

    @fz.register_function()
    async def second(n):
        return list(map(first, [n])), fz.first(n)

    assert (first(4), first.__doc__, asyncio.run(second(2))) == (2, "Halves.", ([1], 1))
    assert [log["function_name"] for log in fz.get_logs()] == ["first", "second", "first", "first"]


def test_a_secret_held_in_a_variable_is_not_stored_with_the_code(fz):
    api_key = "written-in-the-script"

    @fz.register_function(key_dependencies=["api_key"])
    def reads():
        return api_key

    assert api_key not in fz.get_function("reads")["code"]


def test_code_written_like_a_pack_is_accepted(fz):
    code = "from functionz.core.framework import func\n@func.register_function()\ndef f(): return 1"
    fz.add_function("f", code=code)
    assert fz.f() == 1


@pytest.mark.parametrize(
    "options",
    [
        {"code": "def f(:"},
        {"code": "def g(): pass"},
        {"code": None},
        {"code": b"def f(): pass"},
        {"metadata": "def f(): pass"},
        {"metadata": {"description": 3}},
        {"metadata": {"when": object()}},
        {"triggers": [None]},
        {"examples": [1]},
        {"policy": "lax"},
        {"grants": ["everything"]},
        {"dependancies": ["g"]},
    ],
    ids=lambda given: next(iter(given)),
)
def test_a_bad_save_is_refused_and_stores_nothing(fz, options):
    with pytest.raises(FunctionzError):
        fz.add_function("f", **{"code": "def f(): pass", **options})
    assert fz.get_function("f") is None


def test_sets_dates_bytes_async_and_a_parameter_named_function_name_all_work(fz):
    fz.add_function("echo", code="async def echo(function_name, *, name=None): return function_name, name")
    value = {"s": {1}, "d": dt.datetime(2026, 1, 2), "b": b"\xff"}
    assert fz.execute_function("echo", function_name=value, name=1) == (value, 1)
    assert fz.get_logs("echo")[0]["output"] == (value, 1)
    fz.add_function("one", code="def one(): return 1")
    assert fz.execute_function(function_name="one") == 1


def test_a_missing_package_is_not_installed(fz):
    fz.add_function("f", code="def f(): return 1", imports=[{"name": "not_a_module", "lib": "not-a-package"}])
    with pytest.raises(FunctionzError, match="not-a-package"):
        fz.f()


def test_nothing_is_cached_unless_declared_pure(fz, tmp_path):
    code = "def increment(path):\n    with open(path, 'a') as f:\n        return f.write('x') and f.tell()"
    fz.add_function("increment", code=code, grants={"write": tmp_path})
    assert [fz.increment(str(tmp_path / "count")) for _ in range(2)] == [1, 2]


def test_a_call_costs_the_same_statements_however_large_the_library(fz):
    def statements():
        fz.f0()
        seen = []

        def count(connection, cursor, statement, *_):
            seen.append(statement)

        sa.event.listen(fz.host.database.engine, "before_cursor_execute", count)
        fz.f0()
        sa.event.remove(fz.host.database.engine, "before_cursor_execute", count)
        return sum(statement.startswith("SELECT") for statement in seen)

    fz.add_function("f0", code="def f0(): pass")
    small = statements()
    Path("many.py").write_text("".join(f"def f{n}(): pass\n" for n in range(1, 40)))
    fz.load_functions("many.py")
    assert statements() == small


@pytest.mark.parametrize(
    "header", ["from functionz.core.framework import func", "from functionz import func", ""]
)
def test_a_pack_file_loads_without_running(fz, header):
    Path("pack.py").write_text(
        f"{header}\nopen('ran', 'w')\n"
        "@func.register_function(metadata={'description': 'Root.'}, imports=['math'])\n"
        "def root(n): return math.sqrt(func.get_function('root')['version'] * n)\n"
    )
    assert [record.name for record in fz.load_functions("pack.py")] == ["root"]
    assert (fz.root(9), Path("ran").exists()) == (3, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def good(): pass\ndef bad(:", "line 2"),
        ("x = 1", "no public function"),
        (
            "@func.register_function()\ndef good(): pass\n@func.register_function(import=1)\ndef b(): pass",
            "line 3",
        ),
        (
            "@func.register_function()\ndef good(): pass\n@func.register_function(tag=1)\ndef b(): pass",
            "tags",
        ),
    ],
)
def test_a_bad_pack_fails_loudly_and_loads_nothing(fz, text, said):
    Path("pack.py").write_text(text)
    with pytest.raises(NotAdmitted, match=said):
        fz.load_functions("pack.py")
    assert fz.get_function("good") is None


@pytest.mark.parametrize(
    ("name", "said"), [("drafts/self_biuld", "drafts/self_build"), ("gone.py", "Cannot read")]
)
def test_a_missing_pack_fails_loudly(fz, name, said):
    with pytest.raises(FunctionzError, match=said):
        fz.load_functions(name)


def test_a_pack_cannot_grant_itself_access_and_says_what_was_skipped(fz, tmp_path):
    Path("pack.py").write_text(
        "func.add_key('k', 'value')\n"
        f"@func.register_function(grants=['read:{tmp_path}'], policy='permissive')\ndef f(): return 1"
    )
    with pytest.warns(UserWarning) as warned:
        (record,) = fz.load_functions("pack.py")
    assert "line 1: func.add_key" in str(warned[0].message)
    assert not (record.granted or record.policy.network)
    with pytest.raises(functionz.Denied, match="functionz grant f"):
        fz.f()
    with pytest.warns(UserWarning):
        (record,) = fz.load_functions("pack.py", approve=True)
    assert (fz.f(), record.version, record.policy.network) == (1, 1, True)
