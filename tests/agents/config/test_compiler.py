"""Each field of a config has its effect, on the wire or in the result."""

from pathlib import Path

import pytest

import functionz
from functionz import ConfigError, Context, SchemaError, ToolCall, describe_config, from_config
from functionz.agents.config.agents import ConfigWarning
from functionz.terms import Rejected, dump_term, load_term
from tests.model_server import ModelServer

EXAMPLES = Path(__file__).parents[3] / "examples" / "agents"


def simple(**more):
    return {"type": "simple", "systemPrompt": "Help.", **more}


def echo(request):
    """Says which prompt was given which input."""
    return f"{request.messages[0]['content'].splitlines()[0]}({request.messages[-1]['content']})"


def test_every_model_field_is_on_the_wire(write, monkeypatch):
    with ModelServer("Paris") as server:
        monkeypatch.setenv("THE_URL", server.url)
        monkeypatch.setenv("THE_KEY", "key-12345")
        agent = from_config(
            write("""
                type: simple
                systemPrompt: Help.
                model:
                  provider: dashscope
                  name: qwen3-max
                  temperature: 0.7
                  maxTokens: 99
                  topP: 0.9
                  stopSequences: [END, 42]
                  baseUrl: ${THE_URL}
                  apiKey: ${THE_KEY}
                  timeout: 45
                  extraBody: {enable_thinking: false, top_k: 5, tag: "5"}
                """)
        )
        assert agent("Capital?") == "Paris"
    wanted = {"model": "qwen3-max", "temperature": 0.7, "max_tokens": 99, "top_p": 0.9, "stop": ["END", "42"]}
    assert server.requests[0].items() >= {**wanted, "enable_thinking": False, "top_k": 5, "tag": "5"}.items()
    assert server.headers[0]["Authorization"] == "Bearer key-12345"
    assert agent.model.timeout == 45
    assert "key-12345" not in dump_term(agent)


def test_an_unset_variable_is_named_when_the_agent_runs():
    agent = from_config(simple(model={"name": "m", "baseUrl": "${NO_SUCH_URL}"}))
    with pytest.raises(ConfigError, match="NO_SUCH_URL is not set"):
        agent("hello")


def test_temperature_is_sent_only_when_set(fz, model):
    model.add("ok")
    from_config(simple())("hello")
    assert (model.requests[0].sampling.temperature, model.requests[0].sampling.max_tokens) == (None, 1024)


@pytest.mark.parametrize(
    ("section", "override", "name"),
    [
        ({"provider": "openai"}, None, "openai/gpt-6-luna"),
        ({"provider": "DashScope"}, None, "dashscope/qwen-max"),
        ({"provider": "openai", "name": "openai/o3"}, None, "openai/o3"),
        ({"provider": "groq", "name": "llama", "baseUrl": "http://a.invalid"}, None, "compatible/llama"),
        ("claude-x", None, "anthropic/claude-x"),
        ({"provider": "ollama", "name": "a"}, "qwen2", "ollama/qwen2"),
        ({"provider": "ollama", "name": "a"}, "openai/o3", "openai/o3"),
        ({"provider": "dashscope", "name": "qwen-max"}, "gpt-4o", "openai/gpt-4o"),
        ({"provider": "dashscope"}, "deepseek-r1", "dashscope/deepseek-r1"),
        ({"provider": "dashscope"}, "kimi-k2", "dashscope/kimi-k2"),
        ({"provider": "openai", "baseUrl": "http://a.invalid"}, "claude-x", "openai/claude-x"),
    ],
)
def test_which_model_is_chosen(section, override, name):
    agent = from_config(simple(model=section), model=override)
    assert functionz.default_library().host.model(agent.model).name == name


@pytest.mark.parametrize("section", [{"provider": "dashscope"}, {"name": "qwen-max"}])
def test_another_providers_model_gets_none_of_this_ones_settings(section):
    section = {**section, "apiKey": "${KEY}", "extraBody": {"enable_thinking": False}}
    chain = {"type": "chain", "model": section, "chain": {"steps": [{"prompt": "a", "model": "gpt-4o"}]}}
    for agent in (from_config(simple(model=section), model="gpt-4o"), from_config(chain).body.steps[0]):
        assert agent.model in ("gpt-4o", "openai/gpt-4o")
    assert from_config(simple(model=section), model="qwen-plus").model.api_key == "${KEY}"


def test_the_steps_of_compiling_can_be_taken_one_by_one(fz, model):
    assert [found.rule for found in functionz.validate_schema(simple(model={"temperature": 3}))] == ["S009"]
    with pytest.raises(functionz.SchemaError, match="S003"):
        functionz.validate_schema({"type": "simple"})
    model.add("hello")
    assert functionz.build_agent(simple(), {"temperature": 0.5})("x", ctx := functionz.Context()) == "hello"
    assert model.requests[0].sampling.temperature == 0.5
    assert {type(entry) for entry in ctx.trace} == {functionz.TraceEntry}


def test_an_inner_agent_inherits_the_model_but_not_another_providers_key():
    outer = {"provider": "openai", "name": "o3", "apiKey": "${KEY}", "temperature": 0.1, "maxTokens": 7}
    steps = [{"prompt": "a", "model": {"temperature": 0.8}}, {"prompt": "b", "model": {"provider": "ollama"}}]
    warm, other = from_config({"type": "chain", "model": outer, "chain": {"steps": steps}}).body.steps
    assert (warm.model.name, warm.model.api_key, warm.temperature, warm.max_tokens) == (
        "openai/o3",
        "${KEY}",
        0.8,
        7,
    )
    assert (other.model, other.temperature) == ("ollama/", 0.1)


def test_the_types_nest(fz, model, write):
    model.default = lambda request: "deep" if "Pick" in request.messages[0]["content"] else echo(request)
    agent = from_config(
        write("""
            type: chain
            model: {temperature: 0.3}
            chain:
              steps:
                - prompt: first
                - type: router
                  router:
                    classifier: {prompt: Pick deep or flat.}
                    routes:
                      flat: {systemPrompt: flat}
                      deep:
                        type: parallel
                        parallel:
                          merge: concat
                          agents:
                            - {type: react, systemPrompt: left}
                            - {type: simple, systemPrompt: right}
            """)
    )
    assert agent("x") == "left(first(x))\n\nright(first(x))"
    assert {request.sampling.temperature for request in model.requests} == {0.3}
    assert load_term(dump_term(agent)) == agent


def test_agents_nest_to_the_limit_and_no_further(fz, model):
    def nested(depth):
        return (
            simple()
            if depth == 1
            else {"type": "chain", "name": "n", "chain": {"steps": [nested(depth - 1)]}}
        )

    model.add("ok")
    assert load_term(dump_term(from_config(nested(16))))("x") == "ok"
    with pytest.raises(SchemaError, match="more than 16 deep"):
        from_config(nested(17))


def test_a_router_is_told_labels_that_its_prompt_leaves_out_and_falls_back(fz, model):
    routes = {"code": {"prompt": "coder"}, "not_code": {"prompt": "writer"}}
    router = {"classifier": {"prompt": "Classify."}, "routes": routes, "default": {"prompt": "rest"}}
    agent = from_config({"type": "router", "router": router})
    model.add("not_code", echo, "no idea", echo)
    assert [agent("a"), agent("b")] == ["writer(a)", "rest(b)"]
    assert model.requests[0].messages[0]["content"].endswith("code, not_code")


@pytest.mark.parametrize(
    ("merge", "result"),
    [
        ({}, ("a(x)", "b(x)")),
        ({"merge": "concat"}, "a(x)\n\nb(x)"),
        ({"merge": "custom", "mergePrompt": "weigh"}, "weigh(## pro\na(x)\n\n## agent_1\nb(x))"),
    ],
)
def test_parallel_results_are_merged(fz, model, merge, result):
    model.default = echo
    agents = [{"name": "pro", "prompt": "a"}, {"prompt": "b"}]
    assert from_config({"type": "parallel", "parallel": {"agents": agents, **merge}})("x") == result


def test_a_step_may_be_a_record_or_an_injected_function(fz, model):
    fz.add_function("shout", code="def shout(text: str):\n    return text.upper()")
    model.default = echo
    config = {"type": "chain", "chain": {"steps": ["shout", {"prompt": "p"}, {"use": "size"}]}}
    assert from_config(config, tools={"size": len})("ab") == len("p(AB)")


KERNEL = """
    type: kernel
    systemPrompt: Be brief.
    model: {temperature: 0.2}
    kernel:
      entry: act
      nodes:
        check: {kind: verify, agent: {prompt: Right?}, edges: {retry: act, done: }}
        act: {prompt: Do it., tools: read, maxIter: 2, edges: {ok: check}}
    """


def test_a_kernel_walks_its_graph(fz, model, write):
    model.add(ToolCall("read", {"path": "a.txt"}), "draft", "No, too short.", "final", "Yes.")
    assert from_config(write(KERNEL), tools={"read": lambda path: "text"})("task") == "final"
    first = model.requests[0]
    assert (first.messages[0]["content"], first.sampling.temperature) == ("Be brief.\n\nDo it.", 0.2)
    assert model.requests[1].messages[-1]["content"] == "text"


@pytest.mark.parametrize(
    ("setting", "path", "error"),
    [
        ("permission: readonly\n      readers: [other]", "a.txt", "permission denied"),
        ("workspace: inner", "../a.txt", "permission denied"),
        ("permission: full", "../a.txt", "node_not_converged"),
    ],
)
def test_a_kernel_keeps_to_its_permission_and_bounds(fz, model, write, setting, path, error):
    model.default = ToolCall("read", {"path": path})
    agent = from_config(
        write(KERNEL.replace("entry:", f"{setting}\n      entry:")), tools={"read": lambda path: ""}
    )
    with pytest.raises(functionz.FunctionzError, match=error):
        agent("task")


def test_a_kernel_stops_at_its_step_bound(fz, model, write):
    model.default = "No."
    agent = from_config(write(KERNEL.replace("entry:", "maxSteps: 3\n      entry:")), tools={"read": len})
    with pytest.raises(functionz.FunctionzError, match="max_steps_exceeded"):
        agent("task")
    assert len(model.requests) == 3


VALIDATOR = "len(x) > 10 and 'error' not in x.lower()"


def test_a_guard_retries_until_the_validator_passes(fz, model):
    model.add("short", "An ERROR came up", "a long, clean answer")
    assert from_config(simple(guard={"validator": VALIDATOR, "retry": 2}))("x") == "a long, clean answer"


def test_the_three_fallbacks(fz, model):
    model.default = "short"
    assert from_config(simple(guard={"validator": VALIDATOR, "fallback": "last"}))("x") == "short"
    assert from_config(simple(guard={"validator": VALIDATOR, "fallback": "empty"}))("x") == ""
    with pytest.raises(Rejected, match="len"):
        from_config(simple(guard={"validator": VALIDATOR}))("x")


def test_a_long_result_is_retried_and_then_cut(fz, model):
    model.default = "abcdefgh"
    assert from_config(simple(guard={"maxOutputLength": 5, "retry": 1}))("x") == "abcde"
    assert len(model.requests) == 2


def test_a_validator_is_restricted_and_bounded(fz, model):
    with pytest.raises(SchemaError, match="S010"):
        from_config(simple(guard={"validator": "open('x')"}))
    model.add("ok")
    with pytest.raises(functionz.SandboxViolation):
        from_config(simple(guard={"validator": "10 ** 10 ** 8"}))("x")


def test_overrides(fz):
    other = functionz.ScriptedModel(default=ToolCall("noop", {}))
    config = {
        "type": "react",
        "systemPrompt": "a",
        "model": {"temperature": 1},
        "mcp": {"localTools": "noop"},
    }
    agent = from_config(
        config,
        model=other,
        temperature=0,
        max_steps=2,
        tools={"noop": lambda: 1},
        memory_store={"user": "Alice"},
    )
    with pytest.raises(functionz.ModelError, match="after 2 steps"):
        agent("x")
    assert other.requests[0].sampling.temperature == 0
    assert "user: Alice" in other.requests[0].messages[0]["content"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"max_step": 3}, "Did you mean max_steps"),
        ({"max_steps": 0}, "above 0"),
        ({"temperature": "hot"}, "0 to 2"),
    ],
)
def test_a_wrong_override_is_refused(override, message):
    with pytest.raises(ConfigError, match=message):
        from_config(simple(), **override)


def test_what_has_no_effect_is_warned_of():
    with pytest.warns(ConfigWarning) as caught:
        from_config(simple(modle={"name": "x"}), tools={"spare": len})
    assert "Did you mean model?" in str(caught[0].message)
    assert "offers no tool spare" in str(caught[1].message)


def test_an_unknown_tool_fails_at_compile_time_with_near_matches(fz, write):
    fz.add_function("word_count", code="def word_count(text):\n    return len(text.split())")
    path = write("type: react\nsystemPrompt: a\nmcp:\n  localTools:\n    - terminate\n    - wordcount\n")
    with pytest.raises(ConfigError, match=r"agent.yml:6: .*'wordcount'.*Did you mean word_count"):
        from_config(path)


def test_a_server_must_be_defined_unless_its_tools_are_injected(fz, model):
    config = {"type": "react", "systemPrompt": "a", "mcp": {"onlineTool": {"maths": ["add"]}}}
    with pytest.raises(ConfigError, match="MCP server maths is not defined"):
        from_config(config)
    model.add(ToolCall("add", {"a": 1, "b": 2}), echo)
    assert from_config(config, tools={"add": lambda a, b: a + b})("x") == "a(3)"


def test_an_agent_runs_in_the_library_that_it_was_compiled_for(tmp_path):
    with functionz.Functionz(tmp_path / "other.db") as other:
        other.add_function("twice", code="def twice(text):\n    return text * 2")
        assert from_config({"type": "chain", "chain": {"steps": ["twice"]}}, library=other)("a") == "aa"


def test_name_and_description_show_in_the_trace_and_the_signature(fz, model):
    model.add("ok")
    agent = from_config(simple(agentId="id", name="Shown", description="Helps.", guard={"validator": "True"}))
    agent("x", ctx := Context())
    assert (ctx.trace[0].name, agent.signature().description) == ("Shown", "Helps.")


def test_describe_shows_the_constructs_outermost_first_and_needs_no_tools():
    config = {
        "agentId": "coder",
        "type": "react",
        "systemPrompt": "Write code.",
        "model": {"provider": "dashscope", "name": "qwen3-max", "temperature": 0.7},
        "mcp": {"onlineTool": {"web": ["search"]}, "localTools": ["absent", "terminate"]},
        "memory": {"enabled": True, "strategy": "sqlite", "ttl": 7200},
        "guard": {"validator": "len(x) > 0", "highRiskConfirmation": True},
    }
    assert describe_config(config, max_steps=20).splitlines() == [
        "coder = Memory(sqlite, size=20, ttl=7200)",
        "  Guard(len(x) > 0, retry=0, fallback=error)",
        "    ToolGateway(critical=deny, high=ask)",
        "      Loop(think >> act >> observe, max_steps=20, mode=auto)",
        '        think = Lam(coder, "Write code.", model=dashscope/qwen3-max, temperature=0.7)',
        "        tool Tool(search)",
        "        tool Ref(absent)",
        "        tool terminate = λx.x",
    ]


def test_every_example_lints_clean_stores_and_runs(cli, model):
    assert cli("add", EXAMPLES / "tools.py").code == 0
    assert cli("lint", EXAMPLES).code == 0
    model.default = "Yes, that is a fine answer."
    for kind in ("simple", "react", "chain", "router", "parallel", "kernel"):
        model.add(*{"react": [ToolCall("multiply", {"a": 2, "b": 3})], "router": ["shop"]}.get(kind, []))
        name = from_config(EXAMPLES / f"{kind}.yml").name
        assert cli("add", EXAMPLES / f"{kind}.yml").code == 0
        assert cli("run", name, "Can I return a lamp?").out == "Yes, that is a fine answer.\n"
    assert any("within 45 days" in request.messages[0]["content"] for request in model.requests)
