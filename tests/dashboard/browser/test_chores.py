"""The whole chore in Chromium, at a phone's width: a file in, a result out, and the same next month."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import functionz
from functionz import ToolCall
from functionz.core.blocking import block
from functionz.routines.worker import Worker
from functionz.sandbox.runner import warm_up
from tests.builder.replies import block as reply
from tests.dashboard.browser.people import press
from tests.wheels import declaring

WIDTH = 360
EXAMPLES = Path(__file__).parents[3] / "examples"
JANUARY = "order,status,weight\n1,paid,5\n2,paid,7\n3,refund,2\n"
DATES = "day,n\n01/02/2026,1\n03/04/2026,2\n"


def weigh(condition="row['status'] != 'refund'"):
    body = f"return sum(row['weight'] for row in read_table(path) if {condition})"
    return reply(f"def weigh(path: str):\n    {body}", "weigh('jan.csv')")


@pytest.fixture
def page(page):
    """Every page that is left has to have fitted the screen, and to have named no command or flag."""
    page.set_viewport_size({"width": WIDTH, "height": 740})
    yield page
    fits(page)


@pytest.fixture(autouse=True)
def quick(fz, monkeypatch):
    warm_up(fz.host.settings, tables=True)  # as `serve` does, or each sandbox child imports the readers anew
    monkeypatch.setenv("FUNCTIONZ_EFFORT", "quick")


def fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTH
    assert re.findall(r".*(?:::\w+=| --[a-z]|functionz [a-z]+ ).*", page.inner_text("main")) == []


def attach(page, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".upload", has_text=name)).to_be_visible()


def ask(page, text, *file):
    page.goto("ask")
    if file:
        attach(page, *file)
    page.get_by_label("Your request").fill(text)
    page.get_by_label("Your request").press("Enter")


def downloaded(page, link):
    with page.expect_download() as coming:
        link.press("Enter")
    return Path(coming.value.path()).read_text("utf-8-sig")


def test_a_dropped_file_is_previewed_and_its_result_is_sorted_paged_copied_and_downloaded(fz, page, model):
    chart = "<svg xmlns='http://www.w3.org/2000/svg' width='90' height='9'><script>alert(1)</script></svg>"
    code = f"def tenths(path: str):\n    open(output_path('chart.svg'), 'w').write({chart!r})\n"
    code += "    return [{'n': row['n'], 'tenth': row['n'] * 0.1} for row in read_table(path)]"
    model.add(
        ToolCall("look", {"file": "n.csv"}),
        ToolCall("run_python", {"code": "len(read_table('n.csv')) * 1000"}),
        reply(code, "tenths('n.csv')"),
    )
    page.goto("ask")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'n.csv')); return data }",
        "n,name\n" + "".join(f"{n},<b>x\n" for n in range(1, 41)),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    expect(page.locator(".preview summary")).to_have_text("40 rows, 2 columns")
    expect(page.locator(".preview td").nth(1)).to_have_text("<b>x")
    fits(page)
    page.get_by_label("Your request").fill("A tenth of each")
    page.get_by_role("button", name="Ask").dblclick()
    expect(page.locator(".result td").nth(5)).to_have_text("0.3")
    assert len(fz.host.runs.recent()) == 1
    looked, tried = page.locator(".steps .value").all_text_contents()
    assert "<b>x" in looked and tried == "40000"
    expect(page.locator(".picture")).to_have_js_property("naturalWidth", 90)

    page.get_by_role("link", name="tenth", exact=True).press("Enter")
    expect(page.locator("[aria-sort=ascending] a")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".result td").first).to_have_text("40")
    page.get_by_role("link", name="Next").press("Enter")
    expect(page.get_by_text("16–30 of 40 rows")).to_be_visible()
    page.reload()
    expect(page.locator(".result td").first).to_have_text("25")
    assert downloaded(page, page.get_by_label("Download as CSV")).splitlines()[:2] == ["n,tenth", "40,4.0"]
    assert downloaded(page, page.get_by_role("link", name="chart.svg")) == chart
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").split()[:4] == ["n", "tenth", "40", "4.0"]


def test_a_dropped_folder_gives_its_own_files(page, tmp_path):
    (tmp_path / "March" / "old").mkdir(parents=True)
    for name in ("York.txt", "Leeds (1).txt", ".DS_Store", "~$York.xlsx", "old/Hull.txt"):
        (tmp_path / "March" / name).write_text(name)
    page.goto("ask")
    dragged = {"items": [], "files": [str(tmp_path / "March")], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)  # a script cannot make up a folder
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 180, "y": 300, "data": dragged})
    expect(page.locator(".upload strong")).to_have_text(["Leeds (1).txt", "York.txt"])


@pytest.mark.slow
def test_an_answer_is_corrected_in_words_at_the_second_try_and_followed_up(fz, page, model):
    model.add(functionz.ModelError("The model is away."))
    ask(page, "Total weight", "jan.csv", JANUARY)
    page.get_by_role("link", name="Change it and try again").click()
    expect(page.locator(".upload strong")).to_have_text("jan.csv")
    model.add(weigh("True"), functionz.ModelError("The model is away."), weigh())
    press(page, "Ask")
    expect(page.locator("output")).to_have_text("14")
    first = page.url

    page.get_by_label("Follow up").press("ArrowRight")
    page.get_by_label("Your reply").fill("leave out refunds")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The model is away.")
    expect(page.get_by_label("Your reply")).to_have_value("leave out refunds")
    fits(page)
    press(page, "Try again")
    expect(page.locator("output")).to_have_text("12")
    expect(page.locator(".remarks")).to_contain_text("Your rule: leave out refunds")
    page.get_by_role("link", name="Use another file").click()
    expect(page.get_by_label("Your request")).to_have_value("Total weight")

    page.goto(first)
    expect(page.locator(".notice")).to_contain_text("This was corrected just now: “leave out refunds”")
    expect(page.get_by_role("button", name="This is right")).to_have_count(0)
    page.get_by_role("link", name="See the corrected answer").click()
    code = "def grams(path: str):\n    return 1000 * weigh(path)"
    model.add(reply(code, "grams('jan.csv')"))
    page.get_by_label("Your reply").fill("And in grams?")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_have_text("12000")
    assert "Total weight" in str(model.requests[-1].messages)


@pytest.mark.slow
def test_a_doubt_and_an_assumption_about_a_file_are_buttons(fz, page, model):
    code = "def first_day(path: str):\n    return read_table(path{})[0]['day']"
    model.add(reply(code.format(""), "first_day('days.csv')"))
    fz.ask("The first day", files=[saved("days.csv", "day,n\n2026-01-05,1\n")])
    ask(page, "The first day", "days.csv", DATES)
    expect(page.get_by_role("alert")).to_contain_text("could be 2026-02-01 or 2026-01-02")
    fits(page)
    press(page, "Month first")
    expect(page.locator("output")).to_have_text("2026-01-02")

    page.get_by_role("link", name="Use another file").click()
    attach(page, "more.csv", DATES)
    press(page, "Day first")
    expect(page.get_by_role("button", name="Undo: Day first")).to_be_focused()
    expect(page.locator(".preview td").first).to_have_text("2026-02-01")
    press(page, "Ask")
    expect(page.locator("output")).to_have_text("2026-02-01")

    fz.update_function("first_day", code.format(", dayfirst=True"))
    run = page.context.request.post(
        "../api/execute/first_day",
        headers={"Authorization": "Bearer the-token"},
        multipart={"path": {"name": "d.csv", "mimeType": "text/csv", "buffer": DATES.encode()}},
    )
    page.goto(f"runs/{run.headers['x-run-id']}")
    expect(page.locator(".assumption")).to_contain_text("is taken to be 2026-02-01")
    press(page, "Month first")
    expect(page.locator("output")).to_have_text("2026-01-02")


def saved(name, text):
    Path(name).write_text(text)
    return name


def test_a_routine_is_made_from_an_answer_and_holds_a_changed_file_until_it_is_accepted(fz, page, model):
    model.add(weigh())
    ask(page, "Weight without refunds", "jan.csv", JANUARY)
    page.get_by_role("link", name="Run this every month").click()
    fits(page)
    page.get_by_label("Name").press("Enter")
    attach(page, "feb.csv", JANUARY.replace(",7", ",9"))
    press(page, "Run it")
    expect(page.locator("output")).to_have_text("14")
    assert downloaded(page, page.get_by_role("link", name="feb.json")) == "14\n"

    attach(page, "mar.csv", JANUARY + "4,chargeback,3\n")
    press(page, "Run it")
    expect(page.locator("#stopped")).to_contain_text("the new value 'chargeback'")
    fits(page)
    page.get_by_role("link", name="Routines").first.click()
    page.get_by_role("link", name="1 held").click()
    press(page, "Accept")
    expect(page.locator("output")).to_have_text("15")
    assert len(model.requests) == 1

    press(page, "Pause")
    expect(page.get_by_text("Paused")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Remove")
    expect(page.get_by_text("No routines yet")).to_be_visible()


@pytest.mark.slow
def test_a_change_in_the_data_is_accepted_or_adapted_to(fz, page, model):
    model.add(weigh())
    fz.ask("Weight without refunds", files=saved("jan.csv", JANUARY))
    ask(page, "Weight without refunds", "feb.csv", JANUARY + "4,sample,3\n")
    expect(page.locator("output")).to_have_text("15")
    expect(page.locator(".notice.warn")).to_contain_text("the new value 'sample'")
    assert page.locator(".notice.warn").bounding_box()["y"] < page.locator("output").bounding_box()["y"]
    press(page, "Accept")
    expect(page.get_by_text("Accepted")).to_be_visible()

    ask(page, "Weight without refunds", "mar.csv", "order,status,weight\n4,paid,5000 g\n5,paid,1 kg\n")
    expect(page.get_by_role("alert")).to_contain_text("Stopped")
    fits(page)
    kilos = "float(str(row['weight']).split()[0]) / (1000 if ' g' in str(row['weight']) else 1)"
    body = f"return sum({kilos} for row in read_table(path) if row['status'] != 'refund')"
    model.default = reply(f"def weigh(path: str):\n    {body}", "weigh('mar.csv')")
    press(page, "Adapt the function")
    expect(page.locator("output")).to_have_text("6.0")
    assert fz.get_function("weigh")["version"] == 2


@pytest.mark.slow
def test_a_package_is_refused_and_then_allowed(fz, page, model, package_index):
    code = "import greeter\ndef scaled(number: float) -> float:\n    return number * float(greeter.VERSION)"
    model.default = reply(declaring("tiny-greeter") + code, "scaled(12)")
    ask(page, "Scale 12 by the greeter's version")
    expect(page.locator(".approval h3")).to_have_text("Install the package tiny-greeter?")
    fits(page)
    press(page, "Refuse")
    press(page, "Allow it and try again")
    expect(page.locator("output")).to_have_text("24.0")
    assert list(fz.host.registry.get("scaled").granted) == ["package:tiny-greeter"]


@pytest.mark.slow
def test_a_model_step_is_approved_in_plain_words(page, model):
    code = "def teams(path: str):\n    return ask_each('Which team?', [read_text(path)], returns=str)"
    model.default = reply(code, "teams('t.txt')")
    ask(page, "The team of each", "t.txt", "refund")
    expect(page.locator(".approval h3")).to_have_text("Let the model judge each item?")
    page.get_by_text("What would be sent").click()
    expect(page.locator(".approval pre")).to_contain_text("refund")


@pytest.mark.slow
def test_a_sheet_and_an_encoding_are_chosen_in_the_preview(page, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "two.xlsx") as book:
        for name, rows in (("Costs", [["cost"], [1]]), ("Sales", [["sale"], [2]])):
            sheet = book.add_worksheet(name)
            for down, row in enumerate(rows):
                sheet.write_row(down, 0, row)
    page.goto("ask")
    attach(page, "two.xlsx", (tmp_path / "two.xlsx").read_bytes())
    page.get_by_text("Sales: 1 row").press("Enter")
    press(page, "Use the sheet “Sales”")
    expect(page.locator(".preview th")).to_have_text(["sale"])
    press(page, "Remove two.xlsx")
    attach(page, "old.csv", "city,n\nZürich,1\nMálaga,2\nBesançon,3\n".encode("cp1252"))
    page.get_by_text("Read it another way").click()
    press(page, "Cyrillic")
    expect(page.locator(".preview td").first).to_have_text("Zьrich")


@pytest.mark.slow
def test_it_all_works_without_script(browser, address, fz, model):
    model.add(reply("def rows(path: str):\n    return read_table(path)", "rows('jan.csv')"))
    fz.ask("All the rows", files=saved("jan.csv", JANUARY))
    with browser.new_context(base_url=f"{address}/dashboard/", java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("?token=the-token")
        page.goto("ask?text=All the rows")
        page.get_by_label("Attach files").set_input_files("jan.csv")
        press(page, "Ask")
        while page.get_by_role("link", name="Refresh").count():
            page.reload()
        page.get_by_role("link", name="weight").click()
        expect(page.locator(".result td").first).to_have_text("3")


@pytest.mark.slow
@pytest.mark.databases("postgres")
def test_a_queued_request_is_answered_by_a_worker_and_can_be_corrected(fz, page, model):
    model.add(weigh("True"), weigh())
    page.goto("ask?text=Total weight")
    attach(page, "jan.csv", JANUARY)
    page.get_by_label("On a worker").check()
    press(page, "Ask")
    expect(page.locator(".under-way")).to_contain_text("Queued")
    block(Worker(fz, 1, routines_only=False).run(until_empty=True))
    expect(page.locator("output")).to_have_text("14")
    page.get_by_label("Give the right answer").check()
    page.get_by_label("Your reply").fill("12")
    press(page, "Send")
    expect(page.locator("output")).to_have_text("12")


@pytest.mark.slow
@pytest.mark.timeout(1200)
class TestOnTheEmbeddedModel:
    @pytest.fixture
    def model(self, home, monkeypatch):
        """With the user's own cache, so that it is downloaded at most once."""
        monkeypatch.delenv("FUNCTIONZ_CACHE")
        monkeypatch.delenv("FUNCTIONZ_OFFLINE")
        return "local"

    def test_a_function_is_built_and_repaired(self, page):
        page.set_default_timeout(300_000)  # the model takes every core

        def revenue():
            expect(page.locator("#controls .under-way")).to_have_count(0, timeout=1_000_000)
            cells = page.locator(".result td").all_text_contents()
            assert cells, page.inner_text("main")
            return dict(zip(cells[::2], cells[1::2], strict=True))

        ask(page, "Total revenue by region", "orders.xlsx", (EXAMPLES / "orders-november.xlsx").read_bytes())
        page.wait_for_url("**/ask/*")
        totals = {"East": "2,787.60", "North": "554.20", "South": "3,469.05", "West": "2,408.65"}
        assert revenue() == totals
        page.get_by_label("Say what is wrong").check()
        page.get_by_label("Your reply").fill("Leave out the region North")
        press(page, "Send")
        page.get_by_text("You said").wait_for()
        assert revenue() == {region: total for region, total in totals.items() if region != "North"}
