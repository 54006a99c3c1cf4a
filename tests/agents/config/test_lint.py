import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings, strategies as st

from functionz import ConfigError, describe_config, from_config, lint
from functionz.agents.config.findings import LEVELS
from functionz.agents.config.linting import lint_text
from functionz.agents.config.schema import json_schema

SIMPLE = "type: simple\nsystemPrompt: a\n"
REACT = "type: react\nsystemPrompt: a\n"
ROUTER = "type: router\nrouter:\n"

# The rule is expected on the line that is marked `# <`.
OURS = [
    ("S001", "systemPrompt: a # <"),
    ("S002", "systemPrompt: a\ntype: reakt # <"),
    ("S003", "type: react # <"),
    ("S003", "type: chain\nchain:\n  steps:\n    - prompt: a\n    - name: b # <"),
    ("S004", REACT + "react:\n  maxSteps: -1 # <"),
    ("S005", "type: chain\nchain:\n  steps: [] # <"),
    ("S006", ROUTER + "  routes: {} # <"),
    ("S007", "type: router\nrouter: # <\n  routes: {a: b}"),
    ("S007", ROUTER + "  classifier: {} # <"),
    ("S008", "type: parallel\nparallel:\n  agents: [a] # <"),
    ("S009", SIMPLE + "model:\n  temperature: 2.5 # <"),
    ("S010", SIMPLE + "model:\n  topP: 0 # <"),
    ("S010", SIMPLE + "model:\n  provider: opnai # <"),
    ("S010", SIMPLE + "model:\n  baseUrl: localhost:8000 # <"),
    ("S010", SIMPLE + "guard:\n  validator: len(x # <"),
    ("S010", "type: kernel\nkernel:\n  nodes:\n    act:\n      prompt: a\n      edges: {ok: nowhere} # <"),
    ("S011", SIMPLE + "memory:\n  enabled: true\n  tll: 5 # <"),
    ("S012", SIMPLE + "rag: # <\n  enabled: true"),
    ("S013", SIMPLE + "react: {maxSteps: 3} # <"),
    ("S013", SIMPLE + "memory: {strategy: sqlite} # <"),
    ("S014", SIMPLE + "model:\n  apiKey: abc # <"),
    ("S010", SIMPLE + "outputSchema:\n  properties:\n    a: {type: text} # <"),
    ("S010", SIMPLE + "outputSchema: # <\n  total: number"),
    ("S015", REACT + "mcp: {localTools: [pay]}\nguard:\n  requireApproval:\n    - pay\n    - pya # <"),
    ("L001", "type: simple\nsystemPrompt: '  ' # <"),
    ("L002", "type: simple # <\nsystemPrompt: a"),
    ("L003", REACT + "react:\n  maxSteps: 0 # <"),
    ("L004a", REACT + "mcp:\n  localTools: [a] # <"),
    ("L004b", REACT + "react: {maxSteps: 3}\nmcp:\n  localTools: [a] # <"),
    ("L005", ROUTER + "  routes: # <"),
    ("L006", "type: chain # <"),
    ("L007", SIMPLE + "model:\n  temperature: 1.6 # <"),
    ("L008", SIMPLE + "memory:\n  enabled: true\n  ttl: 0 # <"),
    ("L009", SIMPLE + "memory:\n  enabled: true\n  size: 0 # <"),
    ("L010", REACT + "react:\n  maxSteps: 51 # <"),
    ("L011", REACT + "mcp:\n  localTools: [terminate] # <"),
    ("L012", SIMPLE + "guard:\n  retry: 6 # <"),
    ("L013", "type: router\nrouter: # <\n  routes: {a: b}"),
    ("L014", SIMPLE + "model:\n  temperature: 0 # <"),
    ("L015", SIMPLE + "memory: {enabled: true} # <"),
    ("L016", SIMPLE + "rag: {enabled: true, source: docs} # <"),
    ("L017", REACT + "react: # <\n  verbose: true"),
    ("L018", REACT + "react:\n  maxSteps: 101 # <"),
    ("L021", "type: kernel\nkernel:\n  nodes: # <\n    act: {prompt: a, edges: {ok: act}}"),
    ("L022", REACT + "mcp:\n  localTools: [terminate] # <"),
    ("L023", ROUTER + "  routes:\n    a: b\n    c: # <"),
    ("L024", "type: chain\nchain:\n  steps:\n    - {name: f, prompt: a}\n    - {name: f, prompt: b} # <"),
    ("L025", SIMPLE + "guard: # <\n  validator: len(x) > 1"),
    ("L026", REACT + "mcp:\n  onlineTool:\n    web: [search] # <"),
]

CREW = "writer:\n  role: Writer\n  goal: Write\n  backstory: Writes\n"
TEAM = "provider: autogen_agentchat.teams.Swarm\ncomponent_type: team\nconfig:\n"
MEMBER = "  participants:\n    - config:\n        name: a\n"
DIFY = (
    "kind: app\napp: {mode: workflow}\nworkflow:\n  graph:\n    edges: [{source: s, target: n}]\n    nodes:\n"
)
NODE = DIFY + "    - id: n\n      data:\n"
FOREIGN = [
    ("CrewAI", "L001", "writer:\n  role: '' # <\n  goal:\n  backstory:"),
    ("CrewAI", "L001", "task:\n  description: # <\n  expected_output: b"),
    ("CrewAI", "L003", CREW + "  max_iter: 0 # <"),
    ("CrewAI", "L004c", "agents:\n  - {role: a, goal: b, backstory: c} # <\ntasks: []"),
    ("CrewAI", "L020", CREW + "  allow_delegation: True # <"),
    ("AutoGen", "L002", "component_type: agent # <\nagent_type: AssistantAgent\nname: a"),
    ("AutoGen", "L004d", "llm_config: {}\nmax_consecutive_auto_reply: 5 # <"),
    ("AutoGen", "L007", "llm_config:\n  temperature: 1.9 # <"),
    ("AutoGen", "L019", "llm_config: {}\nis_termination_msg: TERMINATE # <"),
    ("AutoGen", "L020", TEAM + "  max_turns: 3\n" + MEMBER + "        handoffs: [user, ghost] # <"),
    ("AutoGen", "L021", "# a team\n" + TEAM.replace("Swarm", "Swarm # <") + MEMBER),
    ("AutoGen", "L021", "groupchat_config:\n  agents: [{name: a}, {name: b}] # <"),
    (
        "Dify",
        "L001",
        NODE + "        type: llm # <\n        model: {name: m}\n        prompt_template: [{text: ''}]",
    ),
    ("Dify", "L002", NODE + "        type: llm # <\n        prompt_template: {text: a}"),
    ("Dify", "L005", NODE + "        type: question-classifier # <\n        model: {name: m}"),
    ("Dify", "L013", NODE + "        type: if-else # <"),
    (
        "Dify",
        "L010",
        "app: {mode: agent-chat}\nmodel_config:\n  agent_mode:\n    enabled: true\n    max_iteration: 99 # <",
    ),
    ("LangChain", "L001", "_type: prompt\ninput_variables: []\ntemplate: '' # <"),
    ("LangChain", "L002", "_type: llm_chain # <\nprompt_path: a.yaml"),
    ("LangChain", "L004c", "_type: zero-shot-react-description # <\nallowed_tools: [Search]"),
    ("LangChain", "L018", "llm: {}\ntools: [a]\nmax_iterations: null # <"),
]


def marked(text):
    return text[: text.index("# <")].count("\n") + 1


@pytest.mark.parametrize(("rule", "text"), OURS, ids=[rule for rule, _ in OURS])
def test_a_rule_gives_its_line_and_a_fix(rule, text):
    [found] = [found for found in lint_text(text, "a.yml") if found.rule == rule]
    assert (found.file, found.line) == ("a.yml", marked(text))
    assert found.level == ("WARN" if rule == "L002" else LEVELS[rule])
    assert found.fix


@pytest.mark.parametrize(("framework", "rule", "text"), FOREIGN, ids=[" ".join(case[:2]) for case in FOREIGN])
def test_another_frameworks_file_gets_the_rules_that_fit_it(framework, rule, text):
    first, *rest = lint_text(text)
    assert (first.rule, first.message) == ("L000", f"The framework is {framework}.")
    assert [(found.line, found.level) for found in rest if found.rule == rule] == [
        (marked(text), LEVELS[rule])
    ]
    assert not [found for found in rest if found.rule.startswith("S")]


def test_a_route_that_can_only_reply_is_bounded():
    text = ROUTER + "  classifier: {prompt: a}\n  routes:\n    code: {type: react, systemPrompt: a}"
    assert [found.rule for found in lint_text(text) if found.level == "ERROR" or "L004" in found.rule] == [
        "L004b"
    ]


def test_every_rule_has_a_test_and_is_in_the_manual():
    assert {"L000", "S000", *(case[0] for case in OURS), *(case[1] for case in FOREIGN)} == set(LEVELS)
    manual = (Path(__file__).parents[3] / "docs" / "lint.md").read_text("utf-8")
    assert [rule for rule in LEVELS if f"| {rule} |" not in manual] == []


@pytest.mark.parametrize(
    ("framework", "text"),
    [
        ("CrewAI", CREW + "  role: twice\n  llm: !ENV MODEL\n"),
        ("CrewAI", "research:\n  description: Find {topic}\n  expected_output: A list\n  agent: writer\n"),
        ("AutoGen", '[{"model": "gpt-4", "api_key": "x"}]'),
        ("AutoGen", TEAM.replace("Swarm", "MagenticOneGroupChat") + MEMBER),
        ("AutoGen", "type: userproxy\nconfig: {llm_config: false, max_consecutive_auto_reply: 0}"),
        ("Dify", NODE + "        type: llm\n        model: {name: ''}\n        memory: {window: {}}"),
        ("Dify", "app: {mode: chat}\nmodel_config: {model: {name: m}, pre_prompt: ''}"),
        ("LangChain", "_type: few_shot\nexample_prompt: {_type: prompt, template_path: a.txt}"),
        (
            "LangChain",
            '{"lc": 1, "type": "constructor", "id": ["langchain", "PromptTemplate"], "kwargs": {}}',
        ),
        ("LangChain", '{"dependencies": ["."], "graphs": {"agent": "./a.py:graph"}}'),
    ],
)
def test_a_working_file_of_another_framework_has_no_error_and_is_not_compiled(write, framework, text):
    found = lint(write(text))
    assert framework in found[0].message
    assert [one for one in found if one.level == "ERROR"] == []
    with pytest.raises(ConfigError, match=f"is a {framework} file"):
        from_config("agent.yml")


def test_a_sound_config_at_the_thresholds_has_nothing_to_say():
    more = "model: {name: m, temperature: 1.5}\nreact: {maxSteps: 50}\nmcp: {localTools: [a, terminate]}\n"
    assert [found.rule for found in lint_text(REACT + more + "guard: {validator: x, retry: 5}")] == ["L000"]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("system_prompt: a", "Did you mean systemPrompt?"),
        ("react: {max_steps: 3}", "Did you mean maxSteps?"),
        ("mcp: {policy: {mood: auto}}", "Did you mean mode?"),
        ("temperature: 1", "temperature belongs under `model`."),
        ("memory: {strategy: sqllite}", "Did you mean sqlite?"),
    ],
)
def test_a_misspelling_gets_the_nearest_real_word(text, fix):
    assert [found.fix for found in lint_text(REACT + text) if found.rule in ("S010", "S011")] == [fix]


def test_a_wrong_value_is_reported_once_and_hides_no_other_fault():
    found = lint_text("type: chain\nchain:\n  steps:\n    - [a]\n    - prompt: [b]\n    - name: c\n")
    assert [(one.rule, one.line) for one in found if one.rule[0] == "S"] == [
        ("S010", 4),
        ("S010", 5),
        ("S003", 6),
    ]


def test_a_secret_is_not_repeated_in_a_finding():
    found = lint_text(SIMPLE + "memory: {enabled: true, strategy: redis, url: 'redis://:hunter2@a.invalid'}")
    assert "S014" in [one.rule for one in found]
    assert "hunter2" not in str(found)


KEYS = sorted({key for part in json_schema()["$defs"].values() for key in part["properties"]})
KEYS += ["role", "goal", "llm_config", "participants", "component_type", "config", "workflow", "_type", "act"]
WORDS = st.sampled_from(
    [None, "", "a", 0, -1, 3, True, "simple", "react", "chain", "router", "parallel", "kernel", "llm"]
)
DATA = st.recursive(
    WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


@settings(
    max_examples=150, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(kind=WORDS, section=DATA, more=st.dictionaries(st.sampled_from(KEYS), DATA, max_size=4))
def test_no_shape_of_data_gets_a_traceback(kind, section, more):
    config = {"type": kind, "prompt": "a", str(kind): section, **more}
    assert lint(config)[0].rule == "L000"
    try:
        describe_config(config)
    except ConfigError as error:
        assert error.hint


def test_the_command_prints_json_and_fails_on_an_error(cli, write):
    write(SIMPLE, "good.yml")
    write("type: simple\n", "deep/bad.yaml")
    done = cli("lint", "good.yml", "deep", "absent.yml", "--json")
    errors = [
        (one["rule"], one["file"], one["line"]) for one in json.loads(done.out) if one["level"] == "ERROR"
    ]
    assert done.code == 1
    assert errors == [("S003", "deep/bad.yaml", 1), ("L001", "deep/bad.yaml", 1), ("S000", "absent.yml", 1)]


def test_the_command_passes_a_warning_unless_it_is_strict(cli, write):
    done = cli("lint", "-q", write(SIMPLE))
    assert (done.code, done.err) == (0, "1 file, 0 errors, 1 warning\n")
    assert done.out.startswith("agent.yml:1: WARN L002 No model")
    assert cli("lint", "--strict", "agent.yml").code == 1
    assert cli("lint").code == 2


def test_lint_opens_no_library_and_evaluates_no_validator(python, write, tmp_path):
    write(SIMPLE + "guard: {validator: 1 / 0, auditLog: audit.jsonl}")
    assert python("-m", "functionz", "lint", "agent.yml", "--home", "unused").code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["agent.yml"]


def test_the_json_schema_takes_the_examples_and_refuses_mistakes(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("lint", "--schema").out))
    validator.check_schema(validator.schema)
    for example in (Path(__file__).parents[3] / "examples" / "agents").glob("*.yml"):
        validator.validate(yaml.safe_load(example.read_text()))
    assert validator.is_valid({"type": "chain", "model": "gpt-4o", "chain": {"steps": ["slugify"]}})
    for wrong in ({}, {"type": "loop"}, {"type": "react", "react": {"maxStep": 1}}):
        assert not validator.is_valid(wrong)
