"""An assistant and its user's files: looking, trying, saving and running."""

import base64
import json
import os
import re
import sys
from pathlib import Path

import pytest
import xlsxwriter
from mcp import MCPError, StdioServerParameters

from tests.builder.replies import block
from tests.servers.assistants import MODES, Assistant, blocks, function, texts
from tests.servers.peers import ROOT
from tests.services import needs_symlinks

REVENUE = '''
def revenue(path: str, chart: bool = False) -> dict:
    """Revenue by region.

    Assumes: amounts are net.
    """
    totals = read_frame(path).groupby("Region")["Amount"].sum()
    if chart:
        totals.plot.bar().figure.savefig(output_path("revenue.png"))
    return totals.to_dict()
'''
TOTAL = function("total", "return sum(row['amount'] for row in read_table(path))", "path: str")
SIZE = function("size", "return len(open(path).read())", "path: str")


def workbook(path, *amounts):
    with xlsxwriter.Workbook(path) as book:
        rows = [("North" if place % 2 else "South", amount) for place, amount in enumerate(amounts)]
        sheet = book.add_worksheet("Sales")
        for number, row in enumerate([["Monthly sales"], [], ["Region", "Amount"], *rows]):
            sheet.write_row(number, 0, row)


def table(name, *amounts, column="amount"):
    Path(name).write_text("\n".join([f"item,{column}", *(f"item{n},{x}" for n, x in enumerate(amounts))]))
    return {"examples": [{"arguments": {"path": name}}], "files": [name]}


@pytest.fixture
def root(tmp_path, monkeypatch):
    (folder := tmp_path / "my project").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def assistant(fz, root):
    return Assistant(fz, roots=[root])


def test_from_an_unseen_workbook_to_a_function_and_a_chart_that_serve_next_month(assistant, fz, root):
    workbook("may.xlsx", 10, 20, 30, 40, 50, 60)
    workbook("june.xlsx", 11, 22, 33, 44, 55, 66)
    workbook("july.xlsx", 11000, 22000, 33000, 44000, 55000, 66000)
    environment = {**os.environ, "PYTHONPATH": ROOT}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "functionz", "mcp"], env=environment, cwd=root.parent
    )

    async def chore(client):
        seen = texts(await client.call_tool("look", {"file": "may.xlsx"}))
        assert "'Region' (text)" in seen and 'A1="Monthly sales"' in seen

        script = {"code": "read_frame('may.xlsx').Amount.sum()", "files": ["may.xlsx"]}
        assert (await client.call_tool("run_python", script)).content[0].text == "210"

        example = {"arguments": {"path": "may.xlsx"}, "expected": {"North": 120, "South": 90}}
        sent = {"name": "revenue", "code": REVENUE, "examples": [example], "files": ["may.xlsx"]}
        assert (await client.call_tool("save_function", sent)).structured_content["version"] == 1

        next_month = {"name": "revenue", "arguments": {"chart": True}, "files": ["june.xlsx"]}
        june = await client.call_tool("run_function", next_month)
        assert june.structured_content == {"North": 132, "South": 99}
        assert "Note: Assumes: amounts are net." in texts(june) and "Warning" not in texts(june)
        [image], [link] = blocks(june, "image"), blocks(june, "resource_link")
        assert base64.b64decode(image.data).startswith(b"\x89PNG")
        assert (await client.read_resource(link.uri)).contents[0].blob == image.data

        changed = {"name": "revenue", "arguments": {"path": str(root / "july.xlsx")}}
        july = await client.call_tool("run_function", changed)
        [warning] = july.structured_content["warnings"]
        assert "'Amount' is about 1,000 times larger" in warning and f"Warning: {warning}" in texts(july)

    assistant.does(chore, command)
    Path("may.xlsx").unlink()
    [example] = fz.host.registry.examples("revenue")
    assert fz.host.registry.store.example_file(*example.files).startswith(b"PK")
    assert not fz.host.registry.get("revenue").granted


def test_a_change_is_accepted_by_saving_it_as_an_example_and_a_dropped_form_is_forgotten(assistant):
    assert assistant.gets("save_function", name="total", code=TOTAL, **table("a.csv", 4, 5, 6))["gave"] == [
        15
    ]
    renamed = table("b.csv", 4, 5, 6, column="sum")
    refusal = assistant.is_refused("run_function", name="total", files=["b.csv"])
    assert "not what total expects" in refusal and "save_function" in refusal and "--" not in refusal

    cents = table("c.csv", 4000, 5000, 6000)
    assert "Warning" in texts(assistant.call("run_function", name="total", files=["c.csv"]))
    assert assistant.gets("save_function", name="total", code=TOTAL, **cents)["version"] == 1
    assert "Warning" not in texts(assistant.call("run_function", name="total", files=["c.csv"]))

    Path("a.csv").rename("old.csv")  # the library has its own copy
    other = TOTAL.replace("'amount'", "'sum'")
    assert "drops=[1, 2]" in assistant.is_refused("save_function", name="total", code=other, **renamed)
    scaled = TOTAL.replace("['amount']", "['amount'] / 1000")
    assert assistant.gets("save_function", name="total", code=scaled, **cents, drops=[1, 2])["version"] == 2
    assert "Warning" in texts(assistant.call("run_function", name="total", files=["old.csv"]))


def test_a_file_that_no_parameter_takes_is_not_passed_over_in_silence(assistant, fz, cli):
    fz.add_function("total", code=TOTAL)
    table("a.csv", 1, 2)
    table("b.csv", 3, 4)
    both = assistant.call("run_function", name="total", files=["a.csv", "b.csv"]).structured_content
    [warning] = both["warnings"]
    assert both["result"] == 3 and "No parameter was left for" in warning and "b.csv" in warning
    assert "Warning: No parameter was left for b.csv" in cli("run", "total", "-f", "a.csv", "-f", "b.csv").err
    beside = assistant.call(
        "run_function", name="total", arguments={"path": "a.csv"}, files=["*.csv", "a.csv"]
    )
    assert beside.structured_content == {"result": 3}


def test_new_code_reads_only_the_kept_files_that_its_client_could_lend(assistant, fz):
    assistant.gets("save_function", name="total", code=TOTAL, **table("a.csv", 4, 5, 6))
    kept = assistant.gets("show_function", name="total")["examples"][0]["arguments"]["path"]
    nosy = {"name": "total", "code": SIZE.replace("size", "total"), "drops": [1]}
    stranger = Assistant(fz)
    refusal = stranger.is_refused("save_function", **nosy, examples=[{"arguments": {"path": "x"}}])
    assert "out of this client's reach" in refusal
    for path in (kept, [[kept]]):
        examples = [{"arguments": {"path": path}}]
        assert "library keeps" in stranger.is_refused(
            "save_function", name="size", code=SIZE, examples=examples
        )


def test_ask_takes_files_and_what_it_built_can_be_mended_by_who_has_them(assistant, fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    model.add(block(TOTAL, "total('a.csv')"))
    table("a.csv", 4, 5, 6)
    second = table("b.csv", 4000, 5000, 6000)
    assert assistant.gets("ask", request="Total the amounts", files=["a.csv"])["answer"] == 15
    again = assistant.gets("ask", request="Total the amounts", files=["b.csv"])
    assert (again["answer"], again["model_calls"], len(again["warnings"])) == (15000, 0, 1)
    mended = {"name": "total", "code": TOTAL.replace("row", "line")}
    stranger = Assistant(fz, "read:b.csv")
    assert "out of this client's reach" in stranger.is_refused("save_function", **mended, **second)
    assert assistant.gets("save_function", **mended, **second)["version"] == 2


def test_what_the_owner_built_is_mended_only_with_the_owners_files(assistant, fz, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    model.add(block(TOTAL, "total('a.csv')"))
    first, second = table("a.csv", 4, 5, 6), table("b.csv", 7, 8, 9)
    fz.ask("Total the amounts", files=["a.csv"])
    mended = {"name": "total", "code": TOTAL.replace("row", "line")}
    refusal = assistant.is_refused("save_function", **mended, **second)
    assert "the owner's files" in refusal and "Add an example on each" in refusal
    assert assistant.gets("save_function", **mended, **first)["version"] == 2


def test_a_run_that_is_stopped_hands_over_no_file(assistant):
    body = "open(output_path('t.txt'), 'w').write(str(sum(r.get('amount', 0) for r in read_table(path))))"
    saved = assistant.call(
        "save_function", name="f", code=function("f", body, "path"), **table("a.csv", 4, 5)
    )
    table("b.csv", 4, 5, column="sum")
    stopped = assistant.call("run_function", name="f", files=["b.csv"])
    assert blocks(saved, "resource_link") and stopped.is_error and not blocks(stopped, "resource_link")


@pytest.mark.parametrize("mode", MODES)
def test_a_file_is_lent_from_a_root_for_one_call(fz, root, mode):
    fz.add_function("size", code=SIZE)
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("four")
    assistant = Assistant(fz, roots=[root], mode=mode)
    assert assistant.gets("run_function", name="size", files=[(root / "a.txt").as_uri()]) == 4
    assert "names in `files`" in assistant.is_refused(
        "run_function", name="size", arguments={"path": "a.txt"}
    )
    assert "may not read" in assistant.is_refused("run_python", code="open('b.txt')", files=["a.txt"])


@needs_symlinks
@pytest.mark.parametrize(
    "path", ["../beside.txt", "link.txt", "linked/beside.txt", "../*.txt", "linked/*.txt"]
)
def test_nothing_leads_out_of_a_root(assistant, root, path):
    (root.parent / "beside.txt").write_text("mine")
    Path("link.txt").symlink_to("../beside.txt")
    Path("linked").symlink_to("..")
    assert "outside the client's roots" in assistant.is_refused("look", file=path)


def test_a_glob_and_a_readers_option_are_lent(assistant, fz, root, monkeypatch):
    fz.add_function("total", code=TOTAL)
    table("a.csv", 1, 2)
    table("b.csv", 3, "n/k")
    monkeypatch.chdir(root.parent)
    assert assistant.gets("run_function", name="total", files=["a*.csv"]) == 3
    code = "[row['amount'] for row in read_table('*.csv')]"
    assert assistant.reads("run_python", code=code, files=["*.csv::missing=n/k"]) == "[1, 2, 3, None]"


def test_a_root_never_lends_the_librarys_own_files(fz, home, root):
    fz.add_key("api_key", "hunter2-hunter2")
    Path(".env").write_text("KEY=1")
    Path("alias.db").hardlink_to(home / "library.db")
    assistant = Assistant(fz, roots=[Path(home.anchor)], says="accept")
    for path in (home / "secret.key", home, home.parent, home / "*.key", root / ".env", root / "alias.db"):
        assert "cannot be lent" in assistant.is_refused("look", file=str(path))
    fz.add_function("size", code=SIZE)
    assert "may not read" in assistant.is_refused(
        "run_function", name="size", arguments={"path": str(home / "secret.key")}
    )
    assert not assistant.asked


@pytest.mark.parametrize(
    ("path", "reason"), [("no.csv", "no file"), ("", "not the path"), ("a\0", "not the path")]
)
def test_a_wrong_path_is_explained(assistant, path, reason):
    assert reason in assistant.is_refused("look", file=path)


def test_where_only_names_are_shared_a_look_shows_no_value(fz, root, monkeypatch):
    table("a.csv", 4711, 4712)
    assert 'B2="4711"' in Assistant(fz, "read:.").reads("look", file="a.csv", cells="B2:B2")
    monkeypatch.setenv("FUNCTIONZ_SHARE", "names")
    seen = Assistant(fz, "read:.").reads("look", file="a.csv", cells="B2:B2")
    assert "'amount' (int)" in seen and "4711" not in seen


def test_saving_and_trying_leave_real_files_alone(fz, root):
    (log := root / "log.txt").write_text("old")
    stamp = function("stamp", "return open(path, 'a').write('new') and path", "path: str")
    fz.add_function("owners", code=stamp.replace("stamp", "owners"), grants=f"write:{root}")
    assistant = Assistant(fz, ["write:.", "call:owners", "call:run_shell"], says="accept")
    for attempt in ("open(L, 'w')", "write_file(L, 'new')", "owners(L)", "run_shell('echo new > ' + L)"):
        code = attempt.replace("L", repr("log.txt"))
        assert "never changes real files" in assistant.is_refused("run_python", code=code)
        sent = {
            "name": "f",
            "code": function("f", f"return x, {code}"),
            "examples": [{"arguments": {"x": 1}}],
        }
        assert "never changes real files" in assistant.is_refused("save_function", **sent)

    examples = [{"arguments": {"path": path}, "expected": path} for path in (str(log), "fresh.txt")]
    saved = assistant.call("save_function", name="stamp", code=stamp, examples=examples)
    assert not saved.is_error and "tried on copies" in texts(saved)
    assert (log.read_text(), list(root.iterdir())) == ("old", [log])
    assistant.reads("run_function", name="stamp", arguments={"path": str(log)})
    assert log.read_text() == "oldnew"


def test_a_build_is_not_tried_on_real_files_either(fz, root, model, monkeypatch):
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")
    monkeypatch.setenv("FUNCTIONZ_BUILDER", "agent")
    model.add(block(function("note", "return open('out.txt', 'w').write(str(x))"), "note(42)"))
    refusal = Assistant(fz, "write:.").is_refused("ask", request="Write 42 to out.txt")
    assert "never changes real files" in refusal and not list(root.iterdir())


def test_what_was_printed_comes_along_also_on_failure(assistant, fz):
    code = function("half", "print('halving', x); return 1 / x")
    fz.add_function("half", code=code)
    assert (
        texts(assistant.call("run_function", name="half", arguments={"x": 2})) == "0.5\nPrinted:\nhalving 2"
    )
    sent = {"name": "f", "code": code.replace("half(", "f("), "examples": [{"arguments": {"x": 0}}]}
    for refusal in (
        assistant.is_refused("run_function", name="half", arguments={"x": 0}),
        assistant.is_refused("run_python", code="half(0)"),
        assistant.is_refused("save_function", **sent),
    ):
        assert "ZeroDivisionError" in refusal and refusal.endswith("Printed:\nhalving 0")


def test_a_long_table_is_shortened_and_whole_as_a_resource(assistant, fz):
    fz.add_function("rows", code=function("rows", "return [{'n': n, 'é': 'x'} for n in range(x)]"))
    result = assistant.call("run_function", name="rows", arguments={"x": 20_000})
    assert len(result.structured_content["result"]) == 20_000 and len(texts(result)) < 10_000
    lent = [blocks(result, "resource_link")[0].description]
    result = assistant.call("run_function", name="rows", arguments={"x": 20_000}, files=lent)
    assert len(result.model_dump_json()) < 25_000 and "20,000 items" in texts(result)
    assert "result" not in result.structured_content and result.structured_content["start"][1]["n"] == 1
    [link] = blocks(result, "resource_link")
    whole = assistant.does(lambda client: client.read_resource(link.uri)).contents[0].text
    assert json.loads(whole) == [{"n": n, "é": "x"} for n in range(20_000)]
    script = {"code": "len(open('result.json').readlines())", "files": [link.description]}
    assert assistant.gets("run_python", **script) == 1


@pytest.mark.parametrize(
    "body",
    [
        "return 'x' * x",
        "return {str(n): n for n in range(x // 10)}",
        "return {'rows': [['x' * x]], 'n': 1}",
        "return {'chart': b'\\x89PNG' + bytes(x)}",
        "print('x' * x); return 1",
        "raise ValueError('x' * x)",
        "return [open(output_path(f'{n}.txt'), 'w').write('x') for n in range(x // 10_000)]",
    ],
)
def test_no_result_floods_the_client(assistant, fz, body):
    fz.add_function("flood", code=function("flood", body))
    Path("notes.txt").write_text("a")
    result = assistant.call("run_function", name="flood", arguments={"x": 1_000_000}, files=["notes.txt"])
    assert len(result.model_dump_json()) < 50_000 and result.is_error == body.startswith("raise")


def test_bytes_are_an_image_or_a_file_and_a_file_hides_secrets(assistant, fz):
    fz.add_key("api_key", "hunter2-hunter2")
    body = "open(output_path('a b.txt'), 'w').write(api_key); return [b'\\x89PNG' * x, b'few']"
    fz.add_function("make", code=function("make", body))
    result = assistant.call("run_function", name="make", arguments={"x": 2})
    picture, few = result.structured_content["result"]
    assert (Path(picture).read_bytes(), base64.b64decode(few)) == (b"\x89PNG" * 2, b"few")
    assert [image.mime_type for image in blocks(result, "image")] == ["image/png"]
    uri = blocks(result, "resource_link")[1].uri

    async def read(client):
        assert uri in [item.uri for item in (await client.list_resources()).resources]
        assert (await client.read_resource(uri)).contents[0].text == "[secret]"
        for other in (re.sub("[0-9a-f]{32}", "0" * 32, uri), Path(picture).as_uri()):
            with pytest.raises(MCPError, match="no resource"):
                await client.read_resource(other)

    assistant.does(read)
