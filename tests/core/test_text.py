import pytest

from functionz.core.errors import InputError
from functionz.core.text import decode, read_text

SAVED_BY_WINDOWS = [
    ("gbk", "你是一个编程助手，能够帮助用户解决问题。"),
    ("gbk", "姓名,年龄\n张三,30\n李四,41\n"),
    ("gbk", "产品,数量,单价\n苹果,3,4.5\n香蕉,6,2\n"),
    ("gbk", "type: simple\nsystemPrompt: 你是天气助手\n"),
    ("cp950", "姓名,年齡\n張三,30\n李四,41\n"),
    ("cp932", "地域,売上\n東京,100\n大阪,200\n"),
    ("cp949", "지역,매출\n서울,100\n부산,200\n"),
    ("cp1251", "Имя;Возраст\nИван;30\nОльга;41\n"),
    ("cp1252", "café"),
    ("cp1252", "Größe;Maße\n1;2\n"),
    ("cp1252", "situação,informação\n1,2\n"),
    ("cp1250", "name,n\nDvořák,1\n"),
    ("cp1250", "imię,miasto\nPaweł,Łódź\n"),
    ("cp1253", "όνομα,πόλη\nΝίκος,Αθήνα\n"),
]


@pytest.mark.parametrize(("encoding", "text"), SAVED_BY_WINDOWS)
@pytest.mark.parametrize(("before", "copies"), [(0, 1), (300_000, 1), (0, 50_000)])
def test_a_legacy_encoding_is_recognised_in_little_text_and_in_much(tmp_path, encoding, text, before, copies):
    whole = "a,1\n" * before + text * copies
    (tmp_path / "a.txt").write_bytes(whole.encode(encoding))
    read = read_text(tmp_path / "a.txt")
    assert (read[-len(text) :], len(read)) == (text, len(whole))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "item;price\n“tea”;3 €\ncafé – large;£4\n"),  # detected as Windows-1250, where £ is Ł
        (
            "cp932",
            "item,n\nアイス,1\nケーキ,2\nスープ,3\n" * 50_000,
        ),  # and this as Thai, though one copy is not
        ("mac_roman", "José,Zürich\n"),
    ],
    ids=["pounds", "katakana", "mac"],
)
def test_a_file_that_detection_misreads_is_read_in_the_encoding_that_is_named(encoding, text):
    assert decode(text.encode(encoding), "a.csv", encoding) == text


@pytest.mark.parametrize("name", ["klingon", "base64", "a\x00"])
def test_an_unknown_encoding_is_named(name):
    with pytest.raises(InputError, match=r"There is no text encoding .* such as utf-8"):
        decode(b"tea", "a.csv", name)


def test_an_encoding_that_does_not_fit_is_named():
    with pytest.raises(InputError, match=r"a\.csv is not text in ascii"):
        decode("café".encode(), "a.csv", "ascii")


def test_valid_utf8_loads_no_detector(python):
    code = (
        "import sys, functionz.core.text as t; print(t.decode('né'.encode(), ''), 'chardet' in sys.modules)"
    )
    assert python("-X", "utf8", "-c", code).out.split() == ["né", "False"]


def test_utf8_that_was_cut_short_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("city\n北京\n上海".encode()[:-2])
    with pytest.raises(InputError, match=r"a\.csv ends in the middle of a character"):
        read_text(tmp_path / "a.csv")
