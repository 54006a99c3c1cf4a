import random
from dataclasses import replace

import pytest

from functionz import Conflict, Denied, Evidence, FunctionError, InputError, NotAdmitted, NotFound
from functionz.core.records import Origin, Provenance
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import code_draft, revised_draft

GENERATED = Provenance(Origin.GENERATED, "a model")


def generate(fz, name, code, **options):
    return save_drafts(fz, [code_draft(fz.host.registry, name, code, provenance=GENERATED, **options)])[0]


def returning(value):
    return f"def f(): return {value}"


def test_rollback_pinning_and_diff(fz):
    for value in (1, 2, 3):
        fz.add_function("f", code=returning(value))
    fz.add_function("pinned", code="def pinned(): return f()", dependencies=["f@1"])
    fz.add_function("follows", code="def follows(): return f()")
    fz.activate_function_version("f", 2)
    assert (fz.f(), fz.execute_function("f@3"), fz.pinned(), fz.follows()) == (2, 3, 1, 2)
    assert [log["version"] for log in fz.get_logs("f")] == [2, 3, 1, 2]
    assert fz.diff_function("f").endswith("-def f(): return 1\n+def f(): return 2")
    assert fz.diff_function("f", 3, 3) == ""


@pytest.mark.parametrize("version", [0, 9, -1, None, "x", 10**30])
def test_activating_a_missing_version_changes_nothing(fz, version):
    fz.add_function("f", code=returning(1))
    with pytest.raises((NotFound, InputError)):
        fz.activate_function_version("f", version)
    assert fz.get_function("f")["version"] == 1


def test_a_script_run_again_does_not_undo_a_rollback_even_if_its_version_now_fails(fz):
    def script():
        @fz.register_function()
        def f():
            return 2

    fz.add_function("f", code=returning(1))
    script()
    fz.activate_function_version("f", 1)
    fz.update_function("f", examples=[((), 1)])
    script()
    assert (fz.f(), len(fz.get_function_versions("f"))) == (1, 2)


def test_archiving_keeps_history_and_protects_callers(fz):
    fz.add_function("f", code=returning(1))
    fz.add_function("caller", code="def caller(): return f()")
    with pytest.raises(Conflict, match="caller"):
        fz.archive_function("f")
    fz.archive_function("f", force=True)
    with pytest.raises(NotFound, match="functionz restore f"):
        fz.caller()
    fz.restore_function("f")
    assert fz.caller() == 1


def test_recursion_direct_and_mutual(fz):
    fz.add_function("fact", code="def fact(n): return n * fact(n - 1) if n else 1")
    fz.add_function("even", code="def even(n): return n == 0 or odd(n - 1)")
    fz.add_function("odd", code="def odd(n): return n != 0 and even(n - 1)")
    assert (fz.fact(200) > 10**374, fz.even(6), fz.even(5)) == (True, True, False)
    assert [record.name for record in fz.host.registry.dependents("even")] == ["odd"]


def test_a_version_that_breaks_an_indirect_dependent_is_refused_unless_forced(fz):
    fz.add_function("f", code=returning(1))
    fz.add_function("middle", code="def middle(): return f()")
    top = fz.add_function("top", code="def top(n): return n + middle()", examples=[(1, 2)])
    assert top.evidence is Evidence.CONFIRMED
    with pytest.raises(NotAdmitted, match=r"top\(1\) gave 6, but should give 2"):
        fz.update_function("f", code=returning(5))
    assert len(fz.get_function_versions("f")) == 1
    assert fz.update_function("f", code=returning("2 - 1")).version == 2
    assert fz.update_function("f", code=returning(5), force=True).version == 3
    assert fz.update_function("f", code=returning(6)).version == 4, "top was already failing"
    assert fz.get_logs() == [], "trials are not calls"


def test_a_users_example_binds_later_versions_until_restated(fz):
    fz.add_function("f", code=returning(1), examples=[((), 1)])
    with pytest.raises(NotAdmitted):
        fz.update_function("f", code=returning(2))
    assert fz.update_function("f", code=returning(2), examples=[((), 2)]).evidence is Evidence.CONFIRMED
    assert fz.update_function("f", code=returning(3), force=True).evidence is Evidence.UNTESTED


def test_a_models_example_cannot_overrule_a_users(fz):
    generate(fz, "f", returning(1), examples=[((), 1)])
    draft = code_draft(fz.host.registry, "f", returning(2), examples=[((), 2)], provenance=GENERATED)
    with pytest.raises(NotAdmitted):
        save_drafts(fz, [replace(draft, examples=(replace(draft.examples[0], binding=False),))])


def test_a_stale_parent_is_refused(fz):
    fz.add_function("f", code=returning(1))
    draft = revised_draft(fz.host.registry, "f", returning(2), parent=1)
    fz.update_function("f", code=returning(3))
    with pytest.raises(Conflict, match="now at version 2"):
        save_drafts(fz, [draft])


def test_generated_code_replaces_neither_a_builtin_nor_a_users_function(fz):
    fz.add_function("f", code=returning(1))
    for name in ("f", "gpt_call"):
        with pytest.raises(Conflict, match="cannot replace"):
            generate(fz, name, f"def {name}(): return 0")
    fz.add_function("gpt_call", code="def gpt_call(prompt): return 'mine'")
    assert (fz.gpt_call("x"), fz.host.registry.get("builtin.gpt_call").builtin) == ("mine", True)


def test_an_approval_belongs_to_one_version(fz, tmp_path):
    fz.add_function("f", code=returning(1), policy={"timeout": 99})
    fz.grant_function("f", f"read:{tmp_path}", {"timeout": 99, "network": True})
    second = fz.update_function("f", code=returning(2))
    assert (bool(second.granted), second.policy.network) == (False, False)
    assert second.policy.timeout == 99
    assert fz.activate_function_version("f", 1).granted


def test_an_edit_does_not_approve_what_was_only_requested(fz, tmp_path):
    generate(fz, "f", "def f(): return api_key", grants={"read": tmp_path})
    edited = fz.update_function("f", code="def f(): return api_key * 2")
    assert (len(list(edited.definition.wanted)), list(edited.granted)) == (2, [])


def test_generated_code_cannot_borrow_access_even_through_a_plain_wrapper(fz):
    fz.add_key("api_key", "very-secret")
    fz.add_function("holder", code="def holder(): return len(api_key)")
    fz.add_function("wrapper", code="def wrapper(): return holder()")
    generate(fz, "direct", "def direct(): return holder()")
    generate(fz, "indirect", "def indirect(): return wrapper()")
    for name in ("direct", "indirect"):
        with pytest.raises(Denied, match=f"functionz grant {name} call:holder"):
            fz.execute_function(name)
    fz.grant_function("indirect", "call:wrapper")
    assert fz.indirect() == fz.wrapper() == 11


def test_a_failure_is_logged_with_its_type_output_and_line(fz):
    fz.add_function("f", code="def f(x):\n    print('trying')\n    return 1 / x")
    with pytest.raises(ZeroDivisionError) as raised:
        fz.f(0)
    assert isinstance(raised.value, FunctionError) and "return 1 / x" in raised.value.traceback
    (call,) = fz.host.runs.calls("f")
    assert (call.event["output"], fz.get_logs()[0]["log_type"]) == ("trying\n", "error")


@pytest.mark.parametrize("seed", range(4))
def test_any_history_matches_a_simple_model(fz, seed):
    chance, registry = random.Random(seed), fz.host.registry
    bodies, active, archived, declared = [], 0, False, None
    for _ in range(40):
        step, code = (
            chance.choice(["save", "save", "script", "activate", "archive"]),
            returning(chance.randrange(7)),
        )
        if step in ("save", "script"):
            registry.save([replace(code_draft(registry, "f", code), declared=step == "script")])
            bodies += [] if code in bodies else [code]
            if step == "save" or declared != code:
                active, archived = bodies.index(code) + 1, False
            declared = code if step == "script" else declared
        elif not bodies:
            continue
        elif step == "activate":
            registry.activate("f", active := chance.randint(1, len(bodies)))
        else:
            registry.set_archived("f", archived := not archived)
        stored = [(item.version, item.definition.body, item.active) for item in registry.versions("f")]
        assert stored == [(number, body, number == active) for number, body in enumerate(bodies, 1)]
        assert getattr(registry.find("f"), "version", None) == (None if archived else active)


def test_a_caller_that_pins_a_version_stands_in_the_way_of_archiving(fz):
    fz.add_function("base_rate", code="def base_rate(): return 2")
    fz.add_function("baseXrate", code="def baseXrate(): return 3")
    fz.add_function("price", code="def price(): return base_rate()", dependencies=["base_rate@1"])
    fz.add_function("other", code="def other(): return baseXrate()", dependencies=["baseXrate@1"])
    with pytest.raises(Conflict, match=r"called by price\."):
        fz.archive_function("base_rate")
