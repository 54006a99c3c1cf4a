import pytest

from functionz.core import limits
from functionz.core.errors import InputError, NotAdmitted, TooLarge
from functionz.core.records import Import
from functionz.core.source.analysis import analyse, stub


def needs(code, **declared):
    found = analyse("f", code, **declared).definition
    return list(found.dependencies), [item.name for item in found.imports], list(found.secrets)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return helper(x)", (["helper"], [], [])),
        ("return func.helper(x)", (["helper"], [], [])),
        ("return func.execute_function('helper', x)", (["helper"], [], [])),
        ("return func.execute_function(x)", ([], [], [])),
        ("return f(x - 1) + func.f(x)", ([], [], [])),
        ("return math.pi + numpy.e", ([], ["math", "numpy"], [])),
        ("return urllib.parse.quote(x)", ([], ["urllib.parse"], [])),
        ("return 'Bearer ' + token", ([], [], ["token"])),
        ("return api_key.encode()", ([], [], ["api_key"])),
        ("return globals()['a_key'] + globals().get('b_key')", ([], [], ["a_key", "b_key"])),
        ("return datetime.now()", ([], [], [])),
        ("return datetime.timedelta(x)", ([], ["datetime"], [])),
        ("from datetime import date; return date.today(), datetime.now()", ([], [], [])),
        ("import json; return json.dumps(x)", ([], ["json"], [])),
        ("return [y for y in x if (z := y)], z, lambda q: q(x), len(x)", ([], [], [])),
        ("return (lambda func: func.cache_info())(x)", ([], [], [])),
        ("return [func.get('name') for func in x]", ([], [], [])),
        ("global n; n = 1; return n", ([], [], [])),
    ],
)
def test_needs_are_inferred_from_how_names_are_used(body, expected):
    assert needs(f"def f(x):\n    {body}\n") == expected


def test_a_function_named_top_keeps_its_locals():
    assert analyse("top", "def top(xs):\n    n = 1\n    return xs[:n]").definition.secrets == ()


def test_a_record_that_is_passed_rather_than_called_is_a_dependency():
    assert needs("def f(xs): return map(double, xs)", is_record={"double"}.__contains__)[0] == ["double"]


def test_an_optional_import_is_not_required():
    assert (
        needs("try:\n    import absent\nexcept ImportError:\n    absent = None\ndef f(): return absent")[1]
        == []
    )


def test_declarations_add_to_and_overrule_inference():
    found = analyse(
        "f",
        "def f(): return bs4.x, token.strip(), a(), b()",
        dependencies=["a@2", "unused"],
        imports=[{"name": "bs4", "lib": "beautifulsoup4"}, "re"],
        secrets="token",
    ).definition
    assert found.dependencies == ("a@2", "b", "unused")
    assert found.imports == (Import("bs4", "beautifulsoup4"), Import("re"))
    assert found.secrets == ("token",)


@pytest.mark.parametrize("declared", [{"imports": ["not a module"]}, {"dependencies": [3]}, {"secrets": 3}])
def test_a_malformed_declaration_is_refused(declared):
    with pytest.raises(InputError):
        analyse("f", "def f(): pass", **declared)


def test_the_code_is_never_run(tmp_path):
    analyse(
        "f", f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(x: open({str(tmp_path / 'ran')!r}, 'w')): pass"
    )
    assert not list(tmp_path.iterdir())


def test_line_ends_a_bom_and_an_indent_do_not_change_the_hash():
    code = "def f(x):\n    return x\n"
    saved = [
        code,
        "\ufeff" + code.replace("\n", "\r\n"),
        code.replace("\n", "\r"),
        "  def f(x):\n      return x\n",
    ]
    assert len({analyse("f", text).definition.hash for text in saved}) == 1


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def f():\n    return (", "line 2"),
        ("def f(): pass\nreturn 1", "line 2"),
        ("def g(): pass", "It defines g"),
        ("", "def f"),
        ("def f(): pass\x00", "null bytes"),
        ("def f(): return '\ud800'", "not Python source"),
    ],
)
def test_code_that_cannot_be_a_record_is_refused_with_the_reason(code, said):
    with pytest.raises(NotAdmitted, match=said):
        analyse("f", code)


@pytest.mark.parametrize(
    "code", ["#" * (limits.SOURCE_CHARS + 1), "def f(): return " + "1+" * 200_000 + "1"], ids=len
)
def test_oversize_code_is_refused(code):
    with pytest.raises(TooLarge):
        analyse("f", code)


def test_types_that_annotations_use_get_their_import_once():
    first = analyse("f", '"""Doc."""\ndef f(x: Literal["a"], on: Optional[date] = None): return x').definition
    namespace = {}
    exec(first.body, namespace)
    assert (namespace["f"]("a"), namespace["__doc__"], first.secrets) == ("a", "Doc.", ())
    assert analyse("f", first.body).definition == first


def test_a_stub_keeps_annotations_and_the_first_line_of_the_docstring():
    code = 'def f(a: list[int], *, b=2) -> float:\n    """Mean.\n\n    More."""\n    return 1'
    assert stub("f", code) == 'def f(a: list[int], *, b=2) -> float:\n    """Mean."""'
