import pytest

from functionz.registry.search.words import spaced, words


@pytest.mark.parametrize("name", ["parseHTTPDate", "parse_http_date", "Parse-Http.Date", "_parse_HTTP_date"])
def test_an_identifier_reads_as_a_phrase_in_any_style(name):
    assert spaced(name) == "parse http date"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Sorting the lists", "sort_list"),
        ("café", "cafe\u0301"),
        ("café", "CAFE"),
        ("ＣＳＶ", "csv"),
        ("shorten URLs", "shortenUrl"),
        ("sha256", "SHA-256"),
    ],
)
def test_forms_of_the_same_words_give_the_same_terms(one, other):
    assert words(one) == words(other) != []


def test_unspaced_text_gives_characters_and_pairs():
    assert words("快速排序") == ["快", "速", "排", "序", "快速", "速排", "排序"]


def test_latin_words_inside_chinese_are_words():
    assert {"csv", "文件"} <= set(words("读取CSV文件。"))


def test_vowel_signs_do_not_split_a_word():
    assert words("किताब") == ["किताब"]


def test_stop_words_and_symbols_are_no_terms():
    assert words('what is "the" * (of) 的 \ud800 \0') == []
