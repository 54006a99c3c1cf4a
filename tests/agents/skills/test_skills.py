import pytest

from functionz import Context, Functionz, Lam, Skill, SkillAgent, SkillPack, SkillRegistry, skill
from functionz.core.errors import NotAdmitted, NotFound


@skill(tags=["text"], examples=[("a b", 2), "How long is this essay?"])
def count_words(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())


@skill("to-fahrenheit", "Convert a temperature from Celsius.", tags=["units"])
def fahrenheit(celsius: float) -> float:
    return celsius * 9 / 5 + 32


@skill
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


translate = Skill(
    "translate", Lam("translate", "Into French."), "Translate a text to French.", ["text"], [("cat", "chat")]
)


@pytest.fixture
def registry(fz):
    registry = SkillRegistry()
    for item in (count_words, fahrenheit, add, translate):
        registry.register(item)
    return registry


def test_a_skill_is_a_term_before_it_is_stored(fz):
    assert (count_words >> fahrenheit)("one two three four five") == 41
    assert (add.name, add.description, len(SkillRegistry())) == ("add", "Add two numbers.", 0)


def test_skills_come_back_whole_and_run(registry, model):
    found = registry.get("count_words")
    assert (found.description, found.tags, found.examples) == (
        count_words.description,
        ("text",),
        count_words.examples,
    )
    model.add("le chat noir")
    assert (registry["translate"] >> found)("the black cat") == 3
    assert (registry["add"]((1, 2)), registry["to-fahrenheit"](100)) == (3, 212)
    assert registry.get("missing") is None
    with pytest.raises(NotFound, match="Did you mean count_words"):
        registry["count_word"]


def test_skills_persist_across_processes(registry, python):
    done = python("-c", "import functionz; print(functionz.SkillRegistry().search('words')[0]('a b c'))")
    assert (done.out, done.err) == ("3\n", "")


def test_search_ranks_and_filters_by_tag(registry):
    def names(*arguments, **options):
        return [found.name for found in registry.search(*arguments, **options)]

    assert names("translate this text") == ["translate", "count_words"]
    assert names("convert text", tags=["units"]) == ["to-fahrenheit"]
    assert (
        sorted(names(k=9))
        == sorted(item.name for item in registry)
        == ["add", "count_words", "to-fahrenheit", "translate"]
    )
    assert sorted(names(tags=["text"])) == ["count_words", "translate"]


def test_a_change_is_a_new_version_and_running_the_script_again_keeps_a_rollback(fz, registry):
    assert registry.register(registry["count_words"]).version == registry.register(count_words).version == 1
    formal = Skill("translate", Lam("translate", "Into formal French."))
    assert registry.register(formal).version == 2
    assert registry["translate@1"].term.prompt == "Into French."
    fz.host.registry.activate("translate", 1)
    assert registry.register(formal).version == 1


def test_a_pack_is_stored_whole_or_not_at_all(fz):
    registry = SkillRegistry(fz)
    with pytest.raises(NotAdmitted):
        registry.register_pack(SkillPack("basics", [add, Skill("size", len, examples=[("ab", 3)])]))
    assert len(registry) == 0
    registry.register_pack(SkillPack("basics").add(add, fahrenheit))
    assert {found.name for found in registry.search(tags=["basics"])} == {"add", "to-fahrenheit"}


def test_a_skill_runs_in_its_own_library(fz):
    with Functionz(":memory:") as other:
        registry = SkillRegistry(other)
        stored = registry.register(fahrenheit)
        assert stored(0) == stored(0, Context(fz)) == SkillAgent(lambda x: stored.name, registry)(0) == 32


def test_an_agent_discovers_a_skill_and_runs_it(registry, model):
    model.add("`count_words`.")
    assert SkillAgent(Lam("pick", "Pick."), registry)("count these four words") == 4
    assert "- count_words: Count the words in a text." in model.requests[0].messages[0]["content"]


def test_an_agent_reads_typed_arguments_from_the_request_and_can_be_stored(fz, registry, model):
    fz.save_term("assistant", SkillAgent(registry=registry))
    model.add("add", {"a": 2, "b": 40})
    assert fz.execute_function("assistant", "What is 2 plus 40?") == 42
    assert "assistant:" not in model.requests[0].messages[0]["content"]


def test_an_agent_keeps_to_its_tags_and_falls_back(registry):
    assert SkillAgent(lambda x: "add", registry, str.upper, tags=["text"])("add it") == "ADD IT"
    with pytest.raises(NotFound, match="No skill fits"):
        SkillAgent(lambda x: "none", registry)("bake a cake")


def test_an_agent_builds_a_skill_when_none_fits_and_finds_it_next_time(fz, model):
    code = "```python\ndef backwards(word: str):\n    return word[::-1]\n\nbackwards('stressed')\n```"

    def reply(request):
        instructions, text = request.messages[0]["content"], request.messages[-1]["content"]
        if instructions.startswith("Give the arguments"):
            return {"word": text.split()[1]}
        return "backwards" if instructions.startswith("Which of these skills") else code

    model.default = reply
    agent = SkillAgent(build=True)
    assert agent("Spell stressed backwards") == "desserts"
    model.requests.clear()
    assert (agent("Spell live backwards"), len(model.requests)) == ("evil", 2)
