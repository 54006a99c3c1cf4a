import pytest

from functionz.core.errors import Conflict, Denied, InputError, InvalidArguments
from functionz.core.messages import ToolCall
from functionz.core.records import Origin

DOUBLE = "def double(x):\n    return x * 2"
PEEK = "def peek():\n    return len(api_key)"
SECRET = "made-up-secret-value"


@pytest.fixture
def from_code(fz):
    """Evaluates an expression inside a function that the user stored."""

    def run(expression, **values):
        fz.add_function("script", code=f"def script({', '.join(values)}):\n    return {expression}")
        return fz.execute_function("script", **values)

    return run


def test_the_owner_adds_inspects_and_rolls_back_a_function(fz):
    run = fz.execute_function
    assert run("add_new_function", "double", DOUBLE, {"description": "Twice."}) is True
    run("add_new_function", "double", DOUBLE.replace("2", "3"))
    assert run("execute_function_wrapper", "double", x=2) == 6
    run("activate_function_version_wrapper", "double", 1)
    assert [version["is_active"] for version in run("get_function_versions_wrapper", "double")] == [
        True,
        False,
    ]
    assert run("get_function_wrapper", "double")["metadata"]["description"] == "Twice."
    assert "double" in [function["name"] for function in run("get_all_functions_wrapper")]
    assert "double" in run("display_functions_wrapper")
    assert [log["output"] for log in run("get_logs_wrapper", "double")] == [6]
    assert fz.host.registry.get("double").provenance.origin is Origin.USER


def test_stored_code_reaches_the_registry_through_func(fz, from_code):
    from_code("func.add_function('double', {'description': 'Twice.'}, code)", code=DOUBLE)
    assert from_code("func.double(4)") == 8
    assert from_code("func.get_function('double')['version']") == 1
    assert from_code("'double' in [f['name'] for f in func.get_all_functions()]")
    assert from_code("func.get_logs('double', datetime(2000, 1, 1))[0]['output']") == 8


def test_a_new_description_keeps_the_code_and_what_was_declared(fz):
    fz.add_function("double", code=DOUBLE, imports=["math"], key_dependencies=["api_key"])
    fz.execute_function("update_function", "double", metadata={"description": "Twice."})
    [record] = fz.host.registry.versions("double")
    assert (record.description, record.definition.secrets) == ("Twice.", ("api_key",))
    assert fz.execute_function("get_all_imports_wrapper") == [{"name": "math", "lib": "math"}]
    with pytest.raises(InputError, match="needs code"):
        fz.execute_function("add_new_function", "nothing")


def test_what_others_save_is_generated_and_gets_no_secret(fz, model, from_code, holding):
    fz.execute_function("add_key_wrapper", "api_key", SECRET)

    def by_an_agent(name, code):
        model.add(ToolCall("add_new_function", {"name": name, "code": code}), "Saved.")
        fz.execute_function("chat_with_functions", [{"role": "user", "message": "Go"}], ["add_new_function"])

    savers = {
        "by_code": lambda name, code: from_code("func.add_new_function(name, code)", name=name, code=code),
        "by_client": lambda name, code: holding("call:add_new_function")("add_new_function", name, code),
        "by_agent": by_an_agent,
    }
    for name, save in savers.items():
        save(name, PEEK.replace("peek", name))
        assert fz.host.registry.get(name).provenance.origin is Origin.GENERATED
        with pytest.raises(Denied, match="secret:api_key"):
            fz.execute_function(name)


@pytest.mark.parametrize("name", ["double", "read_table"])
def test_stored_code_replaces_neither_a_users_function_nor_a_builtin(fz, from_code, name):
    fz.add_function("double", code=DOUBLE)
    with pytest.raises(Conflict):
        from_code("func.add_new_function(name, code)", name=name, code=f"def {name}(x):\n    return 0")


def test_stored_code_cannot_roll_back_or_trigger_a_users_function(fz, from_code):
    fz.add_function("double", code=DOUBLE)
    fz.add_function("double", code=DOUBLE.replace("2", "3"))
    for expression in ("func.activate_function_version('double', 1)", "func.add_trigger('double', 'script')"):
        with pytest.raises(Denied, match="owner"):
            from_code(expression)
    record = fz.host.registry.get("double")
    assert (record.version, record.triggers) == (2, ())


@pytest.mark.parametrize(
    "call",
    [["get_logs"], ["get_function", "x"], ["add_key", "k", "v"], ["add_function", "x"], ["gpt_call", "x"]],
)
def test_a_client_needs_a_grant_for_each(holding, call):
    with pytest.raises(Denied, match=f"call:{call[0]}"):
        holding()(*call)


def test_a_key_never_reaches_the_log(fz, home, from_code):
    fz.execute_function("add_key_wrapper", "api_key", SECRET)
    from_code("func.add_key('second', value)", value=f"{SECRET[::-1]}")
    with pytest.raises(InvalidArguments):
        fz.execute_function("add_key_wrapper", key_name="third", value=SECRET.upper())
    fz.execute_function("add_new_function", "peek", PEEK)
    assert fz.execute_function("peek") == len(SECRET)
    logs = str(fz.execute_function("get_logs"))
    assert "add_key_wrapper" in logs
    stored = b"".join(path.read_bytes() for path in home.glob("library.db*")).decode(errors="replace")
    for value in (SECRET, SECRET[::-1], SECRET.upper()):
        assert value not in logs + stored


def test_nor_does_an_argument_that_was_logged_before_it_became_a_key(fz, home):
    code = "import time\n\ndef slow(value):\n    time.sleep(0.6)\n    func.add_key('late', value)"
    fz.add_function("slow", code=code)
    fz.execute_function("slow", value=SECRET)
    assert SECRET.encode() not in b"".join(path.read_bytes() for path in home.glob("library.db*"))


def test_saving_a_function_fires_the_triggers_once(fz):
    fz.add_function("notice", code="def notice(name):\n    return f'saw {name}'")
    fz.execute_function("add_trigger_wrapper", "notice", "function_added_or_updated")
    for _ in range(2):
        fz.execute_function("add_new_function", "double", DOUBLE)
    assert [log["output"] for log in fz.execute_function("get_logs", "notice")] == ["saw double"]


def test_reading_the_log_does_not_make_it_swell(fz):
    sizes = [len(str(fz.execute_function("get_logs"))) for _ in range(9)]
    assert sizes[8] < 3 * sizes[4]
