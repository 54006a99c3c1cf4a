"""A teammate finishes the same build at the worst moment."""

import pytest

from functionz import Functionz, ScriptedModel
from tests.builder.replies import GOOD, REQUEST, own

pytestmark = pytest.mark.databases("sqlite", "postgres")


def after_a_teammate(reply, code=GOOD):
    def answer(_):
        with Functionz(model=ScriptedModel(code)) as teammate:
            teammate.ask(REQUEST, effort="quick")
        return reply

    return answer


def test_while_ours_is_being_written(fz, model):
    model.add(after_a_teammate(GOOD))
    assert fz.ask(REQUEST, effort="quick").outcome == "reused"
    assert own(fz) == ["celsius_to_fahrenheit"]


@pytest.mark.parametrize(("theirs", "outcome", "functions"), [("32", "reused", 1), ("30", "built", 2)])
def test_theirs_is_taken_only_if_it_passes_our_examples(fz, model, theirs, outcome, functions):
    model.add(after_a_teammate(GOOD, GOOD.replace("+ 32", f"+ {theirs}")))
    answer = fz.ask(REQUEST, examples="100 => 212", effort="quick")
    assert (answer.value, answer.outcome, len(own(fz))) == (99.5, outcome, functions)
