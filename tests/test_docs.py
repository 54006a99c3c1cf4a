"""The manual is true: its samples run, its commands exist and its links lead somewhere."""

import ast
import asyncio
import inspect
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from flask import Flask

import functionz
from functionz import ToolCall
from functionz.agents import sessions
from functionz.cli.app import build_app
from functionz.core.blocking import block as wait
from tests.builder.replies import GOOD, block
from tests.model_server import ModelServer

ROOT = Path(__file__).parent.parent
PAGES = {page.stem: page for page in [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]}
AREA = 'def area(radius: float) -> float:\n    """Area of a circle."""\n    return 3.14 * radius**2'


def fenced(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


@pytest.fixture
def server(monkeypatch):
    with ModelServer(default="Yes.") as server:
        for name, value in {**server.environment(), "FUNCTIONZ_EFFORT": "quick"}.items():
            monkeypatch.setenv(name, value)
        yield server


class Reader:
    """Runs a page's Python in order, in one namespace, and keeps the value of each bare expression."""

    def __init__(self, page):
        self.samples = fenced(page, "python")
        self.names = {"__name__": "__main__", "functionz": functionz, "fz": functionz.default_library()}
        self.values = []

    def __getitem__(self, name):
        return self.names[name]

    def run(self, address="", **given):
        """The next sample. `given` is what it takes for granted, and `address` stands for example.com."""
        self.names |= {**given, "_keep": self.values.append}
        file = Path(f"sample_{len(self.samples)}.py").absolute()
        file.write_text(self.samples.pop(0).replace("https://example.com", address), "utf-8")
        tree = ast.parse(file.read_text("utf-8"))
        for line in tree.body:
            if isinstance(line, ast.Expr):
                line.value = ast.Call(ast.Name("_keep", ast.Load()), [line.value], [])
        code = compile(ast.fix_missing_locations(tree), file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(started := eval(code, self.names)):
            asyncio.run(started)
        return self.values[-1] if self.values else None


@pytest.fixture
def page(request, server):
    """The page that the test is named for. All of its samples have to be run."""
    reader = Reader(request.function.__name__.removeprefix("test_page_").replace("_", "-"))
    yield reader
    assert not reader.samples


def test_every_page_with_python_has_a_test():
    assert {f"test_page_{name.replace('-', '_')}" for name in PAGES if fenced(name, "python")} <= set(
        globals()
    )


def test_page_README(page, server):
    median = "def median(numbers: list) -> float:\n    return sorted(numbers)[len(numbers) // 2]"
    server.add(block(median, "median([12, 3, 44])"))
    page.run()
    assert page.values == [12, pytest.approx(12.56636)]


def test_page_asking(page, server):
    server.add(GOOD)
    assert page.run() == (pytest.approx(10.4), "reused", "celsius_to_fahrenheit", 1, "checked", 0)


def test_page_files(page):
    import pandas as pd

    Path("exports").mkdir()
    sales = pd.DataFrame({"region": ["North", "North"], "revenue": [1.5, 2]})
    sales.to_excel("sales.xlsx", sheet_name="March", index=False)
    sales.to_csv("exports/march.csv", index=False)
    assert page.run().values.tolist() == [["North", 3.5]]
    assert page["sales"].equals(sales)


def test_page_registry(page, capsys):
    page.run()
    assert capsys.readouterr().out.startswith("12.566370614359172 125.66")


def test_page_from_babyagi(page, capsys):
    page.run()
    assert capsys.readouterr().out == "Hello world!\n"


def test_page_search(page, capsys):
    page["fz"].add_function("to_fahrenheit", code="def to_fahrenheit(c): return c * 1.8 + 32")
    page.run()
    assert capsys.readouterr().out.startswith("to_fahrenheit ")


def test_page_sandbox(page):
    assert page.run(source="def crunch(): return 1").policy.memory_mb == 1024
    page.run()
    assert Path(page["fz"].execute_function("chart", [1, 2])).read_bytes().startswith(b"\x89PNG")
    assert "host:api.example.com" in page.run().granted
    Path("data").mkdir()
    Path("data/two.txt").write_text("1\n2\n")
    page.run()
    assert (page["count_lines"](str(Path("data/two.txt").absolute())), page["safe"](3)) == (2, "9")


def test_page_model_steps(page, server):
    Path("tickets.csv").write_text("id,text\n1,I was charged twice\n")
    server.add('{"1": "billing"}')
    page.run()
    lent = functionz.Context(grants="read:tickets.csv")
    assert list(functionz.Ref("triage")("tickets.csv", lent)) == [
        {"id": 1, "text": "I was charged twice", "team": "billing"}
    ]


def test_page_packages(page, cli, package_index):
    package_index.publish("python-slugify", "8.0", {"slugify.py": "slugify = str.lower"})
    Path("slug.py").write_text(page.samples.pop())
    cli("add", "slug.py", "--approve")
    assert cli("run", "slug", "Hello").out == "hello\n"


def test_page_skills(page, server, monkeypatch, capsys):
    page["fz"].add_function("area", code=AREA)
    page.run()
    assert page["area"](1) == 3.14
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    server.add(ToolCall("area", {"radius": 2}), "About 12.6.")
    page.run()
    page["client"].close()
    assert server.requests[1]["messages"][-1]["content"] == "12.56"
    assert capsys.readouterr().out == "About 12.6.\n"


def test_page_models(page):
    assert page.run().tool_calls == "text"
    page.run()
    assert page["top_customers_by_revenue"].__doc__
    page.run()
    assert page["answer"] == "Paris"


def test_page_terms(page, server, capsys):
    page.run()
    page.run()
    assert capsys.readouterr().out.splitlines()[-1] in PAGES["terms"].read_text("utf-8")
    server.add("count_words")
    assert (page.run(), page.values[-2]) == (7, 3)


def test_page_kernel(page, server, capsys):
    server.add(ToolCall("read", {"path": "sales.csv"}), "Sales fell.", "The price?", "It was the price.")
    page.run(read=lambda path: "month,sales", corr=lambda a, b: 0.9)
    assert capsys.readouterr().out.startswith("It was the price.\n")
    assert page.run()["kind"] == "done"


def test_page_resume(page, server):
    failing = iter([True, False])

    def fails_once(text):
        if next(failing):
            raise functionz.ToolError("Not now.")
        return text

    given = {name: getattr(functionz, name) for name in functionz.__all__}
    agent = functionz.Lam("draft", "Write.") >> functionz.Tool("send", fails_once)
    assert (page.run(**given, agent=agent, topic="Tides"), len(server.requests)) == ("Yes.", 1)


def test_page_agents(page, server):
    Path("agent.yml").write_text(fenced("agents", "yaml")[0])
    server.add(ToolCall("multiply", {"a": 1234, "b": 5678}), lambda body: body["messages"][-1]["content"])
    page.run()
    assert page.values[0] == "7006652"
    shutil.copytree(ROOT / "examples/agents/handbook", "handbook")
    assert page.run()[0].source == "pets"
    assert page.values[2].startswith("[returns.md:")


def test_page_sessions(page, server, monkeypatch):
    server.add(ToolCall("forecast", {"city": "Oslo"}))
    page.run()
    assert '"degrees": 4' in page["session"].history[2]["content"]
    page.run()

    @dataclass
    class Trip:
        brief: bool = True

    page.run(Planner=page["Forecaster"], Trip=Trip)
    assert sessions.saved_conversations() == ["trip-42"]
    members = {
        name: sessions.LanguageModelSession(page["Forecaster"](), brief=True)
        for name in ("a", "b", "writer", "editor")
    }
    server.add("One.", "Two.", "A draft.", "Too long.", "[OK]")
    page.run(**members, Notebook=type("Notebook", (), {}), config="openai/test", trace=sessions.Trace())
    assert page["answer"] == "[OK]"


def test_page_dashboard(page):
    page.run(app=Flask("yours"), current_user=SimpleNamespace(is_admin=True))
    assert page["standalone"].test_client().get("/dashboard/").status_code == 401
    assert page["app"].test_client().get("/tools/").status_code == 200


def test_page_a2a(page, monkeypatch, capsys):
    page["fz"].add_function("area", code=AREA)
    page["fz"].add_function("perimeter", code="def perimeter(radius: float): return 6.28 * radius")
    page.run()
    assert "perimeter" in capsys.readouterr().out
    monkeypatch.setenv("REVIEWER_TOKEN", "t" * 32)
    with functionz.A2AServer(functionz.Tool("shout", str.upper)) as peer:
        assert len(page.run(peer.url, draft=functionz.Identity())) == 1
        assert page["pipeline"]("tides") == "TIDES"


def test_page_mcp(page, monkeypatch):
    from functionz.agents.remote import mcp_connections
    from tests.servers.peers import HERE, listening

    peer = (HERE / "sdk_server.py").read_text("utf-8").replace("def describe(word", "def search(query")
    Path("notes_server.py").write_text(peer.replace("word,", "query,").replace("(word)", "(query)"))
    monkeypatch.setenv("DOCS_TOKEN", "open-sesame")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with listening("notes_server.py", 0) as url:
        try:
            page.run(url.removesuffix("/mcp"))
        finally:
            wait(mcp_connections.close())
    assert page.values[0]["length"] == len("rate limits")
    assert len(page["tools"]) == len(page.values[1]) == 6


@pytest.mark.parametrize("name", [name for name in PAGES if fenced(name, "yaml")])
def test_configs_have_no_error(name):
    for sample in fenced(name, "yaml"):
        whole = (
            sample
            if "type:" in sample
            else f"type: react\nsystemPrompt: Help.\nreact: {{maxSteps: 5}}\n{sample}"
        )
        Path("agent.yml").write_text(whole)
        assert [finding for finding in functionz.lint("agent.yml") if finding.level == "ERROR"] == []


def test_commands_and_flags_exist():
    root, wrong, seen = typer.main.get_command(build_app()), [], 0
    for name, file in PAGES.items():
        lines = [line for text in fenced(name, "", "sh", "console") for line in text.splitlines()]
        for line in [*lines, *re.findall(r"`(functionz [^`\n]+)`", file.read_text("utf-8"))]:
            if line.removeprefix("$ ").startswith("functionz "):
                command, words = (
                    root,
                    shlex.split(line.removeprefix("$ ").partition(" -- ")[0], comments=True)[1:],
                )
                while words and words[0] in getattr(command, "commands", ()):
                    command = command.commands[words.pop(0)]
                flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
                used = {word.strip("[]") for word in words if re.match(r"\[?--?[a-z]", word)}
                if (command is root and not used) or used - flags - {"--help"}:
                    wrong.append(f"{name}: {line}")
                seen += 1
    assert seen > 50 and wrong == []


def test_links_lead_somewhere():
    broken = []
    for file in PAGES.values():
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", file.read_text("utf-8")):
            path, _, anchor = link.partition("#")
            target = file.parent / path if path else file
            headings = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor and target.exists() else []
            )
            anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{file.name}: {link}")
    assert broken == []
