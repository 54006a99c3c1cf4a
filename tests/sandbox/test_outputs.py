"""Files that code writes at `output_path`."""

import json
from pathlib import Path

import openpyxl
import pytest

from functionz.core import limits
from functionz.core.context import Context
from functionz.core.errors import FunctionError, StorageError, TooLarge
from functionz.core.term import Args
from functionz.registry.execution import Trial
from functionz.sandbox.program import READERS
from functionz.tables import output_path

WRITES = """
from pathlib import Path
def writes(name, text):
    Path(output_path(name)).write_text(text)
    return output_path(name)
"""


@pytest.fixture
def kept(fz):
    """The names of the files under the home's outputs."""
    return lambda: sorted(path.name for path in fz.host.settings.home.glob("outputs/**/*") if path.is_file())


def test_files_are_kept_by_name_and_a_result_holds_their_new_paths(either, kept):
    source = """
        import os
        from pathlib import Path
        from functionz.tables import output_path
        def f():
            table, large = output_path("städte.csv"), Path(output_path("städte.csv.bak"))
            Path(table).write_text("a,b")
            large.write_bytes(bytes(range(256)) * 5000)
            os.mkdir(output_path("more"))
            Path(output_path("more"), "empty").touch()
            if os.name == "posix":
                os.symlink(table, output_path("link"))
            output_path("never written")
            return {"said": f"Saved to {table}.", table: [large]}
    """
    result = either.run(source)
    files = {event["name"]: event["path"] for event in either.ctx.trace if event.kind == "file"}
    assert sorted(files) == kept() == ["more_empty", "städte.csv", "städte.csv.bak"]
    table, large = files["städte.csv"], Path(files["städte.csv.bak"])
    assert result == {"said": f"Saved to {table}.", table: [large]}
    assert (Path(table).read_text(), large.read_bytes()) == ("a,b", bytes(range(256)) * 5000)


def test_a_trial_gives_the_same_path_and_keeps_nothing(fz, kept):
    fz.add_function("writes", code=WRITES)
    tried = fz.host.resolve("writes")(Args(("a.txt", "x")), Context(fz, environment=[Trial()]))
    assert not (fz.host.settings.home / "outputs").exists()
    assert fz.execute_function("writes", "a.txt", "x") == tried != fz.execute_function("writes", "a.txt", "y")
    assert Path(tried).read_text() == "x"


def test_a_caller_can_use_what_its_helper_wrote_and_the_log_lists_it(fz, cli):
    fz.add_function("writes", code=WRITES)
    fz.add_function(
        "f", code="def f():\n    path = writes('a.txt', 'x')\n    return [path, open(path).read()]"
    )
    path, text = fz.execute_function("f")
    assert Path(path).read_text() == text == "x"
    assert f"File: {path}" in cli("logs", "last").out
    assert path in [event["path"] for event in json.loads(cli("logs", "last", "--json").out)["events"]]

    assert cli("logs", "--prune", "1").code == 0 and Path(path).exists()
    assert cli("logs", "--prune", "0").code == 0 and not Path(path).parent.exists()


def test_a_name_stays_in_the_folder():
    folder = Path(output_path("a")).parent
    given = ["../../up.csv", "/etc/passwd", "N/A.csv", ".env", "C:\\x\n.txt", "AUX.csv", "nul", "cons.csv"]
    names = ["up.csv", "etc_passwd", "N_A.csv", "env", "C__x_.txt", "AUX_.csv", "nul_", "cons.csv"]
    assert [Path(output_path(name)) for name in given] == [folder / name for name in names]


@pytest.mark.parametrize("name", ["..", "", "x" * 300])
def test_an_impossible_name_is_a_fault_of_the_code(box, name):
    with pytest.raises(FunctionError, match="cannot be the name of a file") as caught:
        box.run("def f(name):\n    output_path(name)", name, readers=READERS)
    assert "of_input" not in caught.value.context


def test_nothing_is_kept_of_a_call_that_fails_or_writes_too_much(box, kept, monkeypatch):
    source = (
        "def f(n):\n    for i in range(n): open(output_path(f'{i}.txt'), 'w').write('ab')\n    1 / (n - 1)"
    )
    with pytest.raises(ZeroDivisionError):
        box.run(source, 1, readers=READERS)
    with pytest.raises(TooLarge, match="1,001 files; the limit is 1,000"):
        box.call("f", 1001)
    monkeypatch.setattr(limits, "OUTPUT_FILE_BYTES", 1)  # the host does not rely on the child's check
    with pytest.raises(TooLarge, match="2 bytes"):
        box.call("f", 2)
    assert kept() == []


def test_a_home_that_cannot_be_written_is_named(fz):
    fz.add_function("writes", code=WRITES)
    (fz.host.settings.home / "outputs").touch()
    with pytest.raises(StorageError, match=r"Cannot keep a\.txt in .*FUNCTIONZ_HOME"):
        fz.execute_function("writes", "a.txt", "x")


def test_text_stays_text_in_a_workbook(tmp_path):
    import pandas as pd

    texts = ["=1+1", "{=A1}", "http://example.com/" + "x" * 3000]
    for path in (output_path("t.xlsx"), tmp_path / "own.xlsx"):
        with pd.ExcelWriter(path) as writer:
            pd.DataFrame({"=a": texts[: 3 if isinstance(path, str) else 1]}).to_excel(writer, index=False)
            writer.sheets["Sheet1"].write_formula("B1", "=2+2")
    sheet = openpyxl.load_workbook(output_path("t.xlsx")).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=a", *texts]]
    assert (
        sheet["B1"].data_type == openpyxl.load_workbook(tmp_path / "own.xlsx").active["A2"].data_type == "f"
    )
