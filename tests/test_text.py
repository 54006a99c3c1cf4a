import pytest

from functionz.errors import InputError
from functionz.text import read_text

SAVED_BY_WINDOWS = [
    ("gbk", "你是一个编程助手，能够帮助用户解决问题。"),
    ("gbk", "姓名,年龄\n张三,30\n李四,41\n"),
    ("gbk", "产品,数量,单价\n苹果,3,4.5\n香蕉,6,2\n"),
    ("gbk", "type: simple\nsystemPrompt: 你是天气助手\n"),
    ("cp950", "姓名,年齡\n張三,30\n李四,41\n"),
    ("cp932", "地域,売上\n東京,100\n大阪,200\n"),
    ("cp932", "item,n\nアイス,1\nケーキ,2\nスープ,3\n"),
    ("cp949", "지역,매출\n서울,100\n부산,200\n"),
    ("cp1251", "Имя;Возраст\nИван;30\nОльга;41\n"),
    ("cp1252", "café"),
    ("cp1252", "Größe;Maße\n1;2\n"),
    ("cp1252", "situação,informação\n1,2\n"),
    ("cp1252", "item;price\n“tea”;3 €\ncafé – large;£4\n"),
]


@pytest.mark.parametrize(("encoding", "text"), SAVED_BY_WINDOWS)
@pytest.mark.parametrize(("before", "copies"), [(0, 1), (300_000, 1), (0, 50_000)])
def test_a_legacy_encoding_is_recognised_in_little_text_and_in_much(tmp_path, encoding, text, before, copies):
    whole = "a,1\n" * before + text * copies
    (tmp_path / "a.txt").write_bytes(whole.encode(encoding))
    read = read_text(tmp_path / "a.txt")
    assert (read[-len(text) :], len(read)) == (text, len(whole))


def test_utf8_that_was_cut_short_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("city\n北京\n上海".encode()[:-2])
    with pytest.raises(InputError, match=r"a\.csv ends in the middle of a character"):
        read_text(tmp_path / "a.csv")
