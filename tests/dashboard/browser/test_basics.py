"""The main flows in headless Chromium. Any console error, or any request to another site, fails the test."""

from playwright.sync_api import expect

import functionz
from tests.dashboard.browser.people import press

MARKUP = "</textarea></title></pre>\"'><img src=x onerror=alert(1)><b id=planted>{{7*7}}"
PAGES = ("", "new", "ask", "persona", "chat", "routines", "graph", "runs", "overview", "secrets")


def test_signing_in_searching_and_running_by_keyboard(shop, page):
    page.context.clear_cookies()
    page.goto("")
    assert "401" in page.errors.pop()
    page.get_by_label("Token").fill("the-token")
    page.keyboard.press("Enter")
    expect(page.locator("#results .name")).to_have_count(3)
    page.keyboard.type("/bask")
    expect(page.locator("#results .name")).to_have_text(["total"])
    expect(page.get_by_label("Search")).to_be_focused()
    page.get_by_role("link", name="total").press("Enter")
    page.get_by_label("prices").fill("40, 60")
    page.keyboard.press("Control+Enter")
    expect(page.locator("output")).to_have_text("90.0")
    page.get_by_role("link", name="Call tree").press("Enter")
    expect(page.locator(".spans summary .name")).to_have_text(["total", "discount", "audit"])


def test_creating_editing_a_stale_save_rolling_back_and_archiving(fz, page):
    page.goto("new")
    page.get_by_label("Name").fill("triple")
    page.get_by_label("Code").fill("def triple(n: int):\n    return n * 3")
    press(page, "Create")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Code").fill("def triple(n: int):\n    return n + n + n")
    fz.update_function("triple", "def triple(n: int):\n    return 3 * n\n")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("now at version 2")
    assert "409" in page.errors.pop()
    expect(page.locator(".diff .added")).to_contain_text("3 * n")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    page.get_by_role("link", name="Versions").click()
    expect(page.locator(".diff .added")).to_contain_text("n + n + n")
    press(page, "Roll back to v1")
    expect(page.get_by_role("status")).to_be_visible()
    assert fz.get_function("triple")["version"] == 1
    press(page, "Archive")
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    assert fz.get_function("triple") is None


def test_a_build_arrives_live_is_reviewed_and_is_marked_right(fz, page, model, held):
    model.add(held.reply("```python\ndef double(n: int) -> int:\n    return n * 2\n\ndouble(21)\n```"))
    page.goto("ask")
    page.get_by_text("Examples, grants and review").click()
    page.get_by_label("Effort").select_option("quick")
    page.get_by_label("Let me review").check()
    page.get_by_label("Your request").fill("Double 21")
    page.keyboard.press("Enter")
    expect(page.locator(".stage")).to_have_text(["Search", "Write"])
    held.set()
    expect(page.locator(".approval")).to_contain_text("return n * 2")
    assert fz.get_function("double") is None
    press(page, "Approve")
    expect(page.locator("output")).to_have_text("42")
    press(page, "This is right")
    expect(page.get_by_text("Marked right")).to_be_visible()
    assert [example.binding for example in fz.host.registry.examples("double")] == [True]


def test_a_request_is_cancelled(fz, page, model, held):
    model.add(held.reply("code"))
    page.goto("ask?text=Double 21")
    press(page, "Ask")
    press(page, "Cancel")
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    assert fz.host.runs.recent()[0].status == "cancelled"


def test_a_chat_calls_the_chosen_function_and_a_grant_is_approved(shop, page, model, tmp_path):
    calls = [
        functionz.ToolCall("discount", {"price": 50}),
        functionz.ToolCall("write_file", {"path": "note", "content": "45"}),
    ]
    model.add(*calls, "It is 45, and I wrote that down.")
    page.goto("chat")
    page.get_by_label("discount").check()
    page.get_by_label("Other functions").fill("write_file")
    page.get_by_label("Your message").fill("What is 50 after the discount?")
    press(page, "Send")
    press(page, "Approve")
    expect(page.locator(".said.assistant")).to_have_text("It is 45, and I wrote that down.")
    expect(page.locator(".called").first).to_contain_text("discount(price=50) → 45")
    expect(page.get_by_label("Your message")).to_be_visible()
    assert (tmp_path / "note").read_text() == "45"


def test_the_graph_is_clickable_secrets_are_set_and_deleted_and_the_theme_is_kept(shop, page):
    page.goto("graph?focus=audit")
    press(page, "Switch between light and dark")
    page.locator(".node", has_text="total").click()
    expect(page.locator(".node[aria-current] text")).to_have_text("total")
    page.locator(".node[aria-current]").click()
    expect(page.locator("h1")).to_have_text("total")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 18, 20)")
    page.goto("secrets")
    page.get_by_label("Name").fill("api_key")
    page.get_by_label("Value").fill("sk-123456")
    press(page, "Store")
    expect(page.get_by_role("status")).to_contain_text("stored")
    assert shop.host.vault.get("api_key") == "sk-123456" and "sk-123456" not in page.content()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete api_key")
    expect(page.get_by_text("No secrets yet")).to_be_visible()


def test_markup_stays_text_and_every_page_fits_a_phone(shop, page, model):
    code = f"def echo(text: str = {MARKUP!r}):\n    print(text)\n    return text or discount(1)\n"
    shop.add_function("echo", {"description": MARKUP}, code, tags=[MARKUP], examples=[(MARKUP, MARKUP)])
    shop.update_function("echo", code + f"# {MARKUP}\n")
    shop.echo(MARKUP)
    ran = shop.host.runs.recent(1)[0].id
    model.default = f"chat {MARKUP}"
    asked = shop.ask(MARKUP).run_id
    page.set_viewport_size({"width": 360, "height": 740})
    showing = [
        f"function/echo?run={ran}",
        "function/echo/versions",
        f"runs/{ran}",
        f"runs/{asked}",
        f"ask/{asked}",
    ]
    for path in (*PAGES, *showing, "function/echo/edit", f"?q={MARKUP}"):
        page.goto(path)
        assert page.locator("#planted").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert path not in showing or MARKUP in page.text_content("body"), path
