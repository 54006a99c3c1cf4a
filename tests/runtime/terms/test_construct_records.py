import pytest

from functionz import Context, Decision, Denied, InputError, Lam, Verdict

CODE = {
    "succ": "def succ(n):\n    return n + 1\n",
    "double": "def double(n):\n    return n * 2\n",
    "big": "def big(n):\n    return n > 20\n",
    "pick": "def pick(n):\n    return 'double'\n",
}


@pytest.fixture
def run(fz, model):
    for name, code in CODE.items():
        fz.add_function(name, code=code)
    fz.save_term("ask", Lam("ask", "Answer."))
    model.default = lambda request: request.messages[0]["content"]
    return fz.execute_function


def test_each_construct_runs_over_the_names_of_records(run):
    assert run("Compose", 3, ["succ", "double"]) == run("Tool", 4, "double") == run("Identity", 8) == 8
    assert (run("If", 3, "big", "succ", "double"), run("Loop", 3, "double", "big")) == (6, 24)
    assert run("Route", 3, "pick", {"double": "succ"}) == run("Handoff", 2, "pick", ["succ", "double"]) == 4
    assert run("Pair", 3, "succ", "double") == run("Par", 3, ["succ", "double"]) == (4, 6)
    assert run("AsyncPar", 3, ["succ", "double"], max_workers=1) == run("Map", [2, 3], "double") == (4, 6)
    assert (run("Fst", (4, 6)), run("Snd", (4, 6)), run("Guard", 11, "double", "big")) == (4, 6, 22)
    assert sorted(run("Channel", 3, ["succ", "double"], "succ")) == [5, 7]


def test_so_do_those_that_ask_a_model(run, model):
    assert run("Lam", "x", "Echo.") == "Echo."
    assert "Input: 1\nOutput: 2" in run("Dataset", 5, [[1, 2]])
    assert "city: Oslo" in run("Memory", "x", "ask", {"city": "Oslo"})
    assert "double: 6" in run("SharedMemory", 3, ["double", "ask"])["ask"]
    assert run("GroupChat", "x", ["ask"], max_rounds=2) == "Answer."
    assert run("Kernel", "x", [{"id": "a", "kind": "act", "prompt": "Act."}]) == "Act."
    with pytest.raises(InputError, match="nodes cannot be read"):
        run("Kernel", "x", [{"id": "a"}])
    model.add("succ")
    assert run("SkillAgent", 1) == 2


def test_list_and_search_show_them(fz, cli):
    assert "GroupChat" in cli("list", "--builtin").out
    assert fz.search("chain functions into a pipeline")[0].name == "Compose"


def test_what_they_call_passes_the_gate(fz, run):
    ctx = Context(fz).narrowed(lambda call: Decision(Verdict.DENY, "no") if call.name == "double" else None)
    with pytest.raises(Denied, match="double"):
        fz.host.resolve("Compose")({"input": 1, "steps": ["succ", "double"]}, ctx)
