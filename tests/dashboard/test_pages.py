import io
import re
from html import unescape
from itertools import combinations

import pytest

from functionz import ToolCall
from functionz.dashboard.functions import graph_layout
from functionz.registry.drafts import code_draft
from functionz.storage.shelves import Edge

PAGES = ("", "new", "ask", "persona", "chat", "graph", "runs", "overview", "secrets")


def text(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", response.text)).split())


def listed(response):
    return re.findall(r'whole-row"[^>]*>([^<]+)', response.text)


def add_many(fz, codes):
    registry = fz.host.registry
    registry.save([code_draft(registry, name, code) for name, code in codes.items()])


@pytest.mark.databases("sqlite", "postgres")
def test_an_empty_library_has_every_page_and_says_what_to_do_first(client):
    assert [client.get(f"/dashboard/{page}").status_code for page in PAGES] == [200] * len(PAGES)
    assert "Ask for your first function" in text(client.get("/dashboard"))


def test_every_built_in_has_a_page(fz, client):
    for record in fz.host.registry.all():
        assert client.get(f"/dashboard/function/{record.name}").status_code == 200, record.name


@pytest.mark.databases("sqlite", "postgres")
def test_the_library_filters_sorts_and_counts_use(shop, client):
    for amount in (1, 2, 3, None):
        client.post("/api/execute/audit", json={"amount": amount})
    assert listed(client.get("/dashboard")) == ["audit", "total", "discount"]
    assert listed(client.get("/dashboard?order=name")) == ["audit", "discount", "total"]
    for query in (
        "tag=money",
        "evidence=confirmed",
        "q=percentage",
        "q=isco",
        "q=discount&kind=code&tag=money",
    ):
        assert listed(client.get(f"/dashboard?{query}")) == ["discount"]
    assert "Nothing matches" in text(client.get("/dashboard?kind=term"))
    assert "audit No description Untested 4 25%" in text(client.get("/dashboard?order=used"))
    shop.archive_function("audit")
    assert listed(client.get("/dashboard?order=used")) == ["discount", "total"]
    assert listed(client.get("/dashboard?scope=archived&q=aud")) == ["audit"]


@pytest.mark.databases("sqlite", "postgres")
def test_a_large_library_is_paged_and_its_graph_is_a_neighbourhood(fz, client):
    add_many(fz, {"hub": "def hub():\n    return 1\n"})
    add_many(fz, {f"f{n}": f"def f{n}():\n    return hub()\n" for n in range(70)})
    names = [name for page in (1, 2, 3) for name in listed(client.get(f"/dashboard?page={page}"))]
    assert len(names) == len(set(names)) == 71
    assert "31 functions, with no room for 40 more" in text(client.get("/dashboard/graph"))
    assert "2 functions" in text(client.get("/dashboard/graph?focus=f3"))


@pytest.mark.parametrize("links", ["ab bc ac ad", "ab ba", "aa", "ab bc ca cd db", "ab cb db be ea"])
def test_no_two_nodes_overlap_and_every_link_is_drawn_even_in_a_cycle(links):
    given = [Edge(*pair) for pair in links.split()]
    drawing = graph_layout.draw(given)
    assert set(drawing.paths) == {link for link in given if link.start != link.end}
    for (x, y), (other_x, other_y) in combinations(drawing.nodes.values(), 2):
        assert abs(x - other_x) > graph_layout.WIDTH or abs(y - other_y) > graph_layout.HEIGHT
    assert all(0 <= x < drawing.width and 0 <= y < drawing.height for x, y in drawing.nodes.values())


def test_the_run_form_reads_each_field_as_its_parameters_type(fz, client):
    head = (
        "csrf: str, on: bool, size: Literal[1, 2], xs: list[int], day: date, anything, none: int | None, n=5"
    )
    imports = "from datetime import date\nfrom typing import Literal\n"
    fz.add_function("f", code=f"{imports}def f({head}):\n    return repr(list(locals().values()))\n")
    typed = {
        "csrf": "007",
        "on": "false",
        "size": "2",
        "xs": "1, 2",
        "day": "2026-01-02",
        "anything": '{"a": 1}',
    }
    form = {f"arg.{name}": value for name, value in typed.items()}
    client.post("/dashboard/function/f", data=form)
    assert fz.get_logs("f")[0]["params"]["csrf"] == "007"
    refused = client.post("/dashboard/function/f", data={**form, "arg.xs": "one, two"})
    assert refused.status_code == 400 and "one, two</textarea>" in refused.text
    assert (
        fz.get_logs("f")[0]["output"]
        == "['007', False, 2, [1, 2], datetime.date(2026, 1, 2), {'a': 1}, None, 5]"
    )


def test_examples_show_how_they_went_on_this_version_only(shop, client, until):
    shop.update_function("discount", "def discount(price):\n    return price\n", force=True)
    client.post("/dashboard/function/discount/examples")
    until(lambda: "Gave 200" in text(client.get("/dashboard/function/discount")))
    shop.activate_function_version("discount", 1)
    assert "Gave" not in text(client.get("/dashboard/function/discount"))


def test_saving_the_form_untouched_makes_no_version_though_the_browser_sends_crlf(shop, client):
    code = shop.get_function("total")["code"].replace("\n", "\r\n")
    form = {"code": code, "version": 1, "tags": "a, b", "triggers": "", "description": "What a basket costs."}
    assert client.post("/dashboard/function/total/edit", data=form).status_code == 303
    record = shop.host.registry.get("total")
    assert (record.version, record.tags, record.definition.dependencies) == (1, ("a", "b"), ("discount",))


def test_a_grant_goes_to_the_version_that_was_shown(shop, client):
    shop.update_function("audit", "def audit(amount):\n    return False\n")
    client.post("/dashboard/function/audit/1/grants", data={"grant": "host:example.com"})
    assert [list(item.granted) for item in shop.host.registry.versions("audit")] == [["host:example.com"], []]
    client.post("/dashboard/function/audit/1/grants", data={"revoke": "host:example.com"})
    assert not shop.host.registry.get("audit@1").granted


@pytest.mark.databases("sqlite", "postgres")
def test_runs_are_filtered_and_a_failure_shows_its_traceback(shop, client):
    shop.discount(1)
    failed = client.post("/api/execute/audit", json={"amount": None}).headers["X-Run-Id"]
    assert listed(client.get("/dashboard/runs?status=failed")) == ["audit"]
    assert listed(client.get("/dashboard/runs?name=discount&until=9999-12-31")) == ["discount"]
    assert listed(client.get("/dashboard/runs?until=2001-01-01")) == []
    assert client.get("/dashboard/runs?until=soon").status_code == 400
    assert "return amount > 50" in text(client.get(f"/dashboard/runs/{failed}"))


@pytest.mark.databases("sqlite", "postgres")
def test_the_overview_counts_what_reuse_saved(fz, client, will_build):
    will_build()
    cost = fz.ask("Double 21", effort="quick").tokens
    for number in (1, 2, 3):
        fz.ask(f"Double {number}")
    page = text(client.get("/dashboard/overview"))
    assert "Reuse rate75%" in page and f"Tokens saved{3 * cost:,}" in page


@pytest.fixture
def agent(cli, tmp_path):
    (tmp_path / "poet.yml").write_text(
        "agentId: poet\ntype: simple\nsystemPrompt: Rhyme.\nmodel:\n  temperature: 1.9\n"
    )
    assert cli("add", "poet.yml").code == 0


def test_an_agent_shows_its_tree_its_expression_and_its_findings(client, agent):
    page = text(client.get("/dashboard/function/poet"))
    assert 'Lam(poet, "Rhyme."' in page and "λx. poet" in page and "L007" in page


def finished(client, until, response):
    address = response.location.partition("#")[0]
    until(lambda: "data-events" not in client.get(address).text)
    return address


def test_an_agent_is_shown_the_chat_so_far(client, model, agent, until):
    model.add("Roses are red.", "Violets are blue.")
    first = finished(client, until, client.post("/dashboard/chat", data={"agent": "poet", "text": "Begin"}))
    second = finished(client, until, client.post(first, data={"text": "Go on"}))
    assert [item["content"] for item in model.requests[1].messages] == [
        "Rhyme.",
        "Begin",
        "Roses are red.",
        "Go on",
    ]
    said = re.findall(r'class="said [^>]*>(?:<p>)?([^<]*)', client.get(second).text)
    assert said == ["Begin", "Roses are red.", "Go on", "Violets are blue."]


def test_a_host_function_waits_for_the_user_who_sees_its_arguments(client, model, until, tmp_path):
    model.add(ToolCall("write_file", {"path": "note", "content": "hello there"}), "I could not.")
    started = client.post("/dashboard/chat", data={"function": "write_file", "text": "Write a note"})
    page = until(
        lambda: re.search(
            r'(?s)class="approval".*?action="(.*?)".*hello there', client.get(started.location).text
        )
    )
    client.post(page[1], data={"refuse": ""})
    assert "I could not." in text(client.get(finished(client, until, started)))
    assert client.post(page[1], data={"allow": ""}).status_code == 409
    assert not (tmp_path / "note").exists()


def test_a_persona_gets_a_function_for_each_request(client, model, will_build, until):
    model.add("Please double the number 21 for me")
    will_build()
    started = client.post("/dashboard/persona", data={"text": "A teacher", "n": 1})
    assert "42 · built double" in text(client.get(finished(client, until, started)))


def test_an_answer_about_a_file_can_be_corrected_after_its_request_has_ended(fz, client, will_build, until):
    code = "def amount(path: str) -> float:\n    return {}(row['amount'] for row in read_table(path))"
    will_build(code.format("max"), "amount('a.csv')")
    form = {"text": "Total amount", "effort": "quick", "file": (io.BytesIO(b"amount\n2\n3\n"), "a.csv")}
    answer = finished(client, until, client.post("/dashboard/ask", data=form))
    will_build(code.format("sum"), "amount('a.csv')")
    corrected = finished(client, until, client.post(answer, data={"value": "5"}))
    assert "Answer 5 Copy Built amount v2" in text(client.get(corrected))


def test_a_grant_given_with_a_request_stays_with_the_function(fz, client, will_build, until, tmp_path):
    (tmp_path / "rate").write_text("3")
    will_build(
        f"def scale(n: int) -> int:\n    return n * int(open({str(tmp_path / 'rate')!r}).read())",
        "scale(21)",
    )
    form = {"text": "Scale 21 by the rate", "effort": "quick", "grants": f"read:{tmp_path / 'rate'}\r\n"}
    finished(client, until, client.post("/dashboard/ask", data=form))
    assert fz.scale(2) == 6


def test_bad_input_is_explained_on_a_page(shop, client):
    for status, path in [
        (404, "function/nope"), (404, "runs/nope"), (404, "ask/%00"), (404, "graph?focus=nope"),
        (404, "nothing"), (400, "?page=0"), (400, "?order=odd"), (400, "function/total/versions?old=7"),
        (409, "function/gpt_call/edit"),
    ]:  # fmt: skip
        response = client.get(f"/dashboard/{path}")
        assert (response.status_code, 'role="alert"' in response.text) == (status, True), path
