from concurrent.futures import ThreadPoolExecutor

import pytest

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.storage.wordings import Wording, WordingStore

NESTED = {"rows": {"type": "array", "items": {"properties": {"postcode": {}}}}}


@pytest.mark.parametrize(
    ("query", "record"),
    [
        ("zebra", {"name": "countZebras"}),
        ("compressing", {"description": "Compresses a file"}),
        ("radius", {"parameters": {"radius": {"type": "number"}}}),
        ("latitude", {"parameters": {"y": {"description": "The latitude"}}}),
        ("kelvin", {"parameters": {"unit": {"enum": ["kelvin", None]}}}),
        ("postcode", {"parameters": NESTED}),
        ("anything", {"parameters": {"anything": True, "odd": {"items": [], "enum": 3}}}),
        ("finance", {"tags": ("finance",)}),
        ("marathon", {"request": "How long is a marathon?"}),
        ("快速排序", {"description": "对列表进行快速排序并返回结果"}),
        ("fahr", {"description": "Gives Fahrenheit"}),
    ],
)
def test_every_part_of_a_record_is_searched(stocked, query, record):
    stocked.add(**(record := {"name": "wanted", **record}))
    assert stocked.find(stocked.index(), query) == [record["name"]]


def test_chinese_phrases_beat_scattered_characters(shelf):
    shelf.add("scattered", "按速度排列快递的序号")
    shelf.add("quicksort", "用快速排序算法整理一个很长的列表")
    assert shelf.find(shelf.index(), "快速排序") == ["quicksort", "scattered"]


def test_a_solved_request_is_found_until_it_is_forgotten(stocked):
    index, store = stocked.index(), WordingStore(stocked.database)
    assert stocked.find(index, "snow") == []
    store.keep(wording := Wording("key", "shape", "forecast", "Will it snow in Oslo?", None))
    assert stocked.find(index, "snow") == ["forecast"]
    store.forget(wording)
    assert stocked.find(index, "snow") == []


def test_opposite_conversions_are_told_apart(shelf):
    shelf.add("km_to_miles", "Convert a distance")
    shelf.add("miles_to_km", "Convert a distance")
    assert shelf.find(shelf.index(), "convert 5 miles to km", 1) == ["miles_to_km"]
    assert shelf.find(shelf.index(), "convert 5 km to miles", 1) == ["km_to_miles"]


def test_an_exact_name_comes_first(shelf):
    shelf.add("sort_again", "sort sort sort")
    shelf.add("Sort", "sort sort")
    shelf.add("sort", "puts the items of a long list in rising order", builtin=True)
    shelf.add("do", "a name that is a stop word")
    assert shelf.find(shelf.index(), "sort") == ["builtin.sort", "Sort", "sort_again"]
    assert shelf.find(shelf.index(), "do") == ["do"]


def test_a_users_record_wins_a_near_tie_with_a_builtin(shelf):
    shelf.add("a1", "make a slug", builtin=True)
    shelf.add("b2", "make a slug quickly")
    assert shelf.find(shelf.index(), "make slug") == ["b2", "builtin.a1"]


def test_a_builtin_is_hidden_for_as_long_as_it_is_shadowed(shelf):
    index = shelf.index()
    shelf.add("slugify", "make a slug", builtin=True)
    assert shelf.find(index, "slugify") == ["builtin.slugify"]
    shelf.add("slugify", "my own")
    assert shelf.find(index, "slugify") == shelf.find(shelf.index(), "slugify") == ["slugify"]
    shelf.archive("slugify")
    assert shelf.find(index, "slugify") == ["builtin.slugify"]


def test_filters_apply_before_the_cut(shelf):
    for number in range(60):
        shelf.add(f"report{number}", "report report", tags=("common",))
    shelf.add("last", "only mentions a report among many other words", tags=("common", "rare"))
    index = shelf.index()
    assert shelf.find(index, "report", 1, tags=["common", "rare"]) == ["last"]
    assert shelf.find(index, "report", 1, where=lambda entry: entry.name == "last") == ["last"]
    assert shelf.find(index, "", tags="rare") == ["last"]
    assert len(set(shelf.find(index, "report", 1000))) == 61


def test_an_index_that_followed_changes_scores_as_a_new_one_does(stocked):
    index = stocked.index()
    for change in (
        lambda: stocked.add("rent", "send a van"),
        lambda: stocked.archive("bill"),
        lambda: stocked.add("post", "send a letter, send a parcel"),
        lambda: stocked.archive("bill", False),
        lambda: stocked.archive("post"),
    ):
        change()
        assert index.search("send automobile") == stocked.index().search("send automobile") != []


def test_another_process_s_function_is_found(fz, python):
    assert fz.search("zeppelin") == []
    code = "def fly():\n    'Steers a zeppelin.'\n    return 1"
    done = python("-c", f"import functionz; functionz.Functionz().add_function('fly', code={code!r})")
    assert done.code == 0, done.err
    assert [(hit.name, hit.similarity) for hit in fz.search("zeppelin")] == [("fly", None)]


def test_threads_find_what_they_just_saved(shelf, embedder):
    index = shelf.index(embedder=embedder)

    def save_and_find(number):
        shelf.add(name := f"car{number}", "car")
        return shelf.find(index, "automobile", where=lambda entry: entry.name == name)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(save_and_find, range(30))) == [[f"car{number}"] for number in range(30)]


@pytest.mark.parametrize(
    "query",
    ["", "  \n", '"*', "'; DROP TABLE records; --", "\ud800\0", pytest.param("x" * 100_000, id="long")],
)
def test_odd_queries_find_nothing(stocked, embedder, query):
    assert stocked.find(stocked.index(embedder=embedder), query) == []
    assert stocked.notices == []


def test_an_empty_library_finds_nothing(shelf, embedder):
    assert shelf.find(shelf.index(), "car") == shelf.find(shelf.index(embedder=embedder), "car") == []


def test_bad_arguments_are_refused(shelf):
    with pytest.raises(InputError, match="must be text"):
        shelf.index().search(None)
    with pytest.raises(InputError, match="zero or above"):
        shelf.index().search("car", -1)
    with pytest.raises(TooLarge):
        shelf.index().search("x" * (limits.REQUEST_CHARS + 1))
