"""The other ways to read a file, as data."""

import pytest

from functionz.core.errors import InputError
from functionz.files.options import with_options
from functionz.files.profiles import profile
from functionz.files.remarks import Offer
from functionz.tables import read_table


@pytest.mark.parametrize(
    ("content", "choice", "first"),
    [
        (b"day,n\n01/02/2026,1\n", "dayfirst=false", "2026-01-02"),
        (b"n;x\n1.234;a\n", "decimal=comma", 1234),
        (b"date,n\n45306,1\n", "serial_dates=true", "2024-01-15"),
        (b"n,x\ntbd,a\n1,b\n2,c\n", "missing=tbd", None),
        (b"2025,2026\n1,2\n3,4\n5,6\n", None, None),
        (b"10,20\n30,40\n", "header=1", 30),
        ("city,n\nZürich,1\nMálaga,2\nBesançon,3\n".encode("cp1252"), "encoding=cp1251", "Zьrich"),
    ],
)
def test_a_profile_offers_what_settles_each_doubt(tmp_path, content, choice, first):
    (path := tmp_path / "a.csv").write_bytes(content)
    offers = profile(path).offers
    assert [(choice in offer.choices, offer.source) for offer in offers] == [(True, "a.csv")] * bool(choice)
    if choice:
        assert "::" not in offers[0].finding and profile(f"{path}::{choice}").offers == ()
        assert next(iter(read_table(f"{path}::{choice}")[0].values())) == first


def test_an_error_has_its_offer_too(tmp_path):
    (path := tmp_path / "a.json").write_text('{"paid": [{"n": 1}], "owed": [{"n": 2}]}')
    with pytest.raises(InputError) as caught:
        read_table(path)
    assert Offer.read(caught.value.context["offer"]).choices == ("key=paid", "key=owed")


def test_only_single_options_of_a_bounded_size_are_read_from_a_sandbox():
    choices = [7, "plain", "a=1::b=2", "text=" + "x" * 500, *["sheet=A"] * 99]
    assert Offer.read({"finding": "?", "choices": choices, "source": ""}).choices == ("sheet=A",) * 30
    for junk in (None, "text", {"finding": 1, "choices": ["a=1"], "source": ""}, {"choices": "a=1"}):
        assert Offer.read(junk) is None


def test_an_option_replaces_its_earlier_value_unless_it_is_one_of_a_list():
    given = with_options("a.csv::dayfirst=true::text=A", ["dayfirst=false", "text=B", "text=A"])
    assert given == "a.csv::text=A::dayfirst=false::text=B"
