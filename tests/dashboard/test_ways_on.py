"""No page ends in a command or a flag."""

import ast
import re
from pathlib import Path

import pytest

import functionz
from functionz import ToolCall
from functionz.core.advice import Advice
from functionz.core.errors import InputError
from functionz.dashboard.showing.troubles import Trouble
from tests.dashboard.tabs import opener

COMMAND = re.compile(
    r"(?<![\w-])--[a-z]{2}|force=True|functionz (accept|activate|adapt|add|archive|ask|fix|grant|logs|restore"
    r"|resume|routine|run|secret|worker)\b"
)
# What a page can reach. Of those, these modules tell whoever runs the server, or serve a command alone.
REACHED = ("core", "sandbox", "runtime", "registry", "builder", "storage", "packs")
NOT_FOR_PAGES = {"storage/database.py", "registry/files.py", "sandbox/installer.py", "core/packages.py"}


@pytest.fixture
def tab(app):
    return opener(app)


def test_whatever_names_a_command_also_gives_its_advice_as_data():
    root, silent = Path(functionz.__file__).parent, []
    for file in (file for package in REACHED for file in (root / package).rglob("*.py")):
        if (place := file.relative_to(root).as_posix()) in NOT_FOR_PAGES:
            continue
        for top in ast.parse(file.read_bytes()).body:
            for part in top.body if isinstance(top, ast.ClassDef) else [top]:
                nodes = list(ast.walk(part))
                docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
                texts = [
                    node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
                ]
                is_advised = any(isinstance(node, ast.Name) and node.id == "Advice" for node in nodes)
                if not is_advised and any(isinstance(text, str) and COMMAND.search(text) for text in texts):
                    silent.append(f"{place}:{part.lineno}")
    assert silent == []


def test_every_advice_has_a_way_on_that_leads_to_a_page(shop, app, client):
    shop.discount(1)
    facts = {"function": "total", "version": 1, "secret": "key", "run_id": shop.host.runs.recent(1)[0].id}
    for advice in Advice:
        with app.test_request_context():
            told = Trouble.of(InputError("It failed.", hint="Use --force", advice=advice, **facts))
        (way,) = told.ways
        assert told.cause == "It failed." and (way.words or way.address) and not COMMAND.search(way.words)
        if way.address:
            assert client.get(way.address.partition("#")[0], follow_redirects=True).status_code == 200, advice


def test_failures_of_many_kinds_end_in_no_command_on_any_page_that_shows_them(shop, tab, model, tmp_path):
    (private := tmp_path / "private").write_text("abc")
    for name, body, options in [
        ("peek", f"open({str(private)!r}).read()", {}),
        ("spin", "sum(range(10**12))", {"policy": {"timeout": 0.2}}),
        ("keyed", "api_key.upper() if api_key else {}['api_key']", {"key_dependencies": ["api_key"]}),
    ]:
        shop.add_function(name, code=f"def {name}():\n    return {body}\n", **options)
    unfit = f"def discount(price):\n    return open({str(private)!r})"
    pages = [tab("function/discount/edit").press("Save", code=unfit)]
    pages += [tab(f"function/{name}").press("Run").settled() for name in ("peek", "spin", "keyed")]
    pages += [tab("function/read_text").press("Run", {"arg.path": str(private)}).settled()]
    model.add(ToolCall("peek", {}), "I could not.")
    pages += [tab("chat?function=peek").press("Send", text="Peek").settled()]
    model.default = "```python\ndef double(n: int):\n    return nothing\n\ndouble(21)\n```"
    pages += [tab("ask").press("Ask", text="Double 21", effort="quick").settled()]
    shop.archive_function("discount", force=True)
    pages += [tab("function/total").press("Run", {"arg.prices": "1"}).settled()]
    pages += [tab("chat").press("Send", text="Hello", others="discount")]
    pages += [tab(path) for path in ("function/discount/edit", "graph?focus=nope", "runs/nope", "chat/nope")]
    assert [page.url for page in pages if not page.alert] == []
    pages += [tab("runs"), tab("runs?name=peek"), *(tab(f"runs/{run.id}") for run in shop.host.runs.recent())]
    for page in pages:  # a call tree quotes what the model was told, word for word
        for quoted in page.page.xpath("//dt[. = 'Tool']/following-sibling::dd[1]"):
            quoted.drop_tree()
    assert [(page.url, found[0]) for page in pages if (found := COMMAND.search(page.text))] == []


def test_a_refused_file_and_a_limit_are_mended_from_the_page(fz, tab, tmp_path):
    (tmp_path / "rate").write_text("3")
    code = (
        f"import time\ndef rate():\n    open({str(tmp_path / 'rate')!r})\n    time.sleep(0.6)\n    return 3\n"
    )
    fz.add_function("rate", code=code)
    granted = tab("function/rate").press("Run").settled().follow("Review this grant").press("Grant")
    granted.press("Set the limits", timeout="0.3")
    limits = tab("function/rate").press("Run").settled().follow("Change its limits")
    assert "must be a number above zero" in tab("function/rate").press("Set the limits", timeout="soon").alert
    limits.press("Set the limits", timeout="30")
    assert fz.rate() == 3
