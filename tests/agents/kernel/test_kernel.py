from dataclasses import replace

import pytest

from functionz import Context
from functionz.core.errors import ConfigError, NotFound, UnusableReply
from functionz.core.messages import ToolCall
from functionz.kernel import Kernel, KernelStopped, Kind, Node, Permission

NODES = {
    "collect": Node(
        "collect", Kind.COLLECT, "读取数据源", tools=["read", "query"], edges={"ok": "reason", "error": None}
    ),
    "reason": Node("reason", Kind.REASON, "列出 3 个假设", edges={"ok": "act"}),
    "act": Node("act", Kind.ACT, "验证每个假设", tools=["query", "corr"], edges={"ok": "verify"}),
    "verify": Node("verify", Kind.VERIFY, "确认结论是否回答问题", edges={"done": None, "retry": "reason"}),
}


class Decisions:
    def __init__(self, *acts):
        self.acts, self.seen = list(acts), []

    def decide(self, prompt, ctx, tools):
        self.seen.append((prompt, ctx, tools))
        return self.acts.pop(0)


def done(payload=None, **more):
    return {"kind": "done", "payload": payload, **more}


def use(tool, **args):
    return {"kind": "tool", "tool": tool, "args": args}


@pytest.fixture
def ctx(fz):
    return Context(fz)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def tools(calls):
    def tool(name):
        return lambda **args: calls.append((name, args)) or {"from": name}

    return {name: tool(name) for name in ("read", "query", "corr", "write")}


def test_a_decider_sees_the_task_its_results_and_the_objection(ctx, tools):
    llm = Decisions(
        use("read", path="sales.csv"), done("rows"), done(["price"]), done("no link"),
        done("Too thin.", ok=False), done(["stock"]), done("stock ran out"), done("Good.", ok=True),
    )  # fmt: skip
    state = Kernel(NODES, "collect", llm, tools, Permission("workspace")).run("分析销售异常波动", ctx)
    assert state.error is None
    assert [ev["node"] for ev in state.trace] == [
        "collect",
        "reason",
        "act",
        "verify",
        "reason",
        "act",
        "verify",
    ]
    assert (state.trace[0]["step"], state.trace[0]["out"]) == (0, done("rows"))
    assert state.data == {
        "_scratch": [{"from": "read"}], "collected": "rows", "hypotheses": ["stock"],
        "action_result": "stock ran out", "verified": "Good.",
    }  # fmt: skip
    assert llm.seen[1] == (
        "读取数据源",
        {"task": "分析销售异常波动", "_scratch": [{"from": "read"}]},
        ["read", "query"],
    )
    assert llm.seen[5][1] == {
        "task": "分析销售异常波动",
        "collected": "rows",
        "objection": "Too thin.",
        "_scratch": [],
    }


@pytest.mark.parametrize(
    ("no", "yes"), [("No: it is thin.", "Yes."), ('{"ok": false, "why": "thin"}', '{"ok": true}')]
)
def test_a_model_drives_it_and_as_a_term_it_gives_the_verified_result(ctx, model, tools, no, yes):
    model.add(ToolCall("query", {"q": "all"}), "rows", "price", "no link", no, "stock", "stock ran out", yes)
    assert Kernel(NODES, "collect", tools=tools)("Why?", ctx) == "stock ran out"
    assert [tool.name for tool in model.requests[0].tools] == ["read", "query"]
    assert model.requests[1].messages[-1]["content"] == '{"from": "query"}'
    assert "thin" in model.requests[5].messages[-1]["content"]


def test_a_node_may_call_only_its_own_tools(ctx, tools, calls):
    llm = Decisions(use("write", path="x"), done())
    Kernel([replace(NODES["collect"], edges={})], "collect", llm, tools, Permission("full")).run("task", ctx)
    assert calls == []
    assert "no tool 'write'" in llm.seen[1][1]["_scratch"][0]


def test_a_denied_call_does_not_run_and_follows_the_error_edge(ctx, tools, calls):
    llm = Decisions(use("query"))
    state = Kernel(NODES, "collect", llm, tools, Permission("readonly")).run("task", ctx)
    assert (state.error, state.trace[-1]["out"], calls) == (
        "permission denied",
        {"error": "permission denied"},
        [],
    )
    assert [event["allowed"] for event in ctx.trace if event.kind == "gate"] == [False]

    nodes = [replace(NODES["collect"], edges={"error": "reason"}), replace(NODES["reason"], edges={})]
    llm = Decisions(use("query"), done("guess"))
    assert Kernel(nodes, "collect", llm, tools, Permission("readonly")).run("task", ctx).error is None
    assert llm.seen[1][1]["error"] == "permission denied"


def test_running_out_of_steps_or_rounds_is_an_error(ctx, model, tools):
    model.default = "No."
    kernel = Kernel(NODES, "collect", tools=tools, max_steps=6)
    state = kernel.run("task", ctx)
    assert (state.error, len(state.trace)) == ("max_steps_exceeded", 6)
    with pytest.raises(KernelStopped, match="Raise max_steps"):
        kernel("task", ctx)
    model.default = ToolCall("read", {})
    assert kernel.run("task", ctx).error == "node_not_converged"


def test_finishing_on_the_last_step_is_not(ctx, model, tools):
    model.default = "Yes."
    assert Kernel(NODES, "collect", tools=tools, max_steps=4).run("task", ctx).error is None


def test_nodes_may_be_terms_and_tools_may_be_records(fz, ctx, model):
    fz.add_function("triple", code="def triple(n: int):\n    return 3 * n\n")
    nodes = [
        Node("act", Kind.ACT, "Triple it.", ["times_three"], {"ok": "check"}),
        Node("check", Kind.VERIFY, lambda shown: shown["action_result"] == "21"),
    ]
    kernel = Kernel(nodes, "act", tools={"times_three": "triple"})
    model.add(ToolCall("times_three", {"n": 7}), lambda request: request.messages[-1]["content"], "20")
    assert kernel("7", ctx) == "21"
    assert kernel.run("7", ctx).error == "not_verified"
    with pytest.raises(NotFound, match="times_three"):
        Kernel(nodes, "act").run("7", ctx)


def test_a_decision_of_no_known_shape_is_explained(ctx, tools):
    with pytest.raises(UnusableReply, match="decide returned 'read'"):
        Kernel(NODES, "collect", Decisions("read"), tools).run("task", ctx)


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: Kernel(NODES, "colect"), "entry leads to 'colect'.*Did you mean collect"),
        (lambda: Kernel([NODES["reason"]], "reason"), "edge 'ok' of reason leads to 'act'"),
        (lambda: Kernel([Node("a", Kind.ACT), Node("a", Kind.REASON)], "a"), "Two nodes"),
        (lambda: Node("a", Kind.ACT, edges={"okay": None}), "edge for 'okay'"),
        (lambda: Node("a", "act"), "no kind"),
        (lambda: Node("a", Kind.ACT, tools="read"), "list of names"),
        (lambda: Permission("read-only"), "readonly, workspace, full"),
    ],
)
def test_a_graph_is_checked_when_it_is_made(make, complaint):
    with pytest.raises(ConfigError, match=complaint):
        make()


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "link").symlink_to(tmp_path)
    return tmp_path / "work"


@pytest.mark.parametrize(
    "args",
    [
        {"path": "../notes.txt"},
        {"path": "a/../../work2/notes.txt"},
        {"path": "link/notes.txt"},
        {"path": "~/notes.txt"},
        {"path": "C:\\Windows"},
        {"path": "..\\notes.txt"},
        {"path": "a\x00b"},
        {"outFile": "../notes.txt"},
        {"src": "a", "dst": "../b"},
        {"options": {"paths": ["a", "../b"]}},
    ],
)
def test_a_path_outside_the_workspace_is_refused_unless_permission_is_full(workspace, args):
    assert not Permission("workspace", workspace).allow("write", args)
    assert not Permission("readonly", workspace).allow("read", args)
    assert Permission("full", workspace).allow("write", args)


def test_paths_inside_the_workspace_and_other_text_pass(workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    args = {"path": str(workspace / "a"), "dir": "a/../b", "content": "../not a path"}
    assert Permission().allow("write", args)
    assert not Permission("readonly").allow("write", args)


def test_a_tool_opens_the_path_that_was_judged(ctx, tools, calls, workspace):
    llm = Decisions(use("read", path="sales.csv"), done())
    nodes = [replace(NODES["collect"], edges={})]
    Kernel(nodes, "collect", llm, tools, Permission(workspace=workspace)).run("task", ctx)
    assert calls == [("read", {"path": str(workspace.resolve() / "sales.csv")})]


def test_a_result_that_reads_like_an_error_is_still_a_result(ctx):
    log = "Error: " + "x" * 5000  # longer than a model is shown
    llm = Decisions(use("absent"), use("read"), done())
    node = Node("collect", Kind.COLLECT, tools=["read"])
    state = Kernel([node], "collect", llm, {"read": lambda: log}).run("task", ctx)
    mistake, result = llm.seen[2][1]["_scratch"]
    assert ("no tool 'absent'" in mistake, result, state.data["_scratch"]) == (True, log, [log])
