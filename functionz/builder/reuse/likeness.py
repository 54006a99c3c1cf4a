"""Telling a function that does what is asked from one that only sounds like it, for a small model.

Search cannot: Celsius to Fahrenheit and its reverse embed almost alike. A small model cannot either, since
it calls whatever it is shown. Wrongly ruling a function out is cheap: the new code is compared with it
(`twins.py`), and the stored one is used after all.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise

from functionz.builder.request.literals import Reading, read_request
from functionz.core.records import Record
from functionz.registry.search.words import spaced, words
from functionz.storage.wordings import Wording

# Words that say that something is wanted, but not what.
_ASKING = frozenset(
    words(
        "answer calculate calc check compute convert count create determine extract find generate get give "
        "given list make many much number output produce result return show tell turn value whether work "
        "write out all each every text string file between"
    )
)
_NEGATIONS = frozenset(
    {"not", "non", "no", "never", "without", "except", "excluding", "ignoring", "不", "非"}
)
# Words that make another unit, or another count, of the word after them.
_QUALIFIERS = frozenset(words("nautical square cubic imperial fluid troy business working distinct unique"))
_NOT_DERIVED = frozenset(words("factorial percentile"))  # from factor and percent, as their stems suggest
_OPERATORS = frozenset("+*^×÷√")
_YES_OR_NO = frozenset({"is", "are", "was", "were", "does", "do", "has", "have"})
_OPENERS = _YES_OR_NO | {"what", "which", "how", "when", "who", "where"}
_STOPS = frozenset(".;?。；？")
_TOWARDS = frozenset({"to", "into", "in", "as", "many", "much", "成", "为"})
_SAME_FRAME = 0.6  # the share of words in common, in order, from which a changed word changes the task
_MOST_WORDS = 200


@dataclass(frozen=True)
class Acquaintance:
    """A stored function, with the requests that it has solved."""

    record: Record
    wordings: Sequence[Wording]

    def is_near_miss(self, reading: Reading) -> bool:
        """Whether the request goes the other way, or is a solved one with its subject or unit changed."""
        asked = _lowered(reading.words)
        changed = not self._takes_words and any(
            self._changes_subject(asked, solved) for solved in self._solved
        )
        qualified = any(
            word.startswith("<") and _QUALIFIERS.intersection(words(after)) and self._is_foreign(after)
            for word, after in pairwise(asked)
        )
        return changed or (qualified and not self._takes_words) or self._is_reversed(asked)

    def is_part_of(self, reading: Reading) -> bool:
        """Whether the request has every telling word of the function's name, the right way round."""
        asked = _lowered(reading.words)
        acronym = "".join(term[0] for term in self._telling)
        named = all(_mentions(asked, term) for term in self._telling) or (
            len(acronym) >= 3 and acronym in asked
        )
        return bool(self._telling) and named and not self._is_reversed(asked)

    def is_a_step_of(self, reading: Reading) -> bool:
        """Whether the request has every word of its name, "count" too, and is more than its near miss."""
        asked, name = _lowered(reading.words), words(self.record.name)
        return bool(name) and all(_mentions(asked, term) for term in name) and not self.is_near_miss(reading)

    def is_named_by(self, reading: Reading) -> bool:
        """Whether the request names the function, and asks for nothing that the function has no word for.

        "The next prime" and "remove the emails" are not `is_prime` and `extract_emails`.
        """
        asked = _lowered(reading.words)
        known = [*self._solved, spaced(self.record.name).split()]
        same_kind = _kind_of_answer(asked) in map(_kind_of_answer, known)
        return same_kind and self.is_part_of(reading) and not any(map(self._is_foreign, _demand(asked)))

    @cached_property
    def _solved(self) -> list[list[str]]:
        return [_lowered(read_request(wording.request).words) for wording in self.wordings]

    @cached_property
    def _telling(self) -> list[str]:
        terms = [term for term in words(re.sub(r"_\d$", "", self.record.name)) if term not in _ASKING]
        # A word that no solved request needed is the model's flourish.
        return [term for term in terms if any(_mentions(solved, term) for solved in self._solved)] or terms

    @cached_property
    def _vocabulary(self) -> set[str]:
        parameters = self.record.definition.parameters.get("properties", {})
        solved = (word for request in self._solved for word in request if not word.startswith("<"))
        return set(words(" ".join([self.record.name, self.record.description, *parameters, *solved])))

    @cached_property
    def _takes_words(self) -> bool:
        """Whether a word such as a unit was itself an argument, so that changing it changes no task."""
        templates = (part for wording in self.wordings for part in wording.pattern["arguments"].values())
        return any(isinstance(text := part.get("constant"), str) and text.isalpha() for part in templates)

    def _is_reversed(self, asked: list[str]) -> bool:
        name = spaced(self.record.name).split()
        known = [*([["<>", *name]] if "to" in name else []), *([] if self._takes_words else self._solved)]
        return any(_reverses(asked, solved) for solved in known)

    def _is_foreign(self, word: str) -> bool:
        terms = [] if word.startswith("<") else [term for term in words(word) if term not in _ASKING]
        return any(not any(_stands_for(term, known) for known in self._vocabulary) for term in terms)

    def _changes_subject(self, asked: list[str], solved: list[str]) -> bool:
        frame = SequenceMatcher(None, solved, asked, autojunk=False)
        if frame.ratio() < _SAME_FRAME:
            return False
        new = [
            word
            for change, *_, start, end in frame.get_opcodes()
            if change != "equal"
            for word in asked[start:end]
        ]
        other_operator = _OPERATORS.intersection(solved) and _OPERATORS.intersection(asked) - set(solved)
        negated = _NEGATIONS & (set(asked) ^ set(solved))
        return bool(other_operator or negated) or any(map(self._is_foreign, new))


def _lowered(said: Sequence[str]) -> list[str]:
    return [word.lower() for word in said[:_MOST_WORDS]]


def _kind_of_answer(said: list[str]) -> str:
    demand = _demand(said)
    if not _YES_OR_NO.isdisjoint(demand[:1]) or not {"whether", "if", "吗", "否"}.isdisjoint(demand):
        return "yes or no"
    counting = not {"count", "many"}.isdisjoint(demand) or ("number", "of") in pairwise(demand)
    return "count" if counting else "value"


def _demand(said: list[str]) -> list[str]:
    """The words that say what is wanted: not a sentence that sets the scene, nor a value's label."""
    kept = [
        word
        for before, word, after in zip(["", *said], said, [*said[1:], ""], strict=False)
        if not (before in ("the", "this") and after.startswith("<"))
    ]
    sentences = [list(group) for is_stop, group in groupby(kept, _STOPS.__contains__) if not is_stop]
    asking = [
        sentence
        for sentence in sentences[:-1]
        if sentence[0] in _OPENERS or _ASKING & set(words(sentence[0]))
    ]
    return [word for sentence in (*asking, *sentences[-1:]) for word in sentence]


def _alike(one: str, other: str) -> bool:
    """Two stems of one word, such as those of cylinder and cylindrical."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 5 and long.startswith(short) and long not in _NOT_DERIVED)


def _stands_for(one: str, other: str) -> bool:
    """`_alike`, or an abbreviation: km and kilometers, F and Fahrenheit."""
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    shortened = (
        len(short) <= 2 < len(long) and short[0] == long[0] and all(letter in letters for letter in short)
    )
    return shortened or _alike(one, other)


def _mentions(said: list[str], term: str) -> bool:
    terms = words(" ".join(word for word in said if not word.startswith("<")))
    initials = "".join(found[0] for found in terms)
    spelled_out = len(term) >= 3 and term in initials  # gcd, for greatest common divisor
    return spelled_out or any(_stands_for(term, found) for found in terms)


def _direction(said: list[str]) -> tuple[list[str], list[str]]:
    """What a request converts from, and what to: the words after a value or "from", and after "to"."""
    sides: tuple[list[str], list[str]] = ([], [])
    side, room = sides[0], 0
    for word in said:
        if word.startswith("<") or word == "from" or word in _TOWARDS:
            side, room = sides[word in _TOWARDS], 3
        elif room:
            side += [term for term in words(word) if term not in _ASKING]
            room -= 1
    return sides


def _reverses(asked: list[str], solved: list[str]) -> bool:
    def meets(these: list[str], those: list[str]) -> bool:
        return any(_stands_for(one, other) for one in these for other in those)

    (source, target), (known_source, known_target) = _direction(asked), _direction(solved)
    crossed = meets(source, known_target) or meets(target, known_source)
    # The target decides: the sources may share a word such as "degrees" either way.
    straight = meets(target, known_target) if target and known_target else meets(source, known_source)
    return (crossed and not straight) or (asked != solved and sorted(asked) == sorted(solved))
