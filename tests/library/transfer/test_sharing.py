"""Two libraries and a real git repository."""

import json
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from functionz import Conflict, Functionz, InputError, Lam, NotAdmitted
from functionz.core.packages import Requirements
from functionz.core.records import Example
from functionz.core.term import Args
from functionz.files.observe.observations import SeenInput
from functionz.library.transfer.paths import add_path
from functionz.registry.drafts import code_draft
from functionz.registry.expectations.keeping import expected, keep
from functionz.storage.wordings import Wording
from tests.library.transfer.folders import Colleague, contents, files, git

CODE = """def f(x=0):
    first = 1

    middle = 0

    last = 10
    return first + middle + last + x
"""


@pytest.fixture
def ann(fz):
    fz.add_function("f", code=CODE)
    (colleague := Colleague(fz, "ann")).publish()
    return colleague


@pytest.fixture
def bob(other, ann):
    (colleague := Colleague(other, "bob")).add()
    return colleague


def cross(ann, bob, **options):
    """Both export before either pulls, so git has to merge. Then both add what it made."""
    ann.publish(**options)
    bob.export(**options)
    bob.commit()
    added = bob.catch_up()
    bob.push()
    ann.catch_up()
    assert_settled(ann, bob, **options)
    return added


def assert_settled(ann, bob, **options):
    assert contents(ann.fz) == contents(bob.fz)
    assert ann.export(**options).written == bob.export(**options).written == []
    assert files(ann.folder) == files(bob.folder)


def example(x, result):
    return [({"x": x}, result)]


def test_two_libraries_exchange_edits_through_git_and_end_up_equal(ann, bob, new_database):
    ann.edit("first = 1", "first = 1 + 0")
    bob.edit("last = 10", "last = 5 + 5")
    for number, (who, word) in enumerate(((ann, "ann"), (bob, "bob"))):
        who.fz.update_function("f", tags=[word], triggers=[word], examples=example(number, 11 + number))
        who.fz.host.wordings.keep(Wording(word, "shape", "f", f"{word}'s words", {}))
        who.fz.add_function(word.title(), code=f"def {word.title()}(): return {number}")
    bob.fz.host.registry.describe("f", "Adds things up.")
    cross(ann, bob)

    merged = contents(ann.fz)["f"]
    assert "1 + 0" in ann.code() and "5 + 5" in ann.code() and merged["description"] == "Adds things up."
    assert merged["tags"] == merged["triggers"] == ("ann", "bob")
    assert len(merged["examples"]) == len(merged["wordings"]) == 2
    assert (ann.fz.Bob(), bob.fz.Ann(), len(bob.fz.get_function_versions("f"))) == (1, 0, 4)
    rewritten = git(ann.folder, "log", "--diff-filter=MD", "--name-only", "--format=").stdout.split()
    assert set(rewritten) == {"f/active.py"}
    with Functionz(new_database("sqlite", holding="library")) as newcomer:
        add_path(newcomer, ann.folder)
        assert contents(newcomer) == contents(ann.fz)


def test_an_edit_that_was_not_exported_is_merged_with_the_pulled_one(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.publish()
    bob.edit("last = 10", "last = 20")
    assert (bob.catch_up()["f"].outcome, bob.fz.f()) == ("merged", 22)
    bob.publish()
    assert (ann.catch_up()["f"].outcome, ann.fz.f()) == ("updated", 22)
    assert_settled(ann, bob)


def test_a_local_edit_and_a_stale_folder_are_told_apart_and_neither_rolls_back(ann):
    ann.edit("first = 1", "first = 2")
    for _ in range(2):
        added = ann.add()["f"]
        assert (added.outcome, added.version) == ("kept", 2) and "changed here" in added.notes[0]
    ann.publish()
    git(ann.folder, "checkout", "HEAD~1")
    added = ann.add()["f"]
    assert (added.outcome, added.version) == ("kept", 2) and "stale" in added.notes[0]
    assert ann.add(theirs=("f",))["f"].version == 1


@pytest.mark.parametrize(("choice", "result"), [({"ours": ("f",)}, 13), ({"theirs": ("f",)}, 12)])
def test_overlapping_edits_change_nothing_until_a_side_is_chosen(ann, bob, choice, result):
    ann.edit("first = 1", "first = 2")
    ann.fz.add_function("g", code="def g(): pass")
    ann.publish()
    bob.edit("first = 1", "first = 3")
    before = contents(bob.fz)
    with pytest.raises(Conflict, match="f was changed both") as raised:
        bob.catch_up()
    assert "--ours f" in raised.value.hint and "--theirs f" in raised.value.hint
    with pytest.raises(Conflict, match="has not taken"):
        bob.export()
    assert contents(bob.fz) == before and files(bob.folder) == files(ann.folder)
    bob.add(**choice)
    bob.publish()
    ann.catch_up()
    assert (ann.fz.f(), len(ann.fz.get_function_versions("f"))) == (result, 3)
    assert_settled(ann, bob)


def test_a_conflict_in_git_is_in_the_source_alone_and_its_resolution_is_a_version(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.publish()
    bob.edit("first = 1", "first = 3")
    bob.export()
    bob.commit()
    assert bob.pull() == ["f/active.py"]
    for command in (bob.add, bob.export):
        with pytest.raises(InputError, match=r"active\.py has an unresolved merge conflict at line 2"):
            command()
    (bob.folder / "f/active.py").write_text(CODE.replace("first = 1", "first = 5"))
    bob.commit()
    bob.push()
    assert bob.add()["f"].version == ann.catch_up()["f"].version == 4
    assert ann.fz.f() == 15
    assert_settled(ann, bob)


def test_a_merge_that_fails_the_other_sides_example_is_a_conflict(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.fz.update_function("f", examples=example(0, 12))
    ann.publish()
    bob.edit("last = 10", "last = 20")
    with pytest.raises(Conflict, match="gave 22, but should give 12"):
        bob.catch_up()
    assert bob.fz.f() == 21


def test_what_git_merged_has_to_pass_the_other_sides_example_too(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.fz.update_function("f", examples=example(0, 12))
    ann.publish()
    bob.edit("last = 10", "last = 20")
    bob.export()
    bob.commit()
    with pytest.raises(NotAdmitted, match="gave 22, but should give 12"):
        bob.catch_up()


def test_an_example_that_one_function_drops_still_binds_another(ann, bob):
    ann.fz.update_function("f", examples=example(0, 11), force=True)
    ann.fz.add_function("g", code="def g(x): return 1")
    ann.publish()
    bob.catch_up()
    bob.fz.update_function("g", examples=example(0, 1), force=True)
    ann.fz.host.registry.forget_examples("f", [Args(kwargs={"x": 0})])
    ann.edit("return 1", "return 2", "g")
    ann.publish()
    with pytest.raises(NotAdmitted, match=r"g\(x=0\) gave 2"):
        bob.catch_up()


def test_without_git_two_edits_are_a_conflict(ann, bob, monkeypatch):
    ann.edit("first = 1", "first = 2")
    ann.export()
    bob.edit("last = 10", "last = 20")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Conflict):
        add_path(bob.fz, ann.folder)


def test_a_file_can_be_edited_by_hand_again_and_again(ann, bob):
    for value in (2, 3, 4):
        (ann.folder / "f/active.py").write_text(CODE.replace("first = 1", f"first = {value}"))
        assert (ann.add()["f"].version, ann.export().written) == (value, [])
    ann.publish()
    bob.catch_up()
    bob.edit("first = 4", "first = 5")
    bob.publish()
    assert (ann.catch_up()["f"].outcome, ann.fz.f()) == ("updated", 15)


def test_a_hand_edit_of_what_git_merged_is_simply_newer(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.publish()
    bob.edit("last = 10", "last = 20")
    bob.export()
    bob.commit()
    bob.catch_up()
    bob.push()
    ann.pull()
    (path := ann.folder / "f/active.py").write_text(path.read_text().replace("first = 2", "first = 3"))
    ann.add()
    ann.fz.update_function("f", tags=["new"])
    ann.publish()
    assert (bob.catch_up()["f"].outcome, bob.fz.f()) == ("updated", 23)


def test_archiving_what_was_edited_by_hand_is_exported(ann, bob):
    (ann.folder / "f/active.py").write_text(CODE.replace("first = 1", "first = 2"))
    ann.add()
    ann.fz.archive_function("f")
    ann.publish()
    bob.catch_up()
    assert_settled(ann, bob)


def test_a_hand_edit_that_was_added_outlives_discarding_it_for_a_pull(ann, bob):
    (ann.folder / "f/active.py").write_text(CODE.replace("first = 1", "first = 2"))
    ann.add()
    git(ann.folder, "checkout", ".")
    bob.edit("last = 10", "last = 20")
    bob.publish()
    assert (ann.catch_up()["f"].outcome, ann.fz.f()) == ("merged", 22)


def test_rollbacks_and_removals_travel_and_an_old_folder_does_not_undo_them(ann, bob):
    ann.edit("first = 1", "first = 2")
    ann.fz.update_function("f", tags=["a", "b"], examples=example(0, 12))
    ann.publish()
    bob.catch_up()
    old = shutil.copytree(ann.folder, Path("old"))
    ann.fz.activate_function_version("f", 1)
    ann.fz.host.registry.forget_examples("f", [Args(kwargs={"x": 0})])
    ann.fz.update_function("f", tags=["a"])
    ann.publish()
    assert "loses 1 example, 1 tag" in bob.catch_up()["f"].notes
    add_path(bob.fz, old)
    assert bob.fz.f() == 11
    assert_settled(ann, bob)
    bob.fz.activate_function_version("f", 2)
    bob.publish()
    assert ann.catch_up()["f"].version == 2


def test_archiving_and_restoring_travel_but_an_edit_outweighs_archiving(ann, bob):
    for change, archived in ((ann.fz.archive_function, True), (ann.fz.restore_function, False)):
        change("f")
        ann.publish()
        bob.catch_up()
        assert contents(bob.fz)["f"]["archived"] is archived
    ann.fz.archive_function("f")
    bob.edit("last = 10", "last = 20")
    cross(ann, bob)
    assert ann.fz.f() == 21


def test_what_a_local_function_calls_is_not_archived_unasked(ann, bob):
    ann.fz.archive_function("f")
    ann.publish()
    bob.fz.add_function("caller", code="def caller(): return f()")
    with pytest.raises(Conflict, match="called here by caller"):
        bob.catch_up()
    bob.add(ours=("f",))
    assert bob.fz.caller() == 11


def test_deleting_a_functions_folder_deletes_nothing(ann):
    before = files(ann.folder)
    shutil.rmtree(ann.folder / "f")
    assert "kept here: f" in add_path(ann.fz, ann.folder).notes[0]
    ann.export()
    assert files(ann.folder) == before


def test_two_descriptions_merge_and_the_unused_one_is_shown(ann, bob):
    for who, text in ((ann, "Ann's."), (bob, "Bob's.")):
        who.fz.host.registry.describe("f", text)
    notes = cross(ann, bob)["f"].notes
    (lost,) = {"Ann's.", "Bob's."} - {contents(ann.fz)["f"]["description"]}
    assert f"its description was changed on both sides; not used: {lost}" in notes


def test_two_answers_for_one_example_are_a_conflict(ann, bob):
    for who, result in ((ann, 1), (bob, 2)):
        who.fz.update_function("f", examples=example(0, result), force=True)
    ann.publish()
    with pytest.raises(Conflict, match=r"f\(x=0\) gives 2 here, and 1 in the folder"):
        bob.catch_up()
    bob.add(ours=("f",))
    bob.publish()
    ann.catch_up()
    assert [item.expected for item in ann.fz.host.registry.examples("f")] == [2]


def test_a_wording_that_two_functions_claim_goes_to_the_same_one_on_both_sides(ann, bob):
    bob.fz.add_function("g", code="def g(): pass")
    for who, name in ((ann, "f"), (bob, "g")):
        who.fz.host.wordings.keep(Wording("key", "shape", name, "the same words", {}))
    cross(ann, bob)
    assert [item.ref for item in bob.fz.host.wordings.with_shape("shape")] == ["f"]


def test_a_lock_and_a_declaration_survive_the_other_sides_edit(ann, bob):
    ann.edit("def f", '# /// script\n# dependencies = ["left-pad"]\n# ///\ndef f')
    ann.publish()
    bob.catch_up()
    registry = ann.fz.host.registry
    draft = code_draft(registry, "f", ann.code(), pure=True, grants="host:a.example")
    locked = Requirements(("left-pad",), ("left-pad==1.0 --hash=sha256:00",))
    registry.save([replace(draft, definition=replace(draft.definition, packages=locked))])
    bob.edit("last = 10", "last = 20")
    cross(ann, bob)
    merged = contents(bob.fz)["f"]["definition"]
    assert (merged.packages, merged.pure, merged.needs) == (locked, True, ("host:a.example",))
    assert "last = 20" in merged.body and not bob.fz.host.registry.get("f").granted


def test_expectations_travel_only_with_files_and_then_merge(ann, bob):
    for who in (ann, bob):
        registry = who.fz.host.registry
        keep(registry, registry.get("f"), {"x": [SeenInput("x", f"{who.folder}.csv", rows=3)]})
        assert who.export().written == []
    cross(ann, bob, with_files=True)
    assert {seen.name for seen in expected(ann.fz.host.registry.get("f"))["x"]} == {"ann.csv", "bob.csv"}


def test_a_terms_lines_merge_too(ann, bob):
    def save(who, first, last):
        who.fz.save_term("writer", Lam("writer", f"{first}\nTwo.\nThree.\n{last}"))

    save(ann, "One.", "Four.")
    ann.publish()
    bob.catch_up()
    save(ann, "First.", "Four.")
    save(bob, "One.", "Last.")
    cross(ann, bob)
    assert ann.fz.load_term("writer").prompt == "First.\nTwo.\nThree.\nLast."


def test_a_pin_that_would_mean_other_code_here_is_refused(ann, bob):
    bob.edit("last = 10", "last = 20")
    ann.edit("first = 1", "first = 2")
    ann.fz.add_function("g", code="def g(): return f()", dependencies=["f@2"])
    ann.publish()
    with pytest.raises(NotAdmitted, match="g calls f@2, and the version that it means is f@3 here"):
        bob.catch_up()


@pytest.mark.databases("sqlite", "postgres")
def test_a_dry_run_says_what_the_real_run_does_and_changes_nothing(cli, ann, bob):
    bob.edit("last = 10", "last = 20")
    bob.fz.add_function("g", code="def g(): return h()")
    bob.fz.add_function("h", code="def h(): pass")
    bob.publish()
    ann.edit("first = 1", "first = 2")
    ann.pull()
    Path("two.py").write_text("def a(): return b()\ndef b(): pass\n")
    for command in (("add", "ann"), ("add", "two.py"), ("export", "ann")):
        before = ann.fz.host.database.generation(), files(ann.folder)
        planned = cli(*command, "--dry-run", "--json")
        assert (ann.fz.host.database.generation(), files(ann.folder)) == before
        assert (planned.code, planned.out) == (0, cli(*command, "--json").out)
        assert (ann.fz.host.database.generation(), files(ann.folder)) != before
    assert set(json.loads(planned.out)["written"]) == {
        name for name, data in files(ann.folder).items() if before[1].get(name) != data
    }


def test_a_conflict_is_reported_as_json_and_import_adds_a_folder(cli, ann, bob):
    bob.edit("first = 1", "first = 3")
    bob.export()
    ann.edit("first = 1", "first = 2")
    for command in ("add", "import"):
        done = cli(command, "bob", "--json")
        assert (done.code, json.loads(done.out)["functions"][0]["outcome"]) == (1, "conflict")
    assert "Did you mean" in cli("add", "bob", "--ours", "ff").err
    assert cli("import", "bob", "--force").out.split()[:2] == ["updated", "f@3"]


class Story:
    """Random work by two colleagues. Each writes a counter into lines of their own, so nothing overlaps."""

    def __init__(self, seed, people):
        self.random, self.people = random.Random(seed), people
        self.counters = {(who, name): 0 for who in people for name in "gh"}
        self.tags, self.examples, self.clock = set(), set(), 0
        for name in "gh":
            code = f"def {name}(x):\n    ann = 0\n\n    keep = 0\n\n    bob = 0\n    return x\n"
            people[0].fz.add_function(name, code=code)
        people[0].publish()
        people[1].catch_up()

    def step(self):
        self.clock += 1
        who, name = self.random.choice(self.people), self.random.choice("gh")
        steps = (self.edit, self.edit, self.edit_by_hand, self.tag, self.untag, self.give_example)
        self.random.choice((*steps, self.export, self.export, self.pull, self.pull, self.add))(who, name)
        for (person, function), count in self.counters.items():
            assert f"{person.folder} = {count}\n" in person.code(function)

    def counted(self, who, name, code):
        self.counters[who, name] = self.clock
        return re.sub(rf"{who.folder} = \d+", f"{who.folder} = {self.clock}", code)

    def edit(self, who, name):
        who.fz.update_function(name, code=self.counted(who, name, who.code(name)), force=True)

    def edit_by_hand(self, who, name):
        self.export(who, name)
        path = who.folder / name / "active.py"
        path.write_text(self.counted(who, name, path.read_text()))
        who.add()

    def tag(self, who, name):
        self.tags.add((name, tag := f"t{self.clock}"))
        who.fz.update_function(name, tags=[*who.fz.host.registry.get(name).tags, tag])

    def untag(self, who, name):
        tags = who.fz.host.registry.get(name).tags
        self.tags -= {(name, tag) for tag in tags[:1]}
        who.fz.update_function(name, tags=tags[1:])

    def give_example(self, who, name):
        self.examples.add((name, self.clock))
        registry = who.fz.host.registry
        registry.vouch(name, registry.get(name).evidence, [Example(Args((self.clock,)), self.clock, False)])

    def export(self, who, _):
        try:
            who.export()
        except Conflict:
            who.add()
            who.export()
        assert who.export().written == []

    def pull(self, who, _):
        who.commit()
        assert who.pull() == []
        who.push()

    def add(self, who, _):
        who.add()


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 25), *(pytest.param(seed, 80, marks=pytest.mark.slow) for seed in range(1, 5))]
)
def test_in_any_order_no_edit_is_lost_and_both_sides_converge(ann, bob, seed, steps):
    story = Story(seed, (ann, bob))
    for _ in range(steps):
        story.step()
    for who in (ann, bob, ann):
        story.pull(who, "")
        who.add()
        who.publish()
    bob.catch_up()
    assert_settled(ann, bob)
    end = contents(ann.fz)
    assert all(f"{who.folder} = {n}\n" in ann.code(name) for (who, name), n in story.counters.items())
    assert {(name, tag) for name in "gh" for tag in end[name]["tags"]} == story.tags
    assert {
        (name, it.expected) for name in "gh" for it in ann.fz.host.registry.examples(name)
    } == story.examples
