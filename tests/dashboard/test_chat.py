import io
import json

import pytest
import sqlalchemy as sa

from functionz import ToolCall
from functionz.core.errors import ModelError
from functionz.storage.migrations.versions.r0008_chats_and_spending import _join_chats
from functionz.storage.tables import runs
from tests.dashboard.tabs import opener

SAID = "//*[contains(@class, 'said')]"
RECENT = "//section//a[@class='row']/span[position() = 2 or position() = 3]"


@pytest.fixture
def tab(app):
    return opener(app)


def say(page, *messages):
    for message in messages:
        page.press("Send", text=message).settled()
    return page


@pytest.mark.databases("sqlite", "postgres")
def test_chats_are_listed_once_and_open_whole_from_any_message(fz, tab, model):
    model.default = lambda request: request.messages[-1]["content"].upper()
    stale = say(tab("chat"), "one")
    first = stale.url.removeprefix("/dashboard/")
    say(tab(first), "two")
    say(tab("chat"), "other")
    say(stale, "three")
    whole = ["one", "ONE", "two", "TWO", "three", "THREE"]
    assert tab(first).texts(SAID) == whole
    assert [message["content"] for message in model.requests[-1].messages] == whole[:-1]
    listed = ["one", "3 messages", "other", "1 message"]
    assert tab("chat").texts(RECENT) == listed
    assert tab("chat?chats=1").follow("Older chats").texts(RECENT) == listed

    with fz.host.database.write() as connection:  # as an earlier release logged them
        connection.execute(runs.update().values(chat=None))
        _join_chats(connection)
    assert tab("chat").texts(RECENT) == listed

    with fz.host.database.write() as connection:  # as pruning leaves them
        connection.execute(runs.delete().where(runs.c.summary == sa.literal("one")))
    assert say(tab(stale.url.removeprefix("/dashboard/")), "four").texts(SAID) == [*whole, "four", "FOUR"]


def test_a_failed_message_is_tried_again_with_its_file_which_later_messages_can_use(fz, tab, model):
    def measure(request):
        (path,) = {
            line for item in request.messages for line in (item["content"] or "").split("\n") if "/" in line
        }
        return ToolCall("size", {"path": path})

    fz.add_function("size", code="def size(path: str):\n    return len(open(path).read())\n")
    model.add(ModelError("The model is away."), measure, "Three.", measure, "Still three.")
    page = tab("chat").press("Send", text="How long?", file=(io.BytesIO(b"abc"), "a.txt"))
    assert "cannot open a file by itself" in page.alert
    assert page.press("Send", others="size").settled().alert == "The model is away."
    say(page.press("Try again").settled(), "And now?")
    assert [json.loads(model.requests[n].messages[-1]["content"]) for n in (2, 4)] == [3, 3]
    assert page.texts(SAID) == ["How long?a.txt", "How long?a.txt", "Three.", "And now?", "Still three."]
    assert not fz.host.registry.get("size").granted


def test_a_change_in_a_files_data_is_said_beside_the_reply_and_the_result(
    fz, tab, model, will_build, tmp_path
):
    (tmp_path / "a.csv").write_text("item,amount\na,2\nb,3\n")
    code = "def amount(path: str) -> float:\n    return sum(row['amount'] or 0 for row in read_table(path))"
    will_build(code, "amount('a.csv')")
    fz.ask("Total amount", files=["a.csv"], effort="quick")
    changed = b"item,cost\na,2\nb,3\n"
    model.add(lambda sent: ToolCall("amount", {"path": sent.messages[-1]["content"].split()[-1]}), "It is 0.")
    chat = tab("chat?function=amount").press("Send", text="Total?", file=(io.BytesIO(changed), "b.csv"))
    running = tab("function/amount").press("Run", {"_file.path": (io.BytesIO(changed), "b.csv")})
    for page in (chat.settled(), running.settled()):
        assert "no column 'amount'" in page.text and "Adapt the function" in page.text
        assert "--run" not in page.text


def test_a_message_sent_before_the_reply_is_kept(tab, model, held):
    model.add(held.reply("Hello."), "Fine.")
    page = tab("chat").press("Send", text="Hi").press("Send", text="How are you?")
    assert (page.status, page.value("text")) == (409, "How are you?")
    held.set()
    assert say(page.settled(), "How are you?").texts(SAID)[-1] == "Fine."


def test_markdown_is_rendered_and_can_load_or_run_nothing(fz, tab, model):
    fz.add_key("api_key", "sk-live_0123456789")
    model.add(
        "# Title\n**bold** <script>alert(1)</script> <img src=x onerror=alert(1)> sk-live\\_0123456789\n\n"
        "[a](javascript:alert(1)) [b](JaVaScRiPt&colon;x) [c](data:text/html,x) [d](/dashboard/secrets) "
        '[e](//a.example) [f](https://a.example/"onclick=x) ![<b>g](https://a.example/g.png)\n\n'
        '| n |\n|--:|\n| 1 |\n\n```python\nprint("<i>")\n```\n\n```"><b>\n<u>\n```'
    )
    page = say(tab("chat"), "Show me")
    (reply,) = page.page.xpath("//*[contains(@class, 'markdown')]")
    inside = list(reply.iterdescendants())
    tags = "h1 p strong a table thead tbody tr th td pre code span"
    assert {node.tag for node in inside} == set(tags.split())
    assert {name for node in inside for name in node.attrib} == {"class", "href", "title", "target", "rel"}
    assert reply.xpath(".//a/@href") == ["https://a.example/%22onclick=x", "https://a.example/g.png"]
    assert page.texts("//pre") == ['print("<i>")', "<u>"]
    assert "0123456789" not in page.html
