"""Reading a model's short answers: yes or no, one label of several, a stop word. Never by substring."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeVar

from functionz.core.values import as_text

Label = TypeVar("Label")

_WRAPPING = " \t\r\n\"'`*_.,:;!?()[]{}<>“”‘’「」『』。、"
_YES = frozenset({"yes", "y", "true", "1", "ok", "pass", "passed", "是", "是的", "对", "对的", "真", "通过"})
_NEGATION = re.compile(r"\b(?:no|not|never|neither|nor|cannot)\b|n['’]t\b|[不非没]")
_LONGEST = 2000  # past this a reply is an essay, in which a label's mention decides nothing


def is_yes(answer: Any) -> bool:
    """Text is true when it opens with a word such as "Yes" or "true". Other values are as Python has them."""
    if not isinstance(answer, str):
        return bool(answer)
    opening = re.split(r"[\s,;:!。]|\.(?!\d)", _bare(answer[:_LONGEST].rpartition("Answer:")[2]), maxsplit=1)
    return _bare(opening[0]) in _YES


def choose(answer: Any, labels: Iterable[Label]) -> list[Label]:
    """The one label that `answer` names, as a list that is empty when it names none or several.

    Case, quotes and closing punctuation do not count. A sentence names a label that it holds as a whole
    word, unless it also holds another label or a negation.
    """
    spelled = {as_text(label): label for label in labels}
    text = as_text(answer)
    if text in spelled:
        return [spelled[text]]
    if len(text) > _LONGEST or not (said := _words(text)):
        return []
    known = [(words, label) for spelling, label in spelled.items() if (words := _words(spelling))]
    for candidate in (said, _words(text.strip().splitlines()[0])):
        if found := [label for words, label in known if words == candidate]:
            return found if len(found) == 1 else []
    # Longest first, each mention struck out, so that "not_code" is not also a mention of "code".
    rest, found = _bare(text), []
    for words, label in sorted(known, key=lambda pair: -len(pair[0])):
        phrase = r"[\s_-]+".join(map(re.escape, words.split()))
        rest, mentions = re.subn(rf"(?<![\w-])(?<!\w\.){phrase}(?![\w+#-]|\.\w)", " ", rest)
        found += [label] if mentions else []
    return found if len(found) == 1 and not _NEGATION.search(rest) else []


def says(text: str, word: str) -> bool:
    """Whether `text` holds `word` whole, in the same case, and not right after a "not"."""
    pattern = rf"(?<![A-Za-z0-9_])(?<!(?i:not) )(?<!(?i:n't) )(?<![不未没]){re.escape(word)}(?![A-Za-z0-9_])"
    return re.search(pattern, text) is not None


def _bare(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip(_WRAPPING)


def _words(text: str) -> str:
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", _bare(text))
