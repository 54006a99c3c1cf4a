"""Editing, archiving, secrets, the run form, Chat and the log in Chromium: by keyboard, on a phone."""

import pytest
from playwright.sync_api import expect

from functionz import ToolCall
from functionz.core.errors import ModelError

WIDTH = 360
CSV = {"name": "sales.csv", "mimeType": "text/csv", "buffer": b"region,amount\nnorth,10\nsouth,20\neast,5\n"}
SALES = """def sales(path: str, regions: list[str]):
    return [row for row in read_table(path) if row["region"] in regions]
"""


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": WIDTH, "height": 740})
    return page


def enter(page, name, role="button"):
    """Tab to a control, on a page that fits the screen, and press Enter."""
    control = page.get_by_role(role, name=name, exact=True)
    expect(control).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTH
    control.focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    expect(control).to_be_focused()
    page.keyboard.press("Enter")


def refused(page, *statuses):
    assert [str(status) in line for status, line in zip(statuses, page.errors, strict=True)] == [True] * len(
        statuses
    )
    page.errors.clear()


def test_an_edit_outlasts_another_tab_signing_out_and_archiving(shop, phone):
    phone.goto("function/audit/edit")
    phone.get_by_label("Code").fill("def audit(amount):\n    return amount > 99")
    other = phone.context.new_page()
    other.goto("function/audit/edit")
    other.get_by_label("Tags").fill("risk")
    other.get_by_role("button", name="Save").click()
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("Token")).to_be_visible()
    shop.archive_function("audit")
    enter(phone, "Save")
    phone.get_by_label("Token").fill("the-token")
    enter(phone, "Sign in and send")
    with phone.context.expect_page() as opened:
        enter(phone, "Restore audit", "link")
    expect(opened.value.locator(".choice")).to_contain_text("after each success of:total")
    opened.value.get_by_role("button", name="Restore it").click()
    expect(opened.value.get_by_role("status")).to_have_text("Restored.")
    enter(phone, "Save")
    expect(phone.locator("#code")).to_contain_text("amount > 99")
    assert shop.host.registry.get("audit").tags == ("risk",)
    refused(phone, 401, 404)


def test_a_chat_takes_a_file_is_tried_again_and_reopens_whole(fz, phone, model):
    def call(request):
        return ToolCall("sales", {"path": request.messages[-1]["content"].split()[-1], "regions": ["north"]})

    fz.add_function("sales", code=SALES)
    model.add(
        ModelError("Away."),
        call,
        "It sold **10**.\n\n| n |\n|--:|\n| 10 |\n\n![x](https://a.example/x)",
        "Bye.",
    )
    phone.goto("chat?function=sales")
    phone.get_by_label("Attach files").set_input_files(CSV)
    expect(phone.locator(".upload")).to_contain_text("sales.csv")
    phone.get_by_label("Your message").fill("How did north do?")
    phone.keyboard.press("Enter")
    enter(phone, "Try again")
    expect(phone.locator(".markdown strong")).to_have_text("10")
    expect(phone.locator(".markdown td")).to_have_css("text-align", "right")
    expect(phone.get_by_role("cell", name="north")).to_be_visible()
    expect(phone.locator(".under-way")).to_have_count(0)
    phone.keyboard.type("Thanks\n")
    expect(phone.locator(".said").last).to_have_text("Bye.")
    enter(phone, "New chat", "link")
    phone.get_by_role("link", name="How did north do?").press("Enter")
    expect(phone.locator(".said")).to_have_count(5)


@pytest.mark.slow
def test_a_file_is_dropped_on_the_run_form(fz, phone):
    fz.add_function("sales", code=SALES)
    phone.goto("function/sales")
    dropped = phone.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'sales.csv')); return d }",
        CSV["buffer"].decode(),
    )
    phone.dispatch_event("#run form", "drop", {"dataTransfer": dropped})
    expect(phone.locator(".upload")).to_contain_text("sales.csv")
    phone.get_by_role("textbox", name="regions").fill("north, east")
    enter(phone, "Run")
    expect(phone.locator("#result tbody tr")).to_have_count(2)
    enter(phone, "Call tree", "link")


@pytest.mark.slow
def test_a_key_of_four_lines_replaces_another_only_when_asked(fz, phone):
    fz.add_key("key", "the old one")
    phone.goto("secrets")
    phone.get_by_label("Name").fill("key")
    phone.keyboard.press("Tab")
    phone.keyboard.insert_text("one\ntwo\nthree\nfour")
    expect(phone.get_by_label("Value")).to_have_css("-webkit-text-security", "disc")
    phone.keyboard.press("Enter")
    expect(phone.get_by_role("alert")).to_contain_text("already")
    assert fz.host.vault.get("key") == "the old one"
    enter(phone, "Replace key")
    expect(phone.get_by_role("status")).to_contain_text("stored")
    assert fz.host.vault.get("key") == "one\ntwo\nthree\nfour"
    refused(phone, 409)


@pytest.mark.slow
def test_archiving_past_a_caller_is_found_in_runs_and_undone_from_the_failure(shop, phone):
    phone.goto("function/discount")
    enter(phone, "Archive")
    enter(phone, "Archive only this one")
    expect(phone.get_by_role("status")).to_have_text("Archived.")
    phone.goto("function/total")
    expect(phone.locator(".facts")).to_contain_text("discount archived")
    phone.get_by_label("prices").fill("1")
    enter(phone, "Run")
    expect(phone.get_by_role("alert")).to_contain_text("discount is archived")
    phone.goto("runs?status=failed")
    enter(phone, "total", "link")
    enter(phone, "Restore discount", "link")
    enter(phone, "Restore it")
    expect(phone.get_by_role("status")).to_have_text("Restored.")


@pytest.mark.slow
def test_a_chats_tokens_and_its_failed_call_are_on_overview_and_runs(shop, phone, model):
    model.add(ToolCall("audit", {"amount": "many"}), "I could not.")
    phone.goto("chat?function=audit&text=Audit it")
    enter(phone, "Send")
    expect(phone.get_by_role("link", name="Call tree and prompts")).to_be_visible()
    enter(phone, "Overview", "link")
    expect(phone.locator(".spenders .row")).to_have_text(f"Chats{shop.host.runs.recent(1)[0].tokens:,}")
    enter(phone, "Runs", "link")
    expect(phone.locator("h1")).to_have_text("Runs")
    phone.wait_for_load_state()
    phone.keyboard.type("/audit")
    expect(phone.locator("#results .alarm")).to_contain_text("Inside it: audit raised TypeError")
