"""Configs as people save them: the same agent, or the line and the cause."""

import json
from pathlib import Path

import pytest
import yaml

from functionz import ConfigError, InputError, TooLarge, from_config, lint

PROMPT = "你是助手。 Keep {braces}, $dollars, ${NOT_A_SETTING} and 100%.\n  Second line: #1 😀\n"
CLEAN = """\
type: react
systemPrompt: |
  你是助手。 Keep {braces}, $dollars, ${NOT_A_SETTING} and 100%.
    Second line: #1 😀
model:
  temperature: 0.5
react:
  maxSteps: 4
  verbose: false
"""
DATA = yaml.safe_load(CLEAN)
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "markers": f"---\n{CLEAN}...\n---\n".encode(),
    "tab after a colon": CLEAN.replace("type: ", "type:\t").encode(),
    "numbers in quotes": CLEAN.replace("0.5", '"0.5"').replace(": 4", ": '4'").encode(),
    "other spellings": CLEAN.replace("false", "No").replace("type: react", "type: ReAct").encode(),
    "empty sections": f"{CLEAN}memory:\nguard: ~\n".encode(),
    "anchors": (
        "x-base: &base {temperature: 0.5}\n" + CLEAN.replace("temperature: 0.5", "<<: *base")
    ).encode(),
    "json": json.dumps(DATA).encode(),
    "json with tabs": json.dumps(DATA, indent="\t", ensure_ascii=False).encode("utf-8-sig"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_gives_the_same_agent_however_it_was_saved(how):
    Path("saved.yml").write_bytes(SAVED[how])
    agent = from_config("saved.yml")
    assert agent == from_config(DATA)
    assert (agent.prompt, agent.max_steps, agent.sampling.temperature) == (PROMPT, 4, 0.5)


def test_the_prompt_reaches_the_model_untouched(fz, model, write):
    model.add("ok")
    from_config(write(CLEAN))("hello")
    assert model.requests[0].messages[0] == {"role": "system", "content": PROMPT}


def test_a_chinese_file_is_read_under_an_ascii_locale(python, write, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    write(CLEAN)
    code = "from functionz.agents.config.document import *; print(ascii(read_document('agent.yml').text))"
    assert python("-c", code).out.strip() == ascii(CLEAN)


@pytest.mark.parametrize("label", ["on", "no", "null", "1.10", "007"])
def test_a_route_label_stays_as_it_was_written(fz, model, write, label):
    agent = from_config(
        write(f"""
            type: router
            router:
              classifier: {{prompt: Choose.}}
              routes:
                {label}: {{systemPrompt: 1.50}}
                yes: {{systemPrompt: other}}
            """)
    )
    model.add(label, "ok")
    agent("hello")
    assert model.requests[1].messages[0]["content"] == "1.50"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("# only a note\n", 1, "empty"),
        ("just words\n", 1, "one value"),
        ("- type: simple\n", 1, "a list"),
        ("type: simple\nmodel:\n\tname: x\n", 3, "tab"),
        ("type: simple\nmodel:\n\u00a0\u00a0name: x\nsystemPrompt: a\n", 3, "no-break"),
        ("type: simple\nsystemPrompt：你好\nname: x\n", 2, "full-width"),
        ("type:\u00a0simple\nsystemPrompt: a\n", 1, "no-break"),
        ('{"type": "simple", "\\ud83d": 1}', 1, "half of an escaped"),
        (f"type: react\nprompt: a\nreact: {{maxSteps: {10**12}}}", 3, "cannot be"),
        ("```yaml\ntype: simple\n```\n", 1, "Markdown fence"),
        ("type: simple\nsystemPrompt: a\nsystemPrompt: b\n", 3, "twice, here and on line 2"),
        ('{"type": "simple",\n"systemPrompt": "a",\n"type": "react"}', 3, "twice"),
        ('{"type": "simple",\n"name": "a"\n"x": 1}', 3, "not valid"),
        ('type: simple\nsystemPrompt: "open\nname: x\n', 2, "not valid"),
        ("type: simple\nsystemPrompt: Note: this\n", 2, "mapping values"),
        ("type: simple\nsystemPrompt: a\x07\n", 2, "control character"),
        ("type: simple\nsystemPrompt: *missing\n", 2, "alias"),
        ("type: chain\nchain: &me\n  steps: [*me]\n", 3, "alias"),
        ("type: simple\nsystemPrompt: a\n---\ntype: react\n", 4, "second document"),
        ("type: simple\nsystemPrompt: {{topic}}\n", 2, "list or a mapping"),
        ("type: simple\nsystemPrompt: a\nname: !!python/name:os.getcwd x\n", 3, "tag !!python"),
        ("type: simple\nsystemPrompt: a\nmodel:\n  temperature: 0,7\n", 4, "cannot be '0,7'"),
        ("type: simple\nsystemPrompt: a\nmodel:\n  temperature: .nan\n", 4, "cannot be"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_line_and_the_cause(text, line, cause):
    Path("bad.yml").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match=f"bad.yml:{line}: .*{cause}"):
        from_config("bad.yml")
    assert any(
        found.level == "ERROR" and found.line == line and cause in found.message for found in lint("bad.yml")
    )


BOMB = "a0: &a0 [x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (BOMB, "100,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]", "4,194,304 characters"),
        ("a: " + "[" * 100_000, "100 levels"),
        ("[" * 200 + "]" * 200, "100 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)), "100 levels"),
        ("#" * 5_000_000, "4,194,304"),
    ],
    ids=["aliases", "long aliases", "brackets", "json", "deep aliases", "size"],
)
def test_a_file_past_a_limit_is_refused(write, text, limit):
    with pytest.raises(TooLarge, match=limit):
        from_config(write(text))
    assert [found.rule for found in lint("agent.yml")] == ["S000"]


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"Cannot read absent\.yml"):
        from_config("absent.yml")
