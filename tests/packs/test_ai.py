import numpy as np
import pytest

from functionz.core.errors import ConfigError, InputError, ModelError
from functionz.core.messages import ToolCall
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import code_draft
from functionz.registry.search.index import SearchIndex

AREA = 'def area(radius: float):\n    """The area of a circle."""\n    return 3 * radius**2'
HELLO = [{"role": "user", "message": "How large is it?"}]


def test_stored_code_asks_the_librarys_model(fz, model):
    fz.add_function("shout", code="def shout(text):\n    return gpt_call(text).upper()")
    model.add("hello")
    assert fz.execute_function("shout", "Say $hello") == "HELLO"
    assert model.requests[0].messages == [{"role": "user", "content": "Say $hello"}]


def test_missing_descriptions_are_written_without_a_new_version(fz, model):
    fz.add_function("area", code=AREA)
    fz.add_function("double", code="def double(x):\n    return x * 2")
    model.add(" Doubles\na number. ", "A circle's area.")
    assert fz.execute_function("generate_missing_descriptions") == ["double"]
    [record] = fz.host.registry.versions("double")
    assert record.description == "Doubles a number."
    assert fz.execute_function("description_writer", AREA) == "A circle's area."


def test_choosing_shows_the_model_a_few_matches_however_many_there_are(fz, model):
    codes = {f"area_{n}": AREA.replace("def area", f"def area_{n}") for n in range(60)}
    save_drafts(fz, [code_draft(fz.host.registry, name, code) for name, code in codes.items()])
    [best] = fz.execute_function("find_similar_function", "area of a circle", top_n=1)
    model.add({"choice": "invented"}, {"choice": best})
    chosen = fz.execute_function("choose_function", "area of a circle")
    assert (chosen["choice"], len(chosen["functions"])) == (best, 8)
    assert model.requests[0].messages[0]["content"].count("area_") == 8


def test_with_no_match_the_model_is_not_asked(fz):
    assert fz.execute_function("choose_function", "zzyzx") == {"functions": [], "choice": None}


def test_a_chat_calls_the_named_functions(fz, model):
    fz.add_function("area", code=AREA)
    model.add(ToolCall("area", {"radius": 2}), lambda request: f"It is {request.messages[-1]['content']}.")
    assert fz.execute_function("chat_with_functions", HELLO, "area, shift_date") == "It is 12."
    assert [tool.name for tool in model.requests[0].tools] == ["area", "shift_date"]


def test_a_chat_lends_its_caller_no_rights(model, holding, tmp_path):
    model.add(
        ToolCall("write_file", {"path": "x", "content": ""}), lambda request: request.messages[-1]["content"]
    )
    assert "denied" in holding("call:chat_with_functions")("chat_with_functions", HELLO, ["write_file"])
    assert not (tmp_path / "x").exists()


def test_a_chat_that_never_answers_ends(fz, model):
    model.default = ToolCall("split_words", {"text": "again"})
    with pytest.raises(ModelError, match="still calling tools"):
        fz.execute_function("chat_with_functions", HELLO, ["split_words"])


@pytest.mark.parametrize("history", [[], "hi", ["hi"], [{"role": "robot", "message": "hi"}]])
def test_a_bad_history_is_explained(fz, history):
    with pytest.raises(InputError, match="message"):
        fz.execute_function("chat_with_functions", history, [])


def test_an_embedding_comes_from_the_model_that_search_uses(fz):
    class Lengths:
        def passages(self, texts):
            return np.array([[len(text), 0] for text in texts], dtype=np.float32)

    with pytest.raises(ConfigError, match="FUNCTIONZ_EMBEDDER"):
        fz.execute_function("embed_input", "abc")
    fz.host.index = SearchIndex(fz.host.database, fz.host.settings, embedder=Lengths())
    assert fz.execute_function("embed_input", "abc") == [3.0, 0.0]
