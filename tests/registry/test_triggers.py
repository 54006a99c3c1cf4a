from functionz.core import limits


def names(fz):
    return [log["function_name"] for log in fz.get_logs()]


def test_triggers_cascade_with_the_result_and_skip_the_chain(fz):
    fz.add_function("a", code="def a(n=1): return n + 1", triggers=["c"])
    fz.add_function("b", code="def b(n): return n * 10", triggers=["a", "b"])
    fz.add_function("c", code="def c(): return 'no parameter'")
    fz.add_trigger("c", "b")
    assert fz.a() == 2
    a, b, c = fz.get_logs()
    assert (b["output"], c["output"]) == (20, "no parameter")
    assert [log["triggered_by_log_id"] for log in (a, b, c)] == [None, a["id"], b["id"]]


def test_a_triggers_failure_is_logged_and_does_not_reach_the_caller(fz):
    fz.add_function("a", code="def a(x): return 1 / x")
    fz.add_function("bad", code="def bad(): raise ValueError('no')", triggers=["a"])
    fz.add_function("good", code="def good(): pass", triggers=["a"])
    fz.add_function("after_bad", code="def after_bad(): pass", triggers=["bad"])
    assert fz.a(1) == 1
    assert [(log["function_name"], log["log_type"]) for log in fz.get_logs()[1:]] == [
        ("bad", "error"),
        ("good", "success"),
    ]


def test_a_nested_call_fires_triggers_and_a_trial_or_an_archived_listener_does_not(fz):
    fz.add_function("listener", code="def listener(): pass", triggers=["inner"])
    fz.add_function("inner", code="def inner(): return 1", examples=[((), 1)])
    fz.add_function("outer", code="def outer(): return inner()")
    fz.outer()
    fz.archive_function("listener")
    fz.inner()
    assert names(fz) == ["outer", "inner", "listener", "inner"]


def test_functions_that_all_trigger_each_other_are_stopped(fz, monkeypatch):
    monkeypatch.setattr(limits, "TRIGGERED_CALLS", 10)
    group = [f"f{n}" for n in range(6)]
    for name in group:
        fz.add_function(name, code=f"def {name}(): pass", triggers=group)
    fz.f0()
    assert len(names(fz)) == 11
    assert [event.kind for event in fz.host.runs.events(fz.get_logs()[0]["run_id"])].count("notice") == 1


def test_a_real_change_fires_function_added_or_updated_once(fz):
    fz.add_function("watch", code="def watch(name): return name", triggers=["function_added_or_updated"])
    for code in ("def f(): return 1", "def f(): return 1", "def f(): return 2"):
        fz.add_function("f", code=code)
    fz.add_new_function("g", "def g(): pass")
    assert [log["output"] for log in fz.get_logs("watch")] == ["f", "f", "g"]
