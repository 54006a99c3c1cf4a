import pytest

from functionz import GroupChat, Handoff, Identity, If, Lam, Route, Tool
from functionz.terms import NoRoute, StepLimit


def named(name):
    return Tool(name, lambda x: f"{name}:{x}")


@pytest.mark.parametrize("labels", [("code", "not_code"), ("not_code", "code")])
@pytest.mark.parametrize(
    ("answer", "route"),
    [
        ("code", "code"),
        ("not_code", "not_code"),
        (' **"Code".**\n', "code"),
        ("Not code", "not_code"),
        ("The label is not_code.", "not_code"),
        ("This is code.", "code"),
        ("code\nIt is not_code only in part.", "code"),
        ("", "other"),
        ("...", "other"),
        ("cod", "other"),
        ("decoder", "other"),
        ("no-code", "other"),
        ("It isn't code.", "other"),
        ("code or not_code", "other"),
    ],
)
def test_a_label_never_matches_by_substring(ctx, model, labels, answer, route):
    model.add(answer)
    router = Route(Lam("classify"), {label: named(label) for label in labels}, named("other"))
    assert router("input", ctx) == f"{route}:input"


@pytest.mark.parametrize(
    ("answer", "route"),
    [("poem", "other"), ("", ""), ("It is C++.", "c++"), ("C", "c"), ("「写作」。", "写作"), ("2", 2)],
)
def test_labels_may_be_empty_symbolic_chinese_or_numbers(ctx, answer, route):
    routes = {label: named(str(label)) for label in ("", "c", "c++", "写作", 2)}
    assert Route(lambda x: answer, routes, named("other"))("x", ctx) == f"{route}:x"


def test_with_no_default_an_unknown_label_names_the_routes(ctx):
    with pytest.raises(NoRoute, match="'poem' names none of: code, prose"):
        Route(lambda x: "poem", {"code": Identity(), "prose": Identity()})("x", ctx)


@pytest.mark.parametrize(
    "answer", ["Yes.", "yes", " TRUE\n", "**Yes**, it is.", "是。", "是，对的", "1", True, [0]]
)
def test_these_are_true(ctx, answer):
    assert If(lambda x: answer, named("then"), named("else"))("x", ctx) == "then:x"


@pytest.mark.parametrize("answer", ["No.", "false", "", "yesterday", "not true", "不是", "0", "1.5", 0, None])
def test_these_are_false(ctx, answer):
    assert If(lambda x: answer, named("then"), named("else"))("x", ctx) == "else:x"


def test_a_handoff_reaches_agents_that_join_later(ctx):
    agents = {}
    handoff = Handoff(Identity(), agents, fallback=named("nobody"))
    assert handoff("billing", ctx) == "nobody:billing"
    agents["billing"] = named("billing")
    handoff.register("legal", str.upper)
    assert (handoff("billing", ctx), handoff("legal", ctx)) == ("billing:billing", "LEGAL")


def test_a_chat_stops_on_its_word_and_not_on_abandoned(ctx, model):
    model.add("The plan was abandoned.", "ABANDONED, and NOT DONE.", "Fixed. DONE")
    assert GroupChat([Lam("ann"), Lam("bob")], max_rounds=9)("Plan it.", ctx) == "Fixed. DONE"
    assert model.requests[1].messages[-1]["content"] == "Plan it.\n\n[ann]: The plan was abandoned."


def test_a_term_picks_the_speaker_and_the_summary_gets_the_transcript(ctx, model):
    model.add("bob", "nobody")
    chat = GroupChat(
        [Tool("ann", lambda x: "a"), Tool("bob", lambda x: "b")],
        scheduler=Lam("chair"),
        termination=lambda reply, turn: turn == 1,
        summary_agent=Identity(),
    )
    assert chat("go", ctx) == "go\n\n[bob]: b\n\n[ann]: a"
    assert "ann, bob" in model.requests[0].messages[0]["content"]


def test_a_chat_at_its_limit_says_so(ctx):
    agents = [Tool("ann", lambda x: "a"), Tool("bob", lambda x: "b")]
    assert GroupChat(agents, 3, "random")("go", ctx) in ("a", "b")
    assert (ctx.trace[0]["stopped"], ctx.trace[0]["steps"]) == ("limit", 3)
    with pytest.raises(StepLimit):
        GroupChat(agents, 3, on_limit="error")("go", ctx)
