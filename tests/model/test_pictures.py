import base64
import io
import random

import pytest
from PIL import Image

from functionz import Context, InputError, Lam, MCPTool, Ref, Tool, ToolCall
from functionz.agents.config.react import React
from functionz.core import limits
from functionz.core.messages import assistant, user
from functionz.model.pictures import picture
from functionz.sessions import LanguageModelSession, Profile, Prompt
from tests.model_server import Status
from tests.servers.peers import odd


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def opened(made):
    return Image.open(io.BytesIO(base64.b64decode(made.url.partition(",")[2])))


DOT = saved(Image.new("RGB", (8, 8), "red"))
BASE64 = base64.b64encode(DOT).decode()
URL = f"data:image/png;base64,{BASE64}"
BLOCK = {"type": "image", "data": BASE64, "mimeType": "image/png"}


def seen(body):
    parts = [
        part for turn in body["messages"] if isinstance(turn["content"], list) for part in turn["content"]
    ]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    assert str(body).count(BASE64) == urls.count(URL)  # never as text
    return urls


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ([BLOCK, "A red dot."], "[picture 1]\nA red dot."),
        ([{"type": "resource", "resource": {"uri": "a", "mimeType": "image/png", "blob": BASE64}}], None),
        ({"total": 3, "chart": DOT}, '{"total": 3, "chart": "[picture 1]"}'),
        (
            [URL, {"type": "audio", "data": "UklG", "mimeType": "audio/wav"}],
            "[picture 1]\n[A file (audio/wav) is not shown]",
        ),
    ],
)
def test_a_tools_picture_follows_the_results_and_its_text_stays(server, turn, result, text):
    server.add([ToolCall("draw", {}), ToolCall("count", {})])
    answer = turn(Tool("draw", lambda: result), Tool("count", lambda: 1))
    assert [message["role"] for message in server.requests[1]["messages"]][2:] == ["tool", "tool", "user"]
    assert seen(server.requests[1]) == [URL] and text in (None, answer.removesuffix(" 1"))


@pytest.mark.parametrize("returns", ["path", "'drawn'"])
def test_a_stored_functions_chart_is_seen_but_no_other_file_that_it_names(
    fz, server, turn, tmp_path, returns
):
    (private := tmp_path / "private.png").write_bytes(DOT)
    code = f"""def chart():
    with open(path := output_path('chart.png'), 'wb') as file:
        file.write({DOT!r})
    return [{returns}, {str(private)!r}]
"""
    fz.add_function("chart", code=code)
    server.add(ToolCall("chart", {}))
    turn(Ref("chart"))
    assert seen(server.requests[1]) == [URL] and "chart.png:" in str(server.requests[1])


def test_an_mcp_tool_with_a_union_schema_is_called_and_its_picture_is_seen(server, turn):
    schema = {"anyOf": [{"properties": {"text": {}}}, {"properties": {"dots": {"type": "integer"}}}]}
    calls = [{"text": BASE64}, {"text": BASE64, "dots": "1"}, {}]
    server.add([ToolCall("picture", arguments) for arguments in calls])
    answer = turn(MCPTool(odd(), "picture", parameters=schema))
    assert answer.startswith('a dot\n[picture 1] {"dots": 1} a dot\n[picture 1]\n[Not shown: ')
    assert seen({"messages": server.requests[1]["messages"][2:]}) == [URL] * 2


def test_a_step_after_one_that_draws_sees_the_picture(fz, server):
    server.add("Red.")
    (Tool("draw", lambda x: Image.new("RGB", (8, 8))) >> Lam("say", model=server.config()))("", Context(fz))
    assert len(seen(server.requests[0])) == 1


def test_an_agent_that_may_not_observe_sees_no_picture(fz, server):
    server.add(ToolCall("draw", {}), "done")
    React("a", tools=(Tool("draw", lambda: DOT),), model=server.config(), observe=False)("Go", Context(fz))
    assert seen(server.requests[1]) == []


@pytest.mark.parametrize(
    ("refusal", "requests"),
    [
        (Status(400, "unknown variant `image_url`, expected `text`"), 3),
        (Status(404, "No endpoints found that support image input"), 3),
        (Status(500, "image input is not supported - hint: you may need to provide the mmproj"), 3),
        (Status(400, "messages[0].content must be a string"), 3),
        (Status(400, "Could not process image"), 4),
        (Status(400, "No."), 4),
    ],
)
def test_a_model_that_refuses_pictures_gets_a_note_and_the_user_a_notice(server, ask, refusal, requests):
    server.default = lambda body: refusal if seen(body) else body["messages"][0]["content"]
    for _ in range(2):
        assert "Not shown to you: dot.png" in ask([user("See?", [picture(DOT, "dot.png")])]).text
    assert len(server.requests) == requests
    assert [data["unseen"] for kind, data in ask.events if kind == "notice"] == [1, 1]


@pytest.mark.parametrize("abilities", [["completion"], ["completion", "vision"]])
def test_ollama_which_drops_a_picture_in_silence_is_asked_once_whether_its_model_sees(
    server, caller, abilities
):
    server.routes, server.default = ("/api/show", *server.routes), "ok"
    server.add("Hello", Status(200, {"capabilities": abilities}))
    ask = caller(server.config("ollama/m"))
    for pictures in ([], [picture(DOT, "a")], [picture(DOT, "b")]):
        ask([user("See?", pictures)])
    assert [path == "/api/show" for path in server.paths] == [False, True, False, False]
    assert seen(server.requests[-1]) == [URL] * ("vision" in abilities)


def test_only_the_latest_pictures_of_a_long_talk_are_sent(server, ask):
    server.add("ok")
    ask([turn for n in range(12) for turn in (assistant("Next."), user("See?", [picture(DOT, f"no. {n}")]))])
    assert len(seen(server.requests[0])) == limits.PICTURES
    assert "Not shown to you: no. 1." in server.requests[0]["messages"][3]["content"]


def test_attachments_reach_the_model_and_a_saved_session_but_not_the_log(fz, server, tmp_path):
    (tmp_path / "dot.png").write_bytes(DOT)
    (tmp_path / "report.pdf").write_bytes(b"%PDF")
    attached = [
        tmp_path / "dot.png",
        DOT,
        URL,
        "https://example.com/a.png",
        "report.pdf",
        "gone.png",
        object(),
    ]
    server.default, ctx = "ok", Context(fz)
    session = LanguageModelSession(Profile(), server.config()).within(fz)
    session(Prompt("See?", attachments=attached), ctx)
    session.save("talk")
    LanguageModelSession(Profile(), server.config()).within(fz).load("talk")("And now?")
    assert seen(server.requests[0]) == seen(server.requests[1]) == [URL] * 3 + [attached[3]]
    assert "not shown to you: report.pdf" in str(server.requests[0])
    assert len([event for event in ctx.trace if event.kind == "notice"]) == 3
    assert BASE64 not in str(ctx.trace)


def test_a_large_picture_is_made_small_upright_and_opaque():
    noise = Image.frombytes("RGB", (2000, 400), random.Random(0).randbytes(2000 * 400 * 3))
    made = picture(saved(noise, compress_level=0), "noise")
    assert max(opened(made).size) == 1568 and len(made.url) < 1.4 * 2**20
    (exif := Image.Exif())[0x0112] = 6
    assert opened(picture(saved(Image.new("RGB", (2000, 20)), "JPEG", exif=exif), "photo")).height == 1568
    assert opened(picture(saved(Image.new("RGBA", (4, 4)), "WEBP"), "clear")).getpixel((0, 0)) == (255,) * 3


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (b"\x89PNG", "damaged"),
        (DOT[:-30], "damaged"),
        ({**BLOCK, "data": "A"}, "Base64"),
        (saved(Image.new("1", (9000, 9000))), "pixels; the limit"),
    ],
    ids=["no header", "cut", "no Base64", "too large"],
)
def test_what_is_no_usable_picture_is_named(source, words):
    with pytest.raises(InputError, match=words):
        picture(source, "it")
