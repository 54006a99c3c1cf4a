"""Splits text into the words that keyword search matches on. It needs no dictionary and no model."""

from __future__ import annotations

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
"""Thai, Lao, kana, Han and Hangul: scripts in which a space does not mark every word."""
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
"""Accents and Indic vowel signs, which `\\w` leaves out although they belong to their word."""
_RUN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+|\d+)")
_JOINT = re.compile(r"[_.\-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")

_STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could d did do does for from had has have
    he her here him his how i if in into is it its just ll m me might my need of on or our please re s shall
    she should so some such t than that the their them then there these they this those to us ve very want
    was we were what when where which while who whom why will with would you your
    的 了 和 是 在 把 请 我 你 吗 呢 个 一个""".split()  # noqa: SIM905
)
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def spaced(name: str) -> str:
    """An identifier as a phrase: `parseHTTPDate` and `parse_http_date` both give `parse http date`."""
    return _JOINT.sub(" ", name).strip().lower()


def words(text: str) -> list[str]:
    """The terms of `text`, in order. Fit to be a scikit-learn `analyzer`.

    Identifiers are split; case, width and accents are folded; English is stemmed; stop words are dropped.
    Unspaced text gives each character and each pair of neighbours.
    """
    found: list[str] = []
    for piece in text.split():
        found += _terms(piece) if len(piece) <= 64 else _terms.__wrapped__(piece)
    return found


@lru_cache(maxsize=2**16)
def _terms(piece: str) -> tuple[str, ...]:
    terms: list[str] = []
    for unspaced, word in _RUN.findall(_JOINT.sub(" ", unicodedata.normalize("NFKC", piece)).casefold()):
        if unspaced:
            terms += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
        elif word not in _STOP_WORDS:
            with _stemming:
                terms.append(_stemmer.stemWord(_ACCENT.sub("", unicodedata.normalize("NFD", word))))
    return tuple(term for term in terms if term and not (term in _STOP_WORDS and not term.isascii()))
