"""Nothing that was typed is lost, and nothing is overwritten unasked."""

import io
import os
from pathlib import Path

import pytest
from werkzeug.datastructures import FileStorage

from functionz.core.errors import StorageError
from functionz.core.messages import Signature
from functionz.dashboard.functions.merging import Clash, Edit, merge
from functionz.dashboard.guards import resending
from functionz.dashboard.inputs import forms, uploads
from tests.dashboard.tabs import opener

SECRET = "sk-live-0123456789"
KEY = "-----BEGIN KEY-----\nabcd\nefgh\n-----END KEY-----"
NEW_CODE = 'def total(prices: list[float]) -> float:\n    """What a basket costs."""\n    return sum(prices)'


@pytest.fixture
def tab(app):
    return opener(app)


def test_two_tabs_that_change_different_things_both_keep_their_work(shop, tab):
    first, second, third = (tab("function/total/edit") for _ in range(3))
    first.press("Save", description="The bill", tags="till", triggers="discount")
    assert "along with what was changed elsewhere" in second.press("Save", code=NEW_CODE).text
    third.press("Save", tags="shop")
    record = shop.host.registry.get("total")
    assert (record.description, record.tags, record.triggers) == ("The bill", ("shop", "till"), ("discount",))
    assert (record.version, record.definition.body) == (2, NEW_CODE + "\n")


def test_a_real_conflict_shows_both_and_saves_nothing_until_it_is_sent_again(shop, tab):
    first, second = tab("function/total/edit"), tab("function/total/edit")
    first.press("Save", description="The bill", tags="till")
    second.press("Save", description="The sum", code=NEW_CODE)
    assert (second.status, second.value("description"), second.value("tags")) == (409, "The sum", "till")
    assert "The bill" in second.texts("//*[contains(@class, 'theirs')]")[0]
    assert shop.host.registry.get("total").version == 1
    second.press("Save")
    record = shop.host.registry.get("total")
    assert (record.version, record.description, record.tags) == (2, "The sum", ("till",))


@pytest.mark.parametrize(
    ("mine", "theirs", "merged", "clash"),
    [
        ("A b c d", "a b c D", "A b c D", Clash.JOINED),
        ("A b c d e", "A c d", None, Clash.MINE),
        ("A b c d e", "A b d", "A b d e", Clash.JOINED),
        ("a b c d x", "a b c d y", None, Clash.MINE),
        ("a B c d", "a b C d", None, Clash.MINE),
        ("a B c d", "a B c d", None, None),
    ],
)
def test_lines_of_code_are_joined_only_where_the_changes_do_not_touch(mine, theirs, merged, clash):
    edit, clashes = merge(*(Edit(code.replace(" ", "\n")) for code in ("a b c d", mine, theirs)))
    assert (edit.code.replace("\n", " "), clashes.get("code")) == (merged or mine, clash)


def test_a_tag_that_either_edit_removed_stays_removed():
    edits = (Edit(tags=tuple(tags)) for tags in ("abc", "bcx", "aby"))
    assert merge(*edits) == (Edit(tags=("b", "y", "x")), {})


def test_a_save_after_archiving_keeps_the_text_and_offers_to_restore(shop, tab):
    editing = tab("function/total/edit")
    shop.archive_function("total")
    assert editing.press("Save", code=NEW_CODE).value("code") == NEW_CODE
    editing.follow("Restore total").press("Restore it")
    editing.press("Save")
    assert shop.total([1, 2]) == 3


def test_code_that_fails_an_example_can_be_saved_anyway(shop, tab):
    editing = tab("function/discount/edit").press("Save", code="def discount(price):\n    return price")
    assert "should give 180" in editing.alert
    editing.press("Save anyway")
    assert shop.discount(200) == 200


FORMS = {
    "function/total/edit": ("Save", {"code": NEW_CODE, "tags": "</textarea><b>"}),
    "new": ("Create", {"name": "one", "code": "\ndef one():\n    return 1"}),
    "function/total": ("Run", {"arg.prices": "1\n2"}),
    "ask": ("Ask", {"text": "Double 21"}),
    "persona": ("Build", {"text": "A teacher"}),
    "chat": ("Send", {"text": "Hello\nthere"}),
}


def test_every_form_survives_signing_out_and_a_stale_page(shop, tab):
    for path, (button, typed) in FORMS.items():
        signed_out, stale = tab(path), tab(path)
        stale.press(button, typed, csrf="old")
        signed_out.sign_out()
        signed_out.press(button, typed).press("Sign in and send", _token="wrong")
        assert (signed_out.status, signed_out.alert, stale.status) == (401, "That is not the token.", 403)
        for refused in (signed_out, stale):
            assert {name: refused.value(name) for name in typed} == typed, path
        assert signed_out.press("Sign in and send", _token="the-token").settled().status == 200, path
    assert shop.get_logs("total")[0]["output"] == 3 and shop.one() == 1


def test_a_stale_page_is_sent_again_with_its_file(fz, tab):
    fz.add_function("size", code="def size(path: str, n: int):\n    return len(open(path).read()) * n\n")
    running = tab("function/size").press("Run", {"arg.n": "x", "_file.path": (io.BytesIO(b"abc"), "a.txt")})
    assert running.status == 400 and "a.txt" in running.text
    running.press("Run", {"arg.n": "2"}, csrf="old").press("Send again").settled()
    assert running.texts("//output") == ["6"]
    assert running.press("Run", {"arg.n": "3"}).settled().texts("//output") == ["9"]
    assert not fz.host.registry.get("size").granted


def test_a_typed_path_is_never_lent(fz, tab, tmp_path):
    (tmp_path / "private").write_text("abc")
    fz.add_function("read", code="def read(path: str):\n    return open(path).read()\n")
    running = tab("function/read").press("Run", {"arg.path": str(tmp_path / "private")}).settled()
    assert "may not read" in running.press("Run").settled().alert


def test_text_survives_a_library_that_is_down(shop, tab, monkeypatch):
    editing = tab("function/total/edit")

    def down():
        raise StorageError("The database is away.")

    with monkeypatch.context() as patch:
        patch.setattr(shop.host.registry.store, "generation", down)
        assert (editing.press("Save", code=NEW_CODE).status, editing.value("code")) == (503, NEW_CODE)
    editing.press("Send again").press("Send again")
    assert shop.total([1, 2]) == 3


@pytest.mark.parametrize("headers", [{}, {"Origin": "http://elsewhere.example"}, {"Origin": "null"}])
def test_another_sites_form_is_never_offered_for_sending(shop, app, tab, headers):
    for client in (tab("").client, app.test_client()):
        form = {"name": "planted", "code": "def planted():\n    pass", "_token": "the-token"}
        response = client.post("/dashboard/new", data=form, headers=headers)
        assert response.status_code in (401, 403) and "planted" not in response.text
    assert shop.get_function("planted") is None


def test_a_secret_keeps_its_lines_is_replaced_only_when_asked_and_is_never_on_a_page(fz, tab):
    fz.add_key("key", "the old one")
    storing = tab("secrets")
    storing.sign_out()
    pages = [storing.press("Store", name="key", secret=KEY.replace("\n", "\r\n")).html]
    pages += [storing.press("Sign in and send", _token="wrong").html]
    pages += [storing.press("Sign in and send", _token="the-token").html]
    assert (storing.status, fz.host.vault.get("key")) == (409, "the old one")
    pages += [storing.press("Replace key").html]
    assert fz.host.vault.get("key") == KEY and not any("abcd" in page for page in pages)
    storing.follow("Replace key").press("Replace", secret="a third")
    assert fz.host.vault.get("key") == "a third"


def test_text_that_comes_back_masked_is_sent_as_it_was_typed_or_not_at_all(fz, tab):
    fz.add_key("api_key", SECRET)
    fz.add_function("size", code="def size(text: str, n: int):\n    return len(text) * n\n")
    typed = {"arg.text": f"a\n{SECRET}", "arg.n": "x"}
    kept, edited, expired = (tab("function/size").press("Run", typed) for _ in range(3))
    assert kept.value("arg.text") == "a\n[secret]" and SECRET not in kept.html
    assert kept.press("Run", {"arg.text": "\n[secret]", "arg.n": "1"}).settled().texts("//output") == ["19"]
    assert "cannot be put back" in edited.press("Run", {"arg.text": "b[secret]", "arg.n": "1"}).alert
    resending._cipher.cache_clear()  # as after a restart
    assert "cannot be put back" in expired.press("Run", {"arg.n": "1"}).alert
    assert len(fz.get_logs("size")) == 1


def test_the_run_form_is_refilled_only_with_what_it_would_send_back_unchanged(fz, tab):
    fz.add_key("api_key", SECRET)
    head = "masked: str, odd: str, blank: str = ',', none: int | None = 1, long: str = '', same: int = 2"
    fz.add_function("f", code=f"def f({head}):\n    return 1\n")
    fz.f(SECRET, "a\x1bb", "", None, "x" * 30_000, 3)
    page = tab(f"function/f?run={fz.host.runs.recent(1)[0].id}")
    filled = [page.value(f"arg.{name}") for name in ("masked", "odd", "blank", "none", "long", "same")]
    assert filled == ["", "", "", "", "x" * 30_000, "3"]
    assert len(page.texts("//*[@class='withheld']")) == 4
    assert page.page.xpath("//textarea[@required]/@name") == ["arg.masked", "arg.odd"]


@pytest.mark.parametrize(
    ("items", "text", "read"),
    [
        ("string", "apple, pear", ["apple", "pear"]),
        ("string", "apple", ["apple"]),
        ("string", "007, 1.50, true,", ["007", "1.50", "true"]),
        ("string", "1, 2", ["1", "2"]),
        ("string", '"Smith, J", Doe', ["Smith, J", "Doe"]),
        ("string", "Smith, J\n\nDoe, K\n", ["Smith, J", "Doe, K"]),
        ("string", "['a', 'b']", ["a", "b"]),
        ("string", "(a) one, (b)", ["(a) one", "(b)"]),
        ("string", "[apple, pear]", "[apple, pear]"),
        ("number", "1\n2.5", [1, 2.5]),
        ("array", "[1, 2], [3]", [[1, 2], [3]]),
        ("object", '{"a": 1}\n{"a": 2}', [{"a": 1}, {"a": 2}]),
        (None, "apple, 2", ["apple", 2]),
    ],
)
def test_a_list_is_read_as_people_write_one(items, text, read):
    listed = {"type": "array", "items": {"type": items} if items else {}}
    for schema in (listed, {"anyOf": [listed, {"type": "null"}]}):
        (field,) = forms.fields_of(Signature("f", "", {"properties": {"xs": schema}}))
        assert field.read(text) == read


def test_archiving_and_restoring_name_what_they_touch_and_wait_for_a_choice(shop, tab):
    def in_use():
        return [record.name for record in shop.host.registry.all(builtin=False)]

    assert "no longer trigger:audit" in tab("function/total").press("Archive").text
    choosing = tab("function/discount").press("Archive")
    assert "fail while it is archived.total" in choosing.text and len(in_use()) == 3
    choosing.press("Archive only this one")
    assert "discount archived" in tab("function/total").text and "discount (archived)" in tab("graph").text
    tab("function/discount").press("Restore")
    choosing = tab("function/discount").press("Archive")
    shop.add_function("late", code="def late():\n    return discount(1)\n")
    choosing.press("Archive all 2")
    assert sorted(in_use()) == ["audit", "late"] and "total archived" in tab("function/audit").text
    choosing = tab("function/total").press("Restore")
    assert "restored too.discount" in choosing.text and "trigger these again:audit" in choosing.text
    choosing.press("Restore all 2")
    assert shop.total([100]) == 90


def test_a_caller_that_pins_a_version_is_named_too(shop, tab):
    shop.add_function("pinned", code="def pinned():\n    return audit(1)\n", dependencies=["audit@1"])
    assert "fail while it is archived.pinned" in tab("function/audit").press("Archive").text


def test_attaching_a_file_again_leaves_the_copy_that_a_run_may_be_reading(fz):
    def attach():
        return Path(*uploads.keep(fz.host.settings, [FileStorage(io.BytesIO(b"abc"), "a.txt")]))

    with attach().open() as reading:
        assert os.path.samestat(os.fstat(reading.fileno()), attach().stat())
    attach().write_text("xyz")
    assert attach().read_text() == "abc"
