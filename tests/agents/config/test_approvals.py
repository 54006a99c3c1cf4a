import json
from pathlib import Path

import pytest

import functionz
from functionz import (
    ConfigError,
    Context,
    Denied,
    GatedTool,
    GatewayPolicy,
    ToolCall,
    ToolGateway,
    from_config,
)
from functionz.agents.config.react import React

PAY = ToolCall("pay", {"amount": 5})
REACT = {"type": "react", "prompt": "a", "mcp": {"localTools": ["pay", "look"]}}


@pytest.fixture
def till(fz, model):
    fz.add_function("pay", code="def pay(amount: int): return f'paid {amount}'")
    fz.add_function("look", code="def look(): return 'seen'")
    fz.add_function("settle", code="def settle(): return pay(5)")
    model.default = lambda request: request.messages[-1]["content"]
    return fz


def asking(answer):
    """A context with a person who always says this, and the calls that they were asked about."""
    asked = []
    return Context(confirm=lambda call, _: asked.append((call.name, call.arguments)) or answer), asked


@pytest.mark.parametrize(
    ("config", "call"),
    [
        (REACT, PAY),
        ({**REACT, "mcp": {"localTools": ["pay@1"]}}, PAY),
        ({**REACT, "mcp": {"localTools": ["settle"]}}, ToolCall("settle", {})),
        ({"type": "chain", "chain": {"steps": [REACT]}}, PAY),
        ({"type": "chain", "chain": {"steps": ["pay"]}}, None),
        ({"type": "kernel", "kernel": {"nodes": {"act": {"prompt": "a", "tools": ["pay"]}}}}, PAY),
    ],
)
def test_a_named_tool_runs_only_when_a_person_agrees_however_it_is_reached(till, model, config, call):
    till.save_term("clerk", from_config({**config, "guard": {"requireApproval": "pay"}}))

    def run(ctx):
        model.add(*filter(None, [call]))
        try:
            return functionz.Ref("clerk")(5, ctx)
        except functionz.FunctionzError as error:
            return error.explain()

    (refusing, refused), (agreeing, agreed) = asking(False), asking(True)
    assert "denied" in run(Context()) and "denied" in run(refusing)
    assert till.get_logs("pay") == []
    assert run(agreeing) == "paid 5"
    assert refused == agreed == [("pay", {"amount": 5})]


def test_other_tools_are_not_asked_about_and_each_decision_is_audited(till, model):
    model.add(ToolCall("look", {}), PAY, PAY)
    ctx, asked = asking(True)
    from_config({**REACT, "guard": {"requireApproval": ["pay"], "auditLog": "audit.jsonl"}})("x", ctx)
    audit = map(json.loads, Path("audit.jsonl").read_text().splitlines())
    assert [(line["tool"], line["verdict"]) for line in audit] == [("look", "allow"), *[("pay", "ask")] * 2]
    assert len(asked) == 2


def test_a_misspelt_approval_does_not_compile(till):
    with pytest.raises(ConfigError, match=r"no tool 'payy' to approve.*Did you mean pay"):
        from_config({**REACT, "guard": {"requireApproval": ["payy"]}})


def test_an_approval_does_not_lift_a_refusal():
    gateway = ToolGateway(GatewayPolicy(require_approval=["builtin.run_shell"]))
    verdicts = [gateway(ToolCall("run_shell", {"command": text})).verdict for text in ("ls", "sudo ls")]
    assert verdicts == ["ask", "deny"]


def test_a_gated_tool_is_judged_whoever_calls_it(fz, model):
    def shell(command: str):
        return f"would run {command}"

    tool = GatedTool(shell, ToolGateway(GatewayPolicy(high_risk_confirmation=True, max_output_length=14)))
    assert tool("ls") == "would run ls"
    with pytest.raises(Denied):
        tool("sudo ls")
    model.add(ToolCall("shell", {"command": "sudo ls"}), lambda request: request.messages[-1]["content"])
    ctx, asked = asking(True)
    assert React("agent", tools=(tool,))("x", ctx) == "would run sudo"
    assert asked == [("shell", {"command": "sudo ls"})]
